#!/usr/bin/env python3
"""Times a plain product in PyTorch, and then each change that `jetwatt explain` advised.

Usage: python3 THIS_FILE [SECONDS]. Each of four rounds times each product for SECONDS (4). No result is verified.
"""
import os
import sys
import time
from typing import Callable, List, Optional, Tuple

os.environ.setdefault("CUDA_DEVICE_ORDER", "PCI_BUS_ID")  # As jetwatt numbers the GPUs.
import torch  # noqa: E402
import torch.nn.functional as F  # noqa: E402, F401

Product = Callable[[], object]
# The name, the function, the operations in one product, and the promised gain in percent.
Case = Tuple[str, Callable[[], Product], int, Optional[float]]

# BEGIN EXAMPLE: jetwatt writes a run's own products here.
SOURCE, GPU, UNIT = "", 0, ""
CASES: List[Case] = []
NOTES: List[str] = []
# END EXAMPLE


def product_of_blocks(x: torch.Tensor, w: torch.Tensor, rows: int, columns: int) -> Product:
    y = x.new_empty(x.shape[0], w.shape[1])

    def product() -> None:
        for i in range(0, y.shape[0], rows):
            for j in range(0, y.shape[1], columns):
                torch.matmul(x[i:i + rows], w[:, j:j + columns], out=y[i:i + rows, j:j + columns])
    return product


def products_per_second(product: Product, seconds: float, batch: int) -> float:
    torch.cuda.synchronize()
    start, count = time.perf_counter(), 0
    while count == 0 or time.perf_counter() - start < seconds:
        for _ in range(batch):
            product()
        torch.cuda.synchronize()
        count += batch
    return count / (time.perf_counter() - start)


def sustained(make: Callable[[], Product], seconds: float) -> float:
    """Lets the power and the clock settle, and then synchronises only ten times a second."""
    product = make()
    settling = products_per_second(product, seconds / 2, batch=1)
    return products_per_second(product, seconds, batch=int(settling / 10) + 1)


def main(seconds: float = 4) -> None:
    print(SOURCE)
    torch.cuda.set_device(GPU)
    sustained(CASES[0][1], seconds)  # Warms the GPU up.
    rates = {name: 0.0 for name, *_ in CASES}
    # Going to and fro cancels a steady drift.
    for name, make, operations, _ in (CASES + CASES[::-1]) * 2:
        rates[name] += operations * sustained(make, seconds) / 4
    print(f"{'':16}{UNIT:>10}{'measured':>12}{'promised':>12}")
    for name, _, _, promised in CASES:
        gains = "" if promised is None else f"{(rates[name] / rates['plain'] - 1) * 100:+10.1f} %{promised:+10.1f} %"
        print(f"{name:16}{rates[name] / 1e12:10.2f}{gains}")
    for note in NOTES:
        print(note)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:2]))
