#!/usr/bin/env python3
"""Runs `optimize` with real work on a GPU: the verified GEMM, and a PyTorch program that counts.

The caps go to a board tree and change nothing, and the power is that tree's. So this shows only that the work starts
once and goes on from trial to trial, that each trial measures its rate, and how much real trials differ.
"""
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from gpu import missed, report

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import BIN, Site, put  # noqa: E402

PROGRAM = """import os, socket, sys, time, torch
print("started", file=sys.stderr)
statsd = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
x = torch.randn(4096, 4096, device="cuda", dtype=torch.half)
with open(sys.argv[1], "w", buffering=1) as own:
    while True:
        for _ in range(50):
            x @ x
        torch.cuda.synchronize()
        print(time.monotonic(), file=own)
        statsd.sendto(b"frame:1|c", os.environ["JETWATT_STATSD"])
"""
SEARCH = ("optimize", "--json", "--budget", "30W", "--trials", 6, "--duration", "2s", "--settle", "1s")


def tree_that_obeys(site):
    site.board()
    put(site.hwmon("ina3221") / "curr1_crit", 16000)
    put(site.hwmon("ina3221") / "curr1_max", 16000)
    for rate in [*site.root.glob("sys/devices/system/cpu/cpu*/cpufreq/scaling_cur_freq"),
                 site.root / "sys/class/devfreq/17000000.gpu/cur_freq"]:
        rate.unlink()
        rate.symlink_to(rate.name.replace("cur", "max"))
        if rate.name.startswith("scaling"):
            put(rate.with_name("scaling_available_frequencies"), "729600 1190400 1728000")


def judge(title, done, starts, own_rate):
    run = json.loads(done.stdout)
    rates = [trial["per_second"] for trial in run["trials"]]
    mean = statistics.mean(rates)
    report(f"{title}: {run['verdict']}, {len(rates)} trials, {starts} start, "
           f"rates {statistics.stdev(rates) / mean:.1%} apart and {mean / own_rate - 1:+.1%} from its own",
           run["verdict"] == "pass" and starts == 1 and abs(mean / own_rate - 1) < 0.03)


with tempfile.TemporaryDirectory() as folder:
    site = Site(folder)
    tree_that_obeys(site)
    own_rate = site.json("soak", "--size", 8192, "--duration", "5s")["phases"][0]["ops_per_second"]
    site.script_worker(f'echo >> {folder}/starts; exec "{BIN}/jetwatt-worker" "$@"')
    done = site.run(*SEARCH, "--size", 8192)
    judge("GEMM", done, os.path.getsize(f"{folder}/starts"), own_rate)

    done = site.run(*SEARCH, "--", sys.executable, site.write("program.py", PROGRAM), f"{folder}/times")
    times = [float(line) for line in Path(folder, "times").read_text().split()][100:-1]
    judge("PyTorch", done, done.stderr.count("started\n"), (len(times) - 1) / (times[-1] - times[0]))
sys.exit(bool(missed))
