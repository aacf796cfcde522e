#!/usr/bin/env python3
"""The idle daemon beside node_exporter's hwmon, thermal_zone and cpufreq collectors, on one board tree, in one run."""
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS / "e2e"), str(TESTS / "prometheus")]
from harness import Site, answers, cpu_seconds, eventually, fetch, free_port, put, resident_mib  # noqa: E402
from prometheus_server import find_program  # noqa: E402


def scrape_seconds(pid, port, scrapes, pause=0.0):
    before = cpu_seconds(pid)
    for _ in range(scrapes):
        fetch(port)
        time.sleep(pause)
    return (cpu_seconds(pid) - before) / scrapes


with tempfile.TemporaryDirectory() as folder:
    site, port = Site(folder), free_port()
    site.board()
    for zone in ("cv0", "cv1", "cv2"):  # One unreadable zone makes node_exporter skip them all.
        put(site.zone(zone), 60000)
    command = [find_program("prometheus-node-exporter"), f"--web.listen-address=127.0.0.1:{port}",
               f"--path.sysfs={site.root}/sys", "--web.disable-exporter-metrics", "--collector.disable-defaults",
               "--collector.hwmon", "--collector.thermal_zone", "--collector.cpufreq"]
    with site.daemon() as d, subprocess.Popen(command, stderr=subprocess.DEVNULL) as peer:
        try:
            eventually(lambda: answers(port))
            ours, theirs = scrape_seconds(d.pid, d.port, 1000), scrape_seconds(peer.pid, port, 1000)
            memory, their_memory = resident_mib(d.pid), resident_mib(peer.pid)
            before = cpu_seconds(d.pid)
            time.sleep(20)
            idle = (cpu_seconds(d.pid) - before) / 20
            spaced, their_spaced = (scrape_seconds(d.pid, d.port, 40, 0.5) - idle * 0.5,
                                    scrape_seconds(peer.pid, port, 40, 0.5))
        finally:
            peer.kill()

print(f"CPU a scrape, back to back: {ours * 1e6:.0f} us against {theirs * 1e6:.0f} us: {ours / theirs:.3f}x")
print(f"CPU a scrape, 0.5 s apart:  {spaced * 1e6:.0f} us against {their_spaced * 1e6:.0f} us: "
      f"{spaced / their_spaced:.3f}x")
print(f"Resident memory: {memory:.1f} MiB against {their_memory:.1f} MiB: {memory / their_memory:.2f}x")
print(f"Idle: {idle:.3%} of a core")
sys.exit(not (ours <= 0.15 * theirs and memory <= 0.6 * their_memory and idle <= 0.002))
