#!/usr/bin/env python3
"""On a real GPU: `explain` and its script, holds judged by NVML's own energy counter, and the plan `quick`.

Usage: gpu_explain.py [explain] [hold] [quick]. It exits with 1 if a promised gain is missed by over 2 points, or
if a hold's mean is over 1 % from its target.
"""
import bisect
import json
import subprocess
import sys
import tempfile

from gpu import BIN, Nvml, real_site, window_watts

HOLD_WATTS = (250, 400, 550)
HOLD_SECONDS = 15
EXPLAIN_SECONDS = 2
SCRIPT_SECONDS = 1.5


def explain(site):
    script = site.folder / "advice.py"
    subprocess.run([BIN / "jetwatt", "explain", "--duration", str(EXPLAIN_SECONDS), "--script", script],
                   env=site.env, check=True)
    timed = subprocess.run([sys.executable, script, str(SCRIPT_SECONDS)],
                           stdout=subprocess.PIPE, text=True, check=True).stdout
    print(timed)
    rows = [line.split() for line in timed.splitlines() if line.endswith(" %")]
    assert rows, "nothing was advised, so no promise was tested"
    for name, _, measured, _, promised, _ in rows:
        error = float(measured) - float(promised)
        print(f"{name}: {error:+.1f} points from the promise (target: within 2)")
        if abs(error) > 2:
            missed.append(name)


def five_second_windows(steps):
    times = [step[0] for step in steps]
    for first in steps:
        last = bisect.bisect_left(times, first[0] + 5)
        if last < len(steps):
            yield (steps[last][1] - first[1]) / (steps[last][0] - first[0])


def hold(site):
    nvml = Nvml()
    for target in HOLD_WATTS:
        steps = []
        with site.start("soak", "--hold", f"{target}W", "--duration", HOLD_SECONDS, "--json") as soak:
            while soak.poll() is None:
                steps.append(nvml.next_step())
            result = json.load(soak.stdout)
        phase = result["phases"][-1]
        start = result["start_timestamp_seconds"] + phase["start_seconds"]
        windows = list(five_second_windows([step for step in steps if start <= step[0] <= start + phase["seconds"]]))
        inside = sum(abs(watts / target - 1) <= 0.05 for watts in windows) / len(windows)
        counted = window_watts(steps, result, phase)
        if abs(counted / target - 1) > 0.01:
            missed.append(f"hold {target} W")
        print(f"hold {target} W: {result['verdict']}, settled in {phase['hold']['settle_seconds']:.1f} s, "
              f"mean {counted:.1f} W ({counted / target - 1:+.2%}) by the counter "
              f"and {phase['module_power_watts']['mean']:.1f} W by jetwatt, "
              f"{inside:.0%} of {len(windows)} windows within 5 %, {phase['ops_per_second'] / 1e12:.0f} TFLOP/s, "
              f"limiter {phase['limiter']}")


def quick(site):
    print(site.run("soak", "quick").stdout)
    site.env["JETWATT_TEST_FLIP_BIT"] = "500"
    flipped = site.run("soak", "quick", "--json")
    print("with a flipped bit: exit", flipped.returncode, json.loads(flipped.stdout)["reasons"])
    del site.env["JETWATT_TEST_FLIP_BIT"]


missed = []
with tempfile.TemporaryDirectory() as folder:
    shared_site = real_site(folder)
    for part in (explain, hold, quick):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part(shared_site)
sys.exit(f"missed: {', '.join(missed)}" if missed else 0)
