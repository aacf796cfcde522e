#!/usr/bin/env python3
"""The portable package's worker in turns with the native build's, on one algorithm; then a soak with it. About 35 s.

usage: gpu_portable.py NATIVE_BIN PACKAGE_BIN    each folder holds jetwatt-worker, and the second jetwatt too
"""
import contextlib
import json
import sys
import tempfile
from pathlib import Path
from statistics import mean

from gpu import Worker, missed, real_site, report

# Each worker goes first as often as second, which cancels a drifting clock.
ORDER = ("native", "package", "package", "native") * 3
WARM_UP_SECONDS, TURN_SECONDS = 0.3, 1.0
LOAD = {"precision": "fp16", "shape": dict.fromkeys("mnk", 8192)}
CHOICE = "layout", "algorithm", "block"


def compare(native_bin, package_bin):
    with contextlib.ExitStack() as stack:
        native = Worker(stack, LOAD, folder=native_bin)
        choice = {key: native.ready[key] for key in CHOICE}
        workers = {"native": native, "package": Worker(stack, LOAD | choice, folder=package_bin)}
        ours, theirs = ([worker.ready[key] for key in CHOICE] + [worker.ready["hardware"]["library"]]
                        for worker in workers.values())
        report(f"both run one algorithm of {ours[-1]}", ours == theirs)
        # Brings the GPU to its power limit.
        native.rate(0, TURN_SECONDS)
        rates = {name: [] for name in workers}
        for name in ORDER:
            rates[name].append(workers[name].rate(WARM_UP_SECONDS, TURN_SECONDS))
    for name, turns in rates.items():
        print(f"     {name}: {mean(turns) / 1e12:.1f} TFLOP/s "
              f"(turns: {' '.join(f'{rate / 1e12:.1f}' for rate in turns)})")
    ratio = mean(rates["package"]) / mean(rates["native"])
    report(f"the package's worker runs at {ratio:.4f}x the native build's rate", abs(ratio - 1) <= 0.01)


def soak(package_bin):
    with tempfile.TemporaryDirectory() as folder:
        site = real_site(folder)
        site.env["JETWATT_WORKER"] = str(package_bin / "jetwatt-worker")
        done = site.run("soak", "--precision", "fp16", "--tune", "off", "--duration", "3s", "--json",
                        program=package_bin / "jetwatt")
    if done.returncode != 0:
        return report(f"the soak exits with {done.returncode}: {done.stderr[-600:]}", False)
    result = json.loads(done.stdout)
    phase = result["phases"][-1]
    return report(f"soak: verdict {result['verdict']}, "
                  f"{phase['products_verified']} of {phase['products']} products verified, "
                  f"{phase['ops_per_second'] / 1e12:.1f} TFLOP/s",
                  result["verdict"] == "pass" and 0 < phase["products_verified"] == phase["products"])


if len(sys.argv) != 3:
    sys.exit(__doc__)
folders = [Path(argument).resolve() for argument in sys.argv[1:]]
compare(*folders)
soak(folders[1])
sys.exit(bool(missed))
