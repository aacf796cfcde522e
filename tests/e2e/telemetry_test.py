"""The scrape of each board, and the endpoint in unfriendly surroundings.

JETWATT_REWRITE_GOLDEN=1 rewrites the files in golden/; read the difference before committing it.
"""
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BIN, Case, Metrics, Site, eventually, put
from prometheus_server import find_program

BOARDS = ("orin-nano-super", "agx-orin", "xavier-nx", "thor")
GOLDEN = Path(__file__).parent / "golden"
NOBODY = 65534


def steady(scrape):
    """Without the help, and without what depends on the release or on how many passes the samplers made."""
    scrape = re.sub(r"^(# HELP |(# TYPE )?jetwatt_(\w+_joules_total|build_info|(cpu|busiest_core)_load_ratio)\b).*\n",
                    "", scrape, flags=re.M)
    return re.sub(r"^(jetwatt_source_errors_total\S*) \S+$", r"\1 VARIES", scrape, flags=re.M)


def scrape_of(board):
    with tempfile.TemporaryDirectory(prefix="jetwatt-") as folder:
        site = Site(folder)
        site.board(board)
        return site.metrics().text


class Golden(unittest.TestCase):
    maxDiff = None

    def test_each_board_gives_its_golden_scrape(self):
        for board in BOARDS:
            with self.subTest(board):
                scrape, golden = steady(scrape_of(board)), GOLDEN / f"{board}.prom"
                if os.environ.get("JETWATT_REWRITE_GOLDEN"):
                    golden.write_text(scrape)
                self.assertEqual(scrape, golden.read_text())

    def test_promtool_accepts_each_scrape(self):
        promtool = find_program("promtool")
        for board in BOARDS:
            with self.subTest(board):
                done = subprocess.run([promtool, "check", "metrics"], input=scrape_of(board),
                                      capture_output=True, text=True)
                self.assertEqual(done.returncode, 0, done.stderr)


class Surroundings(Case):
    def setUp(self):
        super().setUp()
        self.site.board()

    def test_odd_and_duplicate_labels_give_unique_valid_series(self):
        rails = self.site.hwmon("ina3221")
        for channel in (2, 3):
            (rails / f"in{channel}_label").write_bytes(b'a"b\\c \xff\x1b[2J\n')
        scrape = self.site.metrics()
        self.assertEqual(sorted(round(w, 1) for _, w in scrape.all("rail_power_watts")), [5.8, 11.7, 24.4])
        self.assertNotIn("\x1b", self.site.run("status").stdout)
        done = subprocess.run([find_program("promtool"), "check", "metrics"], input=scrape.text,
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_a_decimal_comma_locale_changes_nothing(self):
        locale = self.site.folder / "comma"
        source = self.site.write("comma.def",
                                 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3;3\nEND LC_NUMERIC\n')
        if shutil.which("localedef"):
            subprocess.run(["localedef", "-c", "-i", source, locale], capture_output=True, check=False)
        if not (locale / "LC_NUMERIC").exists():
            self.skipTest("localedef cannot build a locale here")
        plain = steady(self.site.metrics().text), self.site.run("status").stdout
        self.site.env.pop("LC_ALL", None)
        self.site.env |= {"LOCPATH": str(self.site.folder), "LANG": "C", "LC_NUMERIC": "comma"}
        self.assertEqual(subprocess.check_output(["locale", "decimal_point"], env=self.site.env), b",\n")
        self.assertEqual((steady(self.site.metrics().text), self.site.run("status").stdout), plain)

    def test_an_unprivileged_user_gets_the_rest_and_is_told_what_is_missing(self):
        self.site.zone("cpu").chmod(0)
        self.site.folder.chmod(0o755)
        program = shutil.copy(BIN / "jetwatt", self.site.folder)  # The build may be in a private home.
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}

        def run(command):
            return subprocess.check_output([program, command], env=self.site.env, cwd="/", text=True, **user)

        scrape = Metrics(run("metrics"))
        self.assertIsNone(scrape.get("temperature_celsius", zone="cpu"))
        self.assertEqual(scrape.get("temperature_celsius", zone="gpu"), 72.125)
        self.assertNear(scrape.get("module_power_watts"), 24.4)
        self.assertRegex(" ".join(run("status").split()), r"(?i)Not read: \S*thermal_zone0/temp: .*(permission|root)")

    def test_without_its_recorder_an_idle_daemon_writes_nothing(self):
        self.site.configure("recorder: {enabled: false}")

        def files():
            return {p: (s.st_size, s.st_mtime_ns) for p in self.site.folder.rglob("*") if (s := p.lstat())}

        with self.site.daemon() as d:
            before = files()  # The daemon's log is among them.
            eventually(lambda: (d.scrape().get("module_energy_joules_total") or 0) > 3.5 * 24.4,
                       what="3.5 s of sampling")
            self.assertEqual(files(), before)

    def test_sentinels_are_absent_and_real_values_come_back(self):
        zones = {"cpu": -256000, "gpu": "", "soc0": "nan"}
        for name, value in zones.items():
            put(self.site.zone(name), value)
        with self.site.daemon() as d:
            self.assertEqual({labels["zone"] for labels, _ in d.scrape().all("temperature_celsius")},
                             {"soc1", "soc2", "tj"})
            for name in zones:
                put(self.site.zone(name), 41000)
            eventually(lambda: all(d.scrape().get("temperature_celsius", zone=name) == 41 for name in zones))


if __name__ == "__main__":
    unittest.main()
