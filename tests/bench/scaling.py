#!/usr/bin/env python3
"""Instructions, CPU time and peak memory for a tegrastats log and a history of a usual size, and of ten times that."""
import contextlib
import re
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import BIN, CPU_SOAK, Site  # noqa: E402

LOG_LINES, RUNS = 3600, 365  # An hour's log, and a year of nightly runs.
LINE = ("RAM 2448/7620MB (lfb 2x4MB) CPU [9%@1728,4%@1728,1%@1728,0%@1728,2%@729,0%@729] GR3D_FREQ 99% "
        "cpu@61.5C soc2@58.2C soc0@59.1C gpu@{0}.5C tj@{0}.5C soc1@58.8C "
        "VDD_IN {1}mW/20000mW VDD_CPU_GPU_CV 9000mW/9000mW VDD_SOC 4000mW/4000mW\n")


def cost(site, *args):
    """Instructions, CPU seconds and MiB. A child of this script would start with the script's own peak of memory,
    hence GNU time."""
    def errors_under(*tool):
        return subprocess.run([*tool, BIN / "jetwatt", *map(str, args)], env=site.env, check=True,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True).stderr

    user, system, kib = map(float, errors_under("time", "-f", "%U %S %M").split()[-3:])
    counts = errors_under("valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null")
    return int(re.search(r"I\s+refs:\s+([\d,]+)", counts)[1].replace(",", "")), user + system, kib / 1024


def costs(times):
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder)
        site.board()
        log = site.write("a.log", "".join(LINE.format(60 + i % 9, 19000 + i * 37 % 2000)
                                          for i in range(times * LOG_LINES)))
        found = {"import": cost(site, "import", log), "report": cost(site, "report", 1, "-o", site.folder / "a.html"),
                 "export": cost(site, "export", 1)}
        soak = site.json(*CPU_SOAK, "--duration", "1s")["id"]
        with contextlib.closing(sqlite3.connect(site.state / "history.db")) as database, database:
            database.executemany("INSERT INTO runs (plan, start_timestamp_seconds, finished, result) SELECT plan, "
                                 "start_timestamp_seconds, 1, result FROM runs WHERE id = ?",
                                 [(soak,)] * (times * RUNS - soak))
        return found | {"runs, all": cost(site, "runs", "--limit", times * RUNS), "metrics": cost(site, "metrics")}


usual, tenfold = costs(1), costs(10)
growths = []
for name, (instructions, seconds, mib) in usual.items():
    more_instructions, more_seconds, more_mib = tenfold[name]
    # CPU time is not judged: on a virtual machine it can double from one try to the next.
    growths += more_instructions / instructions, more_mib / mib
    print(f"{name}: {more_instructions / instructions:.1f}x the instructions, "
          f"{seconds:.2f} to {more_seconds:.2f} s of CPU, {mib:.1f} to {more_mib:.1f} MiB")
sys.exit(max(growths) > 13)
