#!/usr/bin/env python3
"""Signs off a PyTorch program on a real GPU: a CI gate with planted regressions, and a plan until the card settles.

The card's ambient is unknown, so the safe ambient says nothing of the card. What is judged is whether the ranges that
were projected on the way hold the temperature that it settled at.
"""
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from gpu import missed, report

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import BIN  # noqa: E402

PROGRAM = """import os, signal, socket, sys, time, torch
products, camera, pause, seconds = int(sys.argv[1]), *map(float, sys.argv[2:])
signal.signal(signal.SIGTERM, lambda *_: sys.exit("cleaned up"))
statsd = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
x = torch.randn(4096, 4096, device="cuda", dtype=torch.half)
(x @ x).sum().item()
end, frame = time.monotonic() + seconds, 0
while time.monotonic() < end:
    if camera:
        time.sleep(-time.monotonic() % (1 / camera))
    start, frame = time.monotonic(), frame + 1
    for _ in range(products):
        x @ x
    torch.cuda.synchronize()
    statsd.sendto(b"frame:1|c\\ninfer:%f|ms" % (1000 * (time.monotonic() - start)), os.environ["JETWATT_STATSD"])
    if frame == 100:
        time.sleep(pause)
"""
CHECKS = ("--check", "min_per_second.frame=28", "--check", "max_gap.frame=150ms", "--check", "max_p99.infer=25ms")


def jetwatt(folder, *words):
    return subprocess.run([BIN / "jetwatt", "--state-dir", folder, *map(str, words)], capture_output=True, text=True)


def program(products=50, camera=30, pause=0, seconds=10):
    return "--", sys.executable, "-c", PROGRAM, products, camera, pause, seconds


def gate(folder):
    baselines = {}
    for camera in 30, 0:
        baselines[camera] = f"{folder}/good-{camera}.jwrun"
        jetwatt(folder, "exec", *program(camera=camera))
        jetwatt(folder, "export", "last", "-o", baselines[camera])
    for title, change, failing in (
            *[("unchanged", {"camera": camera}, set()) for camera in (30, 0, 30, 0)],
            ("10 % more work", {"camera": 0, "products": 55}, {"time for each frame", "energy for each frame"}),
            ("30 % more work behind a camera", {"camera": 30, "products": 65}, {"energy for each frame"}),
            ("one pause of 0.2 s", {"camera": 30, "pause": 0.2}, {"max_gap.frame"})):
        with tempfile.TemporaryDirectory() as fresh:
            done = jetwatt(fresh, "exec", "--json", "--baseline", baselines[change["camera"]], *CHECKS,
                           *program(**change))
        checks = json.loads(done.stdout)["checks"]
        failed = {check["name"] for check in checks if check["verdict"] != "pass"}
        changes = [f"{check['name']} {check['value'] - 1:+.1%}" for check in checks if check["unit"] == "ratio"]
        report(f"{title}, camera {change['camera']}: status {done.returncode}, {changes}, not passed: {sorted(failed)}",
               failed == failing and done.returncode == bool(failing))


def enclosure(folder):
    plan = Path(folder, "card.yaml")
    plan.write_text("phases: [{type: idle, duration: 5s}, {name: heat, duration: 8m}]")
    done = jetwatt(folder, "soak", plan, "--json", "--ambient", "15C", "--check", "min_safe_ambient=25C", *CHECKS,
                   *program(products=80, seconds=1e9))
    run = json.loads(done.stdout)
    heat = run["phases"][1]
    report(f"plan: {run['verdict']} {run['reasons']}; {run['checks'][0]['detail']}",
           "cleaned up" in done.stderr and not heat["ended_early"])

    def part(start, end):
        return json.loads(jetwatt(folder, "show", "last", "--json", "--from", heat["start_seconds"] + start,
                                  "--to", heat["start_seconds"] + end).stdout)["phases"][-1]
    settled = max(zone["mean"] for zone in part(360, 480)["temperature_celsius"].values())
    for seconds in 180, 240, 300, 480:
        thermal = part(0, seconds)["thermal"]
        low, high = thermal["final_low_celsius"], thermal["final_high_celsius"]
        found = thermal["refusal"] if low is None else f"{low:.1f} to {high:.1f} °C"
        report(f"after {seconds} s: {found}; the last 2 min had {settled:.1f} °C",
               low is not None and low <= settled <= high)


with tempfile.TemporaryDirectory() as scratch:
    for job in gate, enclosure:
        if job.__name__ in sys.argv[1:] or not sys.argv[1:]:
            job(scratch)
sys.exit(bool(missed))
