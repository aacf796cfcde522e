"""A history that release f906b85 stored, with every kind of run, opens whole.

golden/history-f906b85.json.gz is what that release printed for it.
"""
import csv
import gzip
import json
import shutil
import unittest

from harness import SOURCE, Case, put

GOLDEN = SOURCE / "tests/e2e/golden"
RELEASED = json.loads(gzip.decompress((GOLDEN / "history-f906b85.json.gz").read_bytes()))


def as_in(old, new):
    """`new` without the keys that were added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_in(value, new[key]) for key, value in old.items() if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_in, old, new))
    return new


class ReleasedHistory(Case):
    def setUp(self):
        super().setUp()
        self.site.state.mkdir()
        shutil.copyfile(GOLDEN / "history-f906b85.db", self.site.state / "history.db")

    def assertWhole(self):
        for number, old in RELEASED["runs"].items():
            rows = list(csv.DictReader(self.site.run("export", number).stdout.splitlines()))
            new = {"result": self.site.json("show", number), "samples": len(rows), "ends": rows[:1] + rows[-1:]}
            self.assertEqual(as_in(old, new), old, f"run {number}")
        self.assertEqual(as_in(RELEASED["baselines"], self.site.json("baseline")), RELEASED["baselines"])

    def test_every_kind_of_run_shows_reports_and_exports(self):
        self.assertEqual({run["result"]["kind"] for run in RELEASED["runs"].values()},
                         {"soak", "explain", "bench", "transfer", "check", "curve", "exec", "import"})
        self.assertWhole()
        for number in RELEASED["runs"]:
            self.assertIn(f"Run {number}", self.site.run("show", number).stdout)
            self.assertIn(f"Run {number}", self.site.run("report", number, "-o", "-").stdout)

    def test_it_stays_whole_when_this_release_writes_to_it(self):
        self.site.board()
        put(self.site.root / "proc/sys/kernel/random/boot_id", "a-later-boot")
        self.site.configure("history: {max_age: 36500d}")
        with self.site.daemon():
            self.assertEqual(json.loads(self.site.run("exec", "--json", "--", "true").stdout)["id"],
                             len(RELEASED["runs"]) + 1)
        shutil.rmtree(self.site.root / "proc")  # The killed run is judged by the board's boot id.
        self.assertWhole()


if __name__ == "__main__":
    unittest.main()
