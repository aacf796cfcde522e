#!/usr/bin/env python3
"""Usage: large_log.py [MIB...]
Peak memory and CPU time of `import` for logs of these sizes, by default 50 and 500."""
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import BIN, Site  # noqa: E402

LINE = ("{0} RAM 2448/7620MB (lfb 2x4MB) CPU [9%@1728,4%@1728,1%@1728,0%@1728,2%@729,0%@729] EMC_FREQ 81%@3199 "
        "GR3D_FREQ 99%@[1005] NVDEC off NVJPG off NVJPG1 off VIC off OFA off APE 200 cpu@61.5C soc2@58.2C soc0@59.1C "
        "gpu@{1}.5C tj@{1}.5C soc1@58.8C VDD_IN {2}mW/20000mW VDD_CPU_GPU_CV 9000mW/9000mW VDD_SOC 4000mW/4000mW\n")

peaks = []
for mib in map(int, sys.argv[1:] or (50, 500)):
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder)
        path, size = site.folder / "a.log", 0
        with open(path, "w") as log:
            for i in itertools.takewhile(lambda _: size < mib << 20, itertools.count()):
                stamp = time.strftime("%m-%d-%Y %H:%M:%S", time.gmtime(1.7e9 + i))
                size += log.write(LINE.format(stamp, 60 + i % 9, 19000 + i * 37 % 2000))
        # A child of this script would start with the script's own peak of memory, hence GNU time.
        done = subprocess.run(["time", "-f", "%U %S %M", BIN / "jetwatt", "import", path], env=site.env, check=True,
                              capture_output=True, text=True)
        user, system, kib = map(float, done.stderr.split()[-3:])
        assert site.json("show", "last")["seconds"] == i + 1
        peaks.append(kib * 1024 / 1e6)
        print(f"{mib} MiB, {i + 1} lines: {peaks[-1]:.1f} MB at the peak, {user + system:.1f} s of CPU")
sys.exit(max(peaks) > 100)
