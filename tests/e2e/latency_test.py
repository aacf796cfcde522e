"""StatsD timers and the longest gap between counts, through the real sockets."""
import csv
import io
import re
import signal
import socket
import subprocess
import sys
import time
import unittest

from harness import SOURCE, Case, eventually, fetch

SENDER = """import os, socket, time
sender = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
def send(line): sender.sendto(line.encode(), os.environ["JETWATT_STATSD"])
"""


class Latency(Case):
    def setUp(self):
        super().setUp()
        self.site.board()

    def send(self, datagram):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.sendto(datagram, self.site.env["JETWATT_SOCKET"] + ".statsd")

    def assertTimes(self, timer):
        """Those of 1, 2, ... 200 ms."""
        self.assertEqual(timer["count"], 200)
        for key, seconds in {"mean": 0.1005, "p50": 0.1, "p99": 0.198, "max": 0.2}.items():
            self.assertAlmostEqual(timer[key + "_seconds"], seconds, delta=0.011 * seconds)

    def test_a_commands_timers_are_in_every_form_of_its_result(self):
        script = SENDER + "for n in range(1, 201): send(f'<i>:{n}|ms\\nframe:1|c'); time.sleep(0.3 * (n == 1))"
        command = "exec", "--", sys.executable, "-c", script
        self.site.run(*command).check_returncode()
        with self.site.daemon() as daemon:
            self.site.run(*command).check_returncode()
            self.assertEqual(daemon.scrape().get("timer_seconds_count", name="<i>"), 200)
        file = self.site.folder / "run.jwrun"
        self.site.run("export", "2", "-o", file).check_returncode()
        for words in ["1"], ["2"], [file], ["1", "--from", "0s"], [file, "--from", "0s"]:
            [phase] = self.site.json("show", *words)["phases"]
            self.assertTimes(phase["timers"]["<i>"])
            self.assertTrue(0.299 <= phase["counts"]["frame"]["longest_gap_seconds"] < phase["seconds"])
        self.assertRegex(self.site.run("show", "1").stdout, r"<i> +200 +10\d ms +\S+ ms +\S+ ms +200 ms")
        self.assertRegex(self.site.run("compare", "1", "2").stdout, r"<i>, maximum +200 ms +200 ms +\+0.0 %")
        page = self.site.run("report", "1", "-o", "-").stdout
        self.assertIn("Timers, ms", page)
        self.assertRegex(page, "<td[^>]*>&#60;i&#62;<")
        rows = list(csv.DictReader(io.StringIO(self.site.run("export", "1").stdout)))
        self.assertEqual(sum(float(row["timer_<i>_count"]) for row in rows), 200)

    def test_a_stopped_daemon_sees_a_services_gap_as_it_was(self):
        with self.site.daemon() as daemon:
            self.assertEqual(daemon.scrape().all("timer_seconds_count"), [])
            daemon.send_signal(signal.SIGSTOP)
            try:
                start = time.monotonic()
                self.send(b"frame:1|c")
                time.sleep(0.2)
                self.send(b"frame:1|c\ninfer:" + b":".join(b"%d" % n for n in range(1, 201)) + b"|ms")
                longest = time.monotonic() - start
                time.sleep(0.5)
            finally:
                daemon.send_signal(signal.SIGCONT)
            eventually(lambda: daemon.scrape().get("timer_seconds", quantile="0.99"))
            gap = daemon.scrape().get("work_longest_gap_seconds")
            self.assertTrue(0.199 <= gap <= longest + 0.001, (gap, longest))
            self.assertIn(b"maximum 200 ms", fetch(daemon.port, "/now"))
            eventually(lambda: "infer" in self.site.run("show", "--since", "5m").stdout)
        [phase] = self.site.json("show", "--since", "5m")["phases"]
        self.assertTimes(phase["timers"]["infer"])
        self.assertAlmostEqual(phase["counts"]["frame"]["longest_gap_seconds"], gap, delta=1e-4)

    def test_the_manuals_examples_send_a_timer(self):
        manual = (SOURCE / "docs/reference/statsd.md").read_text()
        cpp, python = (re.search(f"```{language}\n(.*?)```", manual, re.S)[1] for language in ("cpp", "python"))
        source = self.site.write("time.cpp", cpp + "int main() { count_frames(2, 0.0125); }\n")
        subprocess.run(["g++", "-std=c++17", "-Wall", "-Werror", source, "-o", source.with_suffix("")], check=True)
        for command in [sys.executable, "-c", python + "count_frames(2, 0.0125)"], [source.with_suffix("")]:
            self.site.run("exec", "--", *command).check_returncode()
            self.assertEqual(self.site.json("show", "last")["phases"][0]["timers"]["infer"]["p50_seconds"], 0.0125)


if __name__ == "__main__":
    unittest.main()
