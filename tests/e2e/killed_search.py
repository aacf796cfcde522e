"""Kills `optimize` on the simulated board at a seeded moment, and checks that jetwatt's next start undoes it."""
import random
import signal
import time

from harness import BIN, eventually

PATTERNS = ("sys/devices/system/cpu/cpufreq/policy*/scaling_m??_freq", "sys/devices/system/cpu/cpu*/cpuidle/*/disable",
            "sys/class/devfreq/17000000.gpu/m??_freq", "sys/devices/platform/gpu.0/railgate_enable",
            "sys/kernel/nvpmodel_clk_cap/emc", "sys/kernel/debug/bpmp/debug/clk/emc/mrq_rate_locked",
            "sys/kernel/debug/bpmp/debug/bwmgr/bwmgr_halt", "var/lib/nvpmodel/status")
APP = BIN / "jetwatt-sim-app"
QUICK = ("--duration", "0.2s", "--settle", "0s")
NEXT_STARTS = (("status",), ("runs",), ("curve", "--restore"), ("exec", "--counters", "off", "--", "true"))


def settings(site):
    found = {str(path): path.read_text().split() for pattern in PATTERNS for path in site.root.glob(pattern)}
    if found[str(site.root / PATTERNS[5])] == ["1"]:
        found["locked rate"] = (site.root / "sys/kernel/debug/bpmp/debug/clk/emc/rate").read_text().split()
    return found


def is_saved(site):
    return (site.root / "var/lib/jetwatt-modes/mode").exists()


def assert_put_back(site, before, context=""):
    """A file of the simulated board can be read in mid-write, so a difference must last."""
    for _ in range(30):
        changed = {path: value for path, value in settings(site).items() if before.get(path) != value}
        if not changed:
            break
        time.sleep(0.1)
    assert not changed and not is_saved(site), f"{changed} {context}"


def kill_once(site, before, seed):
    """Returns whether the kill had left a setting changed. It comes as the search begins, in a trial, or as a stopped
    search puts the clocks back. In some cases the next start is killed too."""
    chance = random.Random(seed)
    goal = chance.choice((("--budget", "12W"), ("--rate", "30"), ()))
    with site.start("optimize", *goal, *QUICK, "--", APP) as search:
        moment = chance.choice(("start", "trial", "trial", "restore"))
        if moment != "start":
            eventually(lambda: is_saved(site), what="the search begins")
        time.sleep(chance.uniform(0, 0.15 if moment == "start" else 3))
        if moment == "restore":
            search.send_signal(signal.SIGTERM)
            time.sleep(chance.uniform(0, 0.45))
    time.sleep(0.15)  # The simulated board takes up the last writes.
    changed = settings(site) != before
    if chance.random() < 0.25:
        with site.start("status"):
            time.sleep(chance.uniform(0, 0.3))
    done = site.run(*chance.choice(NEXT_STARTS))
    assert done.returncode == 0, f"seed {seed}: {done.stderr}"
    assert_put_back(site, before, f"seed {seed}, {moment}: {done.stderr}")
    return changed
