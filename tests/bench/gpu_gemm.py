#!/usr/bin/env python3
"""Verified 8192^3 soaks in turn with PyTorch's unverified loop, 10 s each; then the worker's CPU share and `stop`."""
import re
import sys
import tempfile
import time

from gpu import Torch, real_site
from harness import children, cpu_seconds, process_stat

SECONDS = 10
LEAST_RATIOS = {"fp16": 1.00, "bf16": 1.00, "fp32": 1.03, "tf32": 0.97, "int8": 8}
MOST_CHECK_PERCENT = {"fp16": 3, "bf16": 3}
missed = []


def report(text, holds=True):
    print("ok  " if holds else "MISS", text, flush=True)
    if not holds:
        missed.append(text)


def soak(site, precision, seconds, *options):
    """Returns the sustained rate. `site.json` has already required a pass."""
    result = site.json("soak", "--precision", precision, "--size", 8192, "--duration", f"{seconds}s", *options)
    phase = result["phases"][-1]
    assert phase["products_verified"] == phase["products"]
    [work] = phase["workloads"]
    print(f"     {precision}: {work['layout']}, {work['algorithm']}; {work['diagnosis']['evidence'][0]}; "
          f"kernel x {work['gap']['kernel']:.3f}; tuned {work['tuned']}")
    percent = float(re.search(r"checks cost (\S+) %", " ".join(result["notes"]))[1])
    report(f"{precision}: checks cost {percent:.1f} %", percent <= MOST_CHECK_PERCENT.get(precision, 100))
    return phase["ops_per_second"]


def compare(site, torch, precision):
    ours, theirs = soak(site, precision, SECONDS), torch.rate(precision, SECONDS)
    report(f"{precision}: {ours / 1e12:.1f} TOP/s, PyTorch {theirs / 1e12:.1f}: {ours / theirs:.3f}x",
           ours / theirs >= LEAST_RATIOS[precision])
    if precision == "int8":
        best = torch.rate(precision, SECONDS, "transposed")
        report(f"int8: PyTorch's best layout {best / 1e12:.1f}: {ours / best:.3f}x")


def cpu_share_and_stop(site):
    with site.start("soak", "--precision", "fp16", "--size", 8192, "--duration", "60s") as run:
        site.measuring()
        [worker] = children(run.pid)
        start, before = time.monotonic(), cpu_seconds(worker)
        time.sleep(3)
        share = (cpu_seconds(worker) - before) / (time.monotonic() - start)
        report(f"the worker uses {share:.1%} of a core", share < 0.05)
        start = time.monotonic()
        site.run("stop")
        # The driver has released the context by the time the process can be reaped.
        while process_stat(worker):
            time.sleep(0.002)
        seconds = time.monotonic() - start
        report(f"stop frees the GPU in {seconds:.2f} s", seconds <= 0.5)


with tempfile.TemporaryDirectory() as folder:
    site, torch = real_site(folder), Torch()
    print(torch.about, flush=True)
    for precision in LEAST_RATIOS:
        # The power controller swings by a few percent within a second, so a figure that is judged needs longer.
        site.env["JETWATT_TEST_TIME_CHECKS"] = "8" if precision in MOST_CHECK_PERCENT else "2"
        compare(site, torch, precision)
    for precision in "fp16-acc16", "fp8":
        soak(site, precision, 1, "--tune", "off")
    del site.env["JETWATT_TEST_TIME_CHECKS"]
    cpu_share_and_stop(site)
sys.exit(bool(missed))
