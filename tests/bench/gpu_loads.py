#!/usr/bin/env python3
"""Measures the bandwidth, mma and sparse-mma loads on GPU 0, straight from the worker.
JETWATT_BIN is the folder that holds it.

usage: gpu_loads.py [SECONDS]    each load settles for half of SECONDS (default 2), then is measured for SECONDS
"""
import sys

from gpu import worker_reports


def measure(load, seconds):
    """Returns the Ready, and what the running totals gained in the window."""
    with worker_reports(load, lease_seconds=60 + 2 * seconds) as reports:
        ready = first = None
        for report in reports:
            if report["type"] == "ready":
                ready = report
            if report["type"] != "progress" or report["busy_seconds"] < seconds / 2:
                continue
            first = first or report
            if report["stamp_seconds"] - first["stamp_seconds"] >= seconds:
                return ready, {key: report[key] - first[key] for key in report if key != "type"}


def main():
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 2
    ready, work = measure({"kind": "bandwidth"}, seconds)
    passes = work["verified"] / work["stamp_seconds"]
    print(ready["hardware"]["name"], ready["hardware"]["library"])
    print(f"bandwidth: {passes * ready['product_bytes'] / 1e9:.0f} GB/s, {1e3 / passes:.2f} ms a pass")
    cases = [(kind, precision, "normal")
             for precision in ("fp16", "fp16-acc16", "bf16", "int8") for kind in ("mma", "sparse-mma")]
    for kind, precision, data in [*cases, ("mma", "tf32", "normal"), ("mma", "fp16", "zeros")]:
        ready, work = measure({"kind": kind, "precision": precision, "data": data}, seconds)
        passes = work["verified"] / work["stamp_seconds"]
        rate, hertz = passes * ready["product_operations"], work["cycles"] / work["cycle_seconds"]
        print(f"{kind} {precision} {data}: {rate / 1e12:.0f} TOP/s at {hertz / 1e6:.0f} MHz, "
              f"{rate / hertz / ready['hardware']['sms']:.0f} for each SM and cycle, {1e3 / passes:.2f} ms a pass")


if __name__ == "__main__":
    main()
