#!/usr/bin/env python3
"""The tuned, verified GEMM in turns with PyTorch's unverified loop; then the worker's CPU share and `stop`.
About 8 minutes.

Arguments, if any, choose the cases: gpu_gemm.py fp16-8192 int8-8192 stop
"""
import contextlib
import re
import sys
import tempfile
import time
from functools import partial
from statistics import mean

from gpu import Torch, Worker, missed, real_site, report
from harness import children, cpu_seconds, process_stat

# Turns follow one another without a rest, so the GPU stays at its power limit and a short warm-up is enough.
WARM_UP_SECONDS, TURN_SECONDS = 0.3, 4
LEAST_RATIOS = {f"{precision}-{size}": 1.00 for precision in ("fp16", "bf16", "fp32", "int8")
                for size in (4096, 8192, 16384)} | {"fp16-8192": 1.04, "bf16-8192": 1.04, "tf32-8192": 1.00}
# This case is tuned several times, and `--size auto` runs beside it.
MAIN_CASE, TUNINGS, MOST_SPREAD, LEAST_AUTO_RATIO = "fp16-8192", 5, 0.01, 1.07
MOST_CHECK_PERCENT = {"fp16-8192": 1.5, "bf16-8192": 1.5}


def report_ratio(name, ours, theirs, least):
    ratio = mean(ours) / mean(theirs)
    rounds = " ".join(f"{a / b:.3f}" for a, b in zip(ours, theirs))
    report(f"{name}: {mean(ours) / 1e12:.1f} TOP/s, PyTorch {mean(theirs) / 1e12:.1f}: "
           f"{ratio:.3f}x (rounds: {rounds})", ratio >= least)


def two_rounds(turns):
    """The two rates of each. The second round is in the reverse order, which cancels a drifting clock."""
    first = [turn() for turn in turns]
    return list(zip(first, reversed([turn() for turn in reversed(turns)])))


def compare(torch, case):
    precision, size = case.split("-")[0], int(case.split("-")[1])
    load = {"precision": precision, "shape": dict.fromkeys("mnk", size)}
    # PyTorch's best layout in int8. Its default is several times slower.
    layout = "transposed" if precision == "int8" else "default"
    with contextlib.ExitStack() as stack:
        workers = [Worker(stack, load, case in MOST_CHECK_PERCENT)]
        if case == MAIN_CASE:
            workers += [Worker(stack, load) for _ in range(TUNINGS - 1)] + [Worker(stack, load | {"sizing": "auto"})]
        theirs, *ours = two_rounds([partial(torch.rate, precision, TURN_SECONDS, layout, size, WARM_UP_SECONDS),
                                    *(partial(worker.rate, WARM_UP_SECONDS, TURN_SECONDS) for worker in workers)])
    if case == MAIN_CASE:
        report_ratio(f"{precision}, --size auto", ours.pop(), theirs, LEAST_AUTO_RATIO)
        rates = [mean(rounds) / 1e12 for rounds in ours]
        spread = max(rates) / min(rates) - 1
        report(f"{case}: tunings gave {', '.join(f'{rate:.1f}' for rate in rates)}: {spread:.2%} apart",
               spread <= MOST_SPREAD)
    report_ratio(case, [mean(rates) for rates in zip(*ours)], theirs, LEAST_RATIOS[case])
    if case in MOST_CHECK_PERCENT:
        percent = float(re.search(r"checks cost (\S+) %", " ".join(workers[0].ready["notes"]))[1])
        report(f"{case}: checks cost {percent:.2f} %", percent <= MOST_CHECK_PERCENT[case])


def cpu_share_and_stop(site):
    with site.start("soak", "--precision", "fp16", "--size", 8192, "--tune", "off", "--duration", "60s") as run:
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
