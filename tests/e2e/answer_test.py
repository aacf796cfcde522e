"""The answer that a result begins with, and a program's timeline for Perfetto."""
import json
import sys
import unittest

from harness import Case, eventually

COUNTING = """import os, socket, time
sender = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
for _ in range(30):
    sender.sendto(b"frame:1|c\\ninfer:20|ms", os.environ["JETWATT_STATSD"])
    time.sleep(0.05)
"""


class Answer(Case):
    def test_a_result_begins_with_its_answer_and_exports_a_timeline(self):
        self.site.board()
        printed = self.site.run("exec", "--counters", "off", "--", sys.executable, "-c", COUNTING).stdout
        answer = self.site.json("show", "last")["phases"][0]["answer"]
        self.assertTrue(" ".join(printed.split()).startswith(answer + " Run 1:"), printed)
        self.assertIn("id='answer'", self.site.run("report", "last", "-o", "-").stdout)
        part = self.site.json("show", "last", "--from", "0.5s")["phases"][0]
        self.assertEqual((part["answer"], part["host"]), (None, None))

        file = self.site.folder / "trace.JSON"
        self.site.run("export", "last", "-o", file).check_returncode()
        tracks = {(event["name"], *event["args"]) for event in json.loads(file.read_text())["traceEvents"]
                  if event["ph"] == "C"}
        self.assertLessEqual({("module_power_watts", "mean"), ("per_second", "frame"), ("timer_max_seconds", "infer")},
                             tracks)
        self.site.run("export", "last", "--json", "-o", file).check_returncode()
        self.assertIn("samples", json.loads(file.read_text()))

    def opening(self, *args):
        return " ".join(self.site.run(*args).stdout.split("\nRun")[0].split())

    def test_a_failed_command_or_check_comes_first(self):
        self.site.board()
        self.assertRegex(self.opening("exec", "--counters", "off", "--", "sh", "-c", "exit 7"),
                         r"^The command failed with exit status 7 after [\d.]+ s\.$")
        self.assertRegex(self.site.run("report", "last", "-o", "-").stdout, "class='answer bad'><p>The command failed")
        self.assertIn("hardware counters were not read", " ".join(self.site.run("show", "last").stdout.split()))
        self.assertRegex(self.opening("exec", "--counters", "off", "--check", "max_power=1W", "--", "sleep", "1"),
                         "^The run fails the check max_power: ")

    def test_a_failed_command_wins_no_comparison_and_is_no_routine_event(self):
        self.site.board()
        self.site.run("exec", "--counters", "off", "--label", "good", "--", "sh", "-c", "sleep 0.5")
        self.assertIn("the board itself was not recorded", " ".join(self.site.json("events")["answer"]))
        self.site.run("exec", "--counters", "off", "--label", "my `v2`", "--", "sh", "-c", "exit 3")
        self.assertIn("The command of my `v2` failed with exit status 3", self.opening("compare", "1", "2"))
        self.assertIn("of my &#96;v2&#96; failed", self.site.run("report", "1", "2", "-o", "-").stdout)
        self.assertIn("run 2 failed with exit status 3", self.site.json("events")["answer"][0])

    def test_a_stretch_begins_with_its_gravest_event(self):
        with self.site.sim("--fault", "fan-stall"), self.site.daemon():
            eventually(lambda: "fan_stall" in self.site.run("events").stdout, 60)
            self.assertIn("the fan was driven but stood still", self.opening("show", "--since", "5m"))

    def test_a_log_says_when_it_peaked_and_so_does_a_part_of_it(self):
        def line(minute, second):
            watts, celsius = {(20, 30): (21, 60), (21, 10): (10, 80)}.get((minute, second), (10 + second % 2, 60))
            return (f"05-06-2025 03:{minute}:{second:02} RAM 1/8MB CPU [1%@729] GR3D_FREQ 9% soc0@50C "
                    f"tj@{celsius + second % 2}C VDD_IN {watts}000mW/1mW VDD_SOC 2000mW/1mW\n")
        log = self.site.write("a.log", "".join(line(m, s) for m in (10, 20, 21) for s in range(60)))
        peaks = ("peaked at 21.0 W at 2025-05-06 03:20:30 UTC; "
                 "the temperature peaked at 80.0 °C at 2025-05-06 03:21:10 UTC.")
        self.assertIn(peaks, self.opening("import", log))
        self.assertIn(peaks, self.opening("show", "last", "--from", "5m"))
        page = self.site.run("report", "last", "-o", "-").stdout
        self.assertIn("Peak power</small><b>21.0 W</b><small>at 2025-05-06 03:20:30 UTC", page)


if __name__ == "__main__":
    unittest.main()
