#!/usr/bin/env python3
"""Runs the worker under compute-sanitizer, which must be on PATH: each precision at small and odd sizes, and the
other loads."""
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

from gpu import worker_reports

PRECISIONS = "fp32", "tf32", "fp16", "fp16-acc16", "bf16", "int8", "fp8"
SHAPES = (1, 1, 1), (33, 17, 9), (1001, 515, 259)
# The library's kernels are not ours to check for races.
OUR_RACES = ["--tool", "racecheck", "--kernel-name", "kns=jetwatt"]


def gemm(precision, shape, tune="off", block=None):
    return {"precision": precision, "shape": dict(zip("mnk", shape)), "tune": tune, "audit": True, "iterations": 2,
            "block": block and dict(zip("mn", block))}


def is_clean(options, load):
    with tempfile.NamedTemporaryFile("r") as log:
        with worker_reports(load, ["compute-sanitizer", "--log-file", log.name, *options]) as reports:
            verified = next(report["verified"] for report in reports if report["type"] == "progress")
        findings = log.read()
    clean = verified > 0 and bool(re.search(r"SUMMARY: 0 (errors|hazards)", findings))
    print("ok  " if clean else "MISS", options[1], load, "" if clean else findings[:2000], flush=True)
    return clean


loads = [gemm(precision, shape) for precision in PRECISIONS for shape in SHAPES]
loads += [gemm(precision, SHAPES[-1], block=(256, 256)) for precision in PRECISIONS]
loads += [gemm("fp16", SHAPES[-1], "quick", (512, 256))]
loads += [gemm(precision, SHAPES[-1], "quick") for precision in ("fp16", "int8")]
loads += [{"kind": "bandwidth"}, {"kind": "mma"},
          {"kind": "transfer", "sweep": {"max_pow": 12, "reps": 3, "outliers": 1}}]
loads += [{"kind": "sparse-mma", "precision": precision} for precision in ("fp16", "fp16-acc16", "bf16", "int8")]
cases = [(["--tool", "memcheck"], load) for load in loads] + [(OUR_RACES, gemm("fp16", SHAPES[-1], block=(256, 256)))]
with ThreadPoolExecutor(10) as pool:
    results = list(pool.map(is_clean, *zip(*cases)))
print(f"{sum(results)} of {len(results)} cases are clean")
sys.exit(not all(results))
