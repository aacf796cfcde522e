#!/usr/bin/env python3
"""The tuned, verified GEMM in turns with PyTorch's unverified loop; then the worker's CPU share and `stop`.
About 170 s.

Arguments, if any, choose the cases: gpu_gemm.py fp16-8192 int8-8192 stop
"""
import contextlib
import re
import sys
import tempfile
import time
from statistics import mean

from gpu import Torch, Worker, missed, real_site, report
from harness import children, cpu_seconds, process_stat

# Turns follow one another without a rest, so the GPU stays at its power limit and a short warm-up is enough.
ROUNDS, WARM_UP_SECONDS, TURN_SECONDS = 2, 0.4, 1.5
LEAST_RATIOS = {"fp16-8192": 1.025, "bf16-8192": 1.025, "fp16-16384": 1.025, "bf16-16384": 1.025, "tf32-8192": 1.00,
                "fp32-8192": 1.04, "int8-8192": 1.35}
AUTO_BESIDE, LEAST_AUTO_RATIO = "fp16-8192", 1.05
MOST_CHECK_PERCENT = {"fp16-8192": 2, "bf16-8192": 2, "int8-8192": 6}


def report_ratio(name, ours, theirs, least):
    ratio = mean(ours) / mean(theirs)
    rounds = " ".join(f"{a / b:.3f}" for a, b in zip(ours, theirs))
    report(f"{name}: {mean(ours) / 1e12:.1f} TOP/s, PyTorch {mean(theirs) / 1e12:.1f}: "
           f"{ratio:.3f}x (rounds: {rounds})", ratio >= least)


def compare(torch, case):
    precision, size = case.split("-")[0], int(case.split("-")[1])
    load = {"precision": precision, "shape": dict.fromkeys("mnk", size)}
    # PyTorch's best layout in int8. Its default is several times slower.
    layout = "transposed" if precision == "int8" else "default"
    with contextlib.ExitStack() as stack:
        worker = Worker(stack, load, case in MOST_CHECK_PERCENT)
        turns = {"torch": lambda: torch.rate(precision, TURN_SECONDS, layout, size, WARM_UP_SECONDS),
                 "ours": lambda: worker.rate(WARM_UP_SECONDS, TURN_SECONDS)}
        if case == AUTO_BESIDE:
            auto = Worker(stack, {**load, "sizing": "auto"})
            turns["auto"] = lambda: auto.rate(WARM_UP_SECONDS, TURN_SECONDS)
        rates = {name: [] for name in turns}
        for _ in range(ROUNDS):
            for name, turn in turns.items():
                rates[name].append(turn())
    report_ratio(case, rates["ours"], rates["torch"], LEAST_RATIOS[case])
    if case == AUTO_BESIDE:
        report_ratio(f"{precision}, --size auto", rates["auto"], rates["torch"], LEAST_AUTO_RATIO)
    if case in MOST_CHECK_PERCENT:
        percent = float(re.search(r"checks cost (\S+) %", " ".join(worker.ready["notes"]))[1])
        report(f"{case}: checks cost {percent:.2f} %", percent <= MOST_CHECK_PERCENT[case])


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


cases = sys.argv[1:] or [*LEAST_RATIOS, "stop"]
if unknown := set(cases) - {*LEAST_RATIOS, "stop"}:
    sys.exit(f"no such case: {', '.join(unknown)}. There are {', '.join(LEAST_RATIOS)} and stop")
torch = Torch()
print(torch.about, flush=True)
for case in cases:
    if case == "stop":
        with tempfile.TemporaryDirectory() as folder:
            cpu_share_and_stop(real_site(folder))
    else:
        compare(torch, case)
sys.exit(bool(missed))
