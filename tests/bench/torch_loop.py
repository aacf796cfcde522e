"""The loop that users write: one unverified cubic product at a time, synchronised, timed by the wall clock.

Answers each line of JSON on standard input with the sustained operations per second.
"""
import json
import sys
import time

import torch


def product(precision, layout, size):
    torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
    if precision == "int8":
        a, b = (torch.randn(size, size, device="cuda").mul(32).round().clamp(-127, 127).to(torch.int8)
                for _ in range(2))
        c = torch.empty(size, size, device="cuda", dtype=torch.int32)
        b = b.t() if layout == "transposed" else b
        return lambda: torch._int_mm(a, b, out=c)
    dtype = {"fp16": torch.float16, "bf16": torch.bfloat16}.get(precision, torch.float32)
    a, b, c = (torch.randn(size, size, device="cuda", dtype=dtype) for _ in range(3))
    return lambda: torch.matmul(a, b, out=c)


def products_per_second(multiply, seconds):
    start, products = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        multiply()
        torch.cuda.synchronize()
        products += 1
    return products / elapsed


print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    multiply = product(request["precision"], request["layout"], request["size"])
    products_per_second(multiply, request["warm_up_seconds"])
    print(2 * request["size"]**3 * products_per_second(multiply, request["seconds"]), flush=True)
