"""Labels, a run as one file, and two runs side by side."""
import csv
import json
import os
import socket
import unittest

from harness import CPU_SOAK, SOURCE, Case, Site, put

LABEL = "<img src=x> \"Box\" Ä & =1"
PLAN = """\
name: enclosure
load: {device: cpu, size: 128}
phases:
  - {name: rest, type: idle, duration: 0.5s, settle: 0s}
  - {name: heat, duration: %s, settle: 0s}
  - {name: cool down, type: idle, duration: 0.5s, settle: 0s}
"""


class RunFiles(Case):
    def setUp(self):
        super().setUp()
        self.site.board()
        (self.site.folder / "laptop").mkdir()
        self.laptop = Site(self.site.folder / "laptop")

    def export(self, name, *selection):
        path = self.site.folder / name
        done = self.site.run("export", *(selection or ["last"]), "-o", path)
        self.assertEqual(done.returncode, 0, done.stderr)
        return path

    def soak(self, *options):
        return self.site.json(*CPU_SOAK, "--duration", "2s", *options)

    def test_every_command_that_records_takes_a_label_and_an_ambient(self):
        log = self.site.write("log", "RAM 1/8MB CPU [1%@729] GR3D_FREQ 9% gpu@50C\n")
        given = "--label", f" {LABEL} ", "--ambient", "23C", "--json"
        with self.site.daemon():
            for words in ((*CPU_SOAK, "--duration", "0.5s", *given), ("exec", *given, "--", "true"),
                          ("profile", "--duration", "1s", *given), ("import", log, *given)):
                run = json.loads(self.site.run(*words).stdout)
                host = None if words[0] == "import" else socket.gethostname()
                self.assertEqual((run["label"], run["host"], run["phases"][0]["conditions"]["ambient_celsius"]),
                                 (LABEL, host, 23), words[0])
        self.assertEqual([run["label"] for run in self.site.json("runs")["runs"]], [LABEL] * 4)
        for label in ("", "x" * 101, "a\x1b[2J"):
            self.assertRefused((*CPU_SOAK, "--label", label), "--label", "100 bytes")

    def test_another_machine_gives_the_same_output_however_the_file_was_saved(self):
        self.soak("--label", LABEL)
        content = self.export("a.jwrun").read_text()
        commands = ("show",), ("show", "--json"), ("export",), ("report", "-o", "-"), ("show", "--from", "1s")
        wanted = [self.site.run(*command, "last").stdout for command in commands]
        self.assertIn("&#60;img src=x&#62;", wanted[3])
        self.assertNotIn("<img", wanted[3])
        later = json.loads(content) | {"of a later release": [1]}
        for saved in (content.encode(), content.replace("\n", "\r\n").encode("utf-8-sig"), content.encode("utf-16"),
                      json.dumps(dict(reversed(later.items())), indent=2).encode()):
            path = self.laptop.write("copy.jwrun", saved)
            self.assertEqual([self.laptop.run(*command, path).stdout for command in commands], wanted)
        self.assertEqual(self.laptop.run("show", "-", stdin=content).stdout, wanted[0])
        self.assertFalse(self.laptop.state.exists())

    def test_a_part_or_a_table_can_be_written_too(self):
        self.soak()
        part = self.export("part.jwrun", "last", "--from", "1s")
        rows = list(csv.DictReader(self.laptop.run("export", part).stdout.splitlines()))
        self.assertNear(float(rows[-1]["end_seconds"]), self.laptop.json("show", part)["seconds"], 0.1)
        self.assertEqual(self.export("a.CSV").read_text(), self.site.run("export", "last").stdout)

    def test_a_bad_file_is_refused_with_its_cause(self):
        self.soak()
        content = self.export("a.jwrun").read_text()
        good = json.loads(content)

        def edited(**changes):
            return json.dumps(good | changes)

        for cause, bad in (
                ("not a run file", ""), ("not a run file", self.site.run("export", "last").stdout),
                ("not a run file", self.site.run("show", "last", "--json").stdout), ("cut short", content[:-40]),
                ("upgrade jetwatt", edited(jetwatt_run_file=2)), ("hexadecimal", edited(samples=["xy"])),
                ("cannot be decoded", edited(samples=["04"])), ("no run", edited(run={})),
                ("order of time", edited(samples=["04000a02", "04000202"])),
                ("damaged", edited(run=good["run"] | {"phases": "three"})),
                ("16 levels", '{"a":' + "[" * 100000), ("256 keys", edited(more={str(n): 0 for n in range(300)})),
                ("5000 items", edited(more=[{}] * 200000)),
                ("1024 channels", edited(channels=good["channels"][:1] * 1025)),
                ("out of range", edited(run=good["run"] | {"id": 1e29})),
                ("number past", edited(run=good["run"] | {"seconds": 1e300}))):
            self.assertRefused(("show", self.site.write("bad.jwrun", bad)), "bad.jwrun", cause)
        with open(self.site.folder / "bad.jwrun", "wb") as huge:
            huge.truncate(257 << 20)
        self.assertRefused(("compare", "last", huge.name), "256 MiB")
        self.assertRefused(("report", "absent.jwrun", "-o", "-"), "absent.jwrun", "No such file")

    def test_a_long_text_is_refused_before_its_end_is_read(self):
        endless = self.site.folder / "endless.jwrun"
        os.mkfifo(endless)
        with self.site.start("show", endless) as show:
            with self.assertRaises(BrokenPipeError), open(endless, "wb", buffering=0) as pipe:
                pipe.write(b'{"jetwatt_run_file": 1, "run": {"label": "')
                for _ in range(100):
                    pipe.write(b'x\\"' * 10000)
            self.assertEqual(show.wait(60), 2)
            self.assertIn("1048576 bytes", show.log())

    def test_a_file_whose_figures_were_removed_is_still_shown(self):
        seeds = SOURCE / "tests/fuzz/seeds/run_file"
        for seed, key in (("explain", "hardware"), ("explain", "workloads"), ("explain", "load"),
                          ("bench", "ops_per_second"), ("enclosure", "ohms_error"), ("transfer", "bytes"),
                          ("curve", "watts")):
            path = self.site.write("edited.jwrun", (seeds / seed).read_text().replace(f'"{key}":', '"removed":'))
            done = self.site.run("report", path, "-o", "-")
            self.assertEqual(done.returncode, 0, (seed, key, done.stderr))
            self.assertIn("Provenance", done.stdout)

    def test_two_enclosures_are_compared_although_one_tripped_the_guard(self):
        self.site.json("soak", self.site.write("plan.yaml", PLAN % "2s"), "--label", "open", "--ambient", "20C")
        first = self.export("a.jwrun")
        with self.site.start("soak", self.site.write("plan.yaml", PLAN % "5m"), "--label", LABEL, "--ambient", "40C",
                             "--json") as run:
            self.site.measuring("heat")
            put(self.site.zone("tj"), 104000)
            self.assertEnds(run, 1, "fail", "104.0 °C")
        second = self.export("b.jwrun")

        compared = self.laptop.json("compare", first, second)
        self.assertEqual(([phase["name"] for phase in compared["phases"]], compared["alike"]),
                         (["rest", "heat"], False))
        self.assertEqual(compared["differences"][0], "ambient: 20.0 °C against 40.0 °C")
        self.assertEqual([compared["design"]["rise_celsius"]["second"][key] for key in ("value", "certainty")],
                         [64, "at_least"])
        self.assertRegex(self.laptop.run("compare", first, second).stdout,
                         r"(?s)Rise over ambient.*not alike.*\nheat\n")
        page = self.laptop.run("report", first, second, "-o", "-").stdout
        self.assertNotIn("<img", page)
        temperature = page.split("id='temperature'")[1].split("</figure>")[0]
        self.assertEqual([temperature.count(f"<path class='{colour} line'") for colour in ("c0", "c1")], [1, 1])
        tiles = self.laptop.run("report", second, "-o", "-").stdout.split("id='key-figures'")[1]
        self.assertRegex(tiles, r"^[^\n]*?Ambient.{,20}40.0 °C.*?Rise over ambient.{,20}over 64.0 °C")

    def test_a_long_plan_ends_with_one_screen(self):
        phases = [{"name": f"{n} " + "long name " * 9, "duration": "0.1s", "settle": "0s"} for n in range(12)]
        plan = {"load": {"device": "cpu", "size": 64}, "phases": phases,
                "checks": {"max_power": "0.1W", "min_input_voltage": "30V", "max_temperature": "20C",
                           "min_rate": "900T"}}
        done = self.site.run("soak", self.site.write("plan.json", json.dumps(plan)),
                             "--label", "x" * 100, "--ambient", "23")
        lines = done.stdout[done.stdout.rindex("Summary of run 1"):].splitlines()
        self.assertLess(len(lines), 24)
        self.assertLessEqual(max(map(len, lines)), 80)
        self.assertRegex("\n".join(lines), r"(?s)of 12 phases.*Lowest input voltage.*4 fail.*\nFAIL\n  - min_rate")


if __name__ == "__main__":
    unittest.main()
