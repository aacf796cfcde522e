#!/usr/bin/env python3
"""The daemon runs a 30 s fp16 8192^3 soak while it is scraped."""
import json
import sys
import tempfile

from gpu import Nvml, real_site, window_watts

with tempfile.TemporaryDirectory() as folder:
    site, nvml = real_site(folder), Nvml()
    steps, live = [], []
    with site.daemon() as daemon, site.start("soak", "--precision", "fp16", "--duration", "30s", "--json") as soak:
        while soak.poll() is None:
            steps.append(nvml.next_step())
            if len(steps) % 10 == 0:
                live.append(daemon.scrape().get("gemm_ops_per_joule"))
        result = json.load(soak.stdout)
        print(site.run("show", "last").stdout)

phase = result["phases"][-1]
watts, counter_watts = phase["module_power_watts"]["mean"], window_watts(steps, result, phase)
checks = {
    f"verdict {result['verdict']}, {phase['products_verified']} of {phase['products']} products verified":
        result["verdict"] == "pass" and phase["products_verified"] == phase["products"],
    f"{len(live)} scrapes, {sum(map(bool, live))} with operations per joule": sum(map(bool, live)) >= 15,
    f"mean power {watts:.1f} W, energy counter {counter_watts:.1f} W: {watts / counter_watts - 1:+.2%}":
        abs(watts / counter_watts - 1) <= 0.02,
}
for text, holds in checks.items():
    print("ok  " if holds else "MISS", text)
sys.exit(not all(checks.values()))
