#!/usr/bin/env python3
"""Usage: kills.py [KILLS]. Kills `optimize` at seeded moments on simulated boards, 200 times by default."""
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import Site  # noqa: E402
from killed_search import kill_once, settings  # noqa: E402

BOARDS = ((), ("--dynamic-clocks", "--mode", "0"), ("--board", "agx-orin", "--mode", "2"),
          ("--board", "agx-orin", "--dynamic-clocks"))
kills = int(sys.argv[1]) if sys.argv[1:] else 200
changed = 0
for first, options in enumerate(BOARDS):
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder)
        with site.sim(*options):
            before = settings(site)
            changed += sum(kill_once(site, before, seed) for seed in range(first, kills, len(BOARDS)))
print(f"simulated: {changed} of {kills} kills left a setting changed, and the next start put back every one")
