"""The user's items: --count, StatsD counters, and an exec as a baseline."""
import csv
import io
import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
import unittest

from harness import BIN, SOURCE, Case, eventually, fetch, put


def example(language):
    return re.search(f"```{language}\n(.*?)```", (SOURCE / "docs/reference/statsd.md").read_text(), re.S)[1]


class Counting(Case):
    def setUp(self):
        super().setUp()
        self.site.board()
        self.watts = self.site.metrics().get("module_power_watts")
        self.statsd = self.site.env["JETWATT_SOCKET"] + ".statsd"

    def send(self, datagram):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.sendto(datagram, self.statsd)

    def gpu_load(self, permille):
        put(next(self.site.root.glob("sys/devices/**/*gpu*/load")), permille)

    def exec(self, *args, status=0):
        done = self.site.run("exec", "--json", *args)
        self.assertEqual(done.returncode, status, done.stderr)
        return json.loads(done.stdout)

    def test_declared_counts_cover_the_whole_command(self):
        self.gpu_load(990)
        phase = self.exec("--count", "frame=300", "--count", "clip=2", "--", "sleep", "1")["phases"][0]
        frame = phase["counts"]["frame"]
        self.assertNear(frame["per_second"], 300 / phase["seconds"])
        self.assertNear(frame["joules_each"], self.watts * phase["seconds"] / 300)
        self.assertNear(phase["counts"]["clip"]["joules_each"], 150 * frame["joules_each"])
        self.assertIsNone(frame["joules_each_above_idle"])
        self.assertIn("Idle power is unknown", self.site.run("show", "last").stdout)
        self.assertEqual(
            self.exec("--count", "frame=3", "--idle", "4W", "--", "false", status=1)["phases"][0]["counts"], {})

    def test_idle_power_is_read_before_the_command_or_given(self):
        self.gpu_load(0)
        self.assertNear(self.exec("--count", "a=1", "--", "sleep", "0.3")["phases"][0]["counts"]["a"]["idle_watts"],
                        self.watts)
        given = self.exec("--count", "a=1", "--idle", "4W", "--", "sleep", "0.3")["phases"][0]["counts"]["a"]
        self.assertNear(given["joules_each_above_idle"], (self.watts - 4) * given["seconds"])

    def test_bad_counts_are_refused(self):
        for typed, word in (("frame", "frame=300"), ("a b=1", "cannot name"),
                            ("a=x", "not a count"), ("a=0", "above 0")):
            self.assertRefused(["exec", "--count", typed, "--", "true"], "--count", word)
        self.assertRefused(["exec", "--count", "a=1", "--count", "a=2", "--", "true"], "twice")
        self.assertRefused(["count", "frame"], "nobody listens", status=1)

    def test_the_manuals_examples_lose_nothing_of_a_burst_and_need_no_listener(self):
        source = self.site.write("count.cpp",
                                 example("cpp") + "int main() { for (int i = 0; i < 50000; ++i) count_frames(2); }\n")
        subprocess.run(["g++", "-std=c++17", "-Wall", "-Werror", source, "-o", source.with_suffix("")], check=True)
        burst = example("python") + "for _ in range(50000): count_frames(2)"
        for command in ([sys.executable, "-c", burst], [source.with_suffix("")]):
            self.assertEqual(self.exec("--", *command)["phases"][0]["counts"]["frame"]["count"], 100000)
            subprocess.run(command, env={"JETWATT_STATSD": self.statsd}, check=True)

    def test_counts_arrive_whatever_tmpdir_is(self):
        long = self.site.folder / ("d" * 100)
        long.mkdir()
        for folder in (long, self.site.folder / "missing", "relative"):
            self.site.env["TMPDIR"] = str(folder)
            run = self.exec("--", sys.executable, "-c", example("python") + "count_frames(3)")
            self.assertEqual(run["phases"][0]["counts"]["frame"]["count"], 3)

    @unittest.skipUnless(os.geteuid() == 0, "only root can become another user")
    def test_under_sudo_the_socket_is_in_reach_though_tmpdir_is_not(self):
        private = self.site.folder / "private"
        private.mkdir(mode=0o700)
        self.site.env |= {"TMPDIR": str(private), "SUDO_UID": "65534", "SUDO_GID": "65534"}
        self.assertEqual(self.site.run("exec", "--", "sh", "-c", 'test -w "$JETWATT_STATSD"').returncode, 0)

    def test_workers_that_count_when_they_end_get_the_whole_command(self):
        for last in ("", "; true"):
            script = f"for s in 1 1.4 1.8 2.2 2.6 3; do (sleep $s; {BIN}/jetwatt count frame 100{last}) & done; wait"
            phase = self.exec("--", "sh", "-c", script)["phases"][0]
            self.assertNear(phase["counts"]["frame"]["joules_each"], phase["module_energy_joules"] / 600)

    def test_so_do_threads_and_the_workers_of_a_pool(self):
        threads = ("for n in range(40): threading.Timer(1 + n / 20, count_frames, [15]).start()\n"
                   "for thread in threading.enumerate()[1:]: thread.join()")
        pool = ("import multiprocessing, time\nwith multiprocessing.get_context('fork').Pool(6) as pool:\n"
                "    for _ in pool.imap_unordered(time.sleep, [1 + n / 2 for n in range(6)]): count_frames(100)")
        for lines in (threads, pool):
            phase = self.exec("--", sys.executable, "-c", example("python") + lines)["phases"][0]
            self.assertNear(phase["counts"]["frame"]["joules_each"], phase["module_energy_joules"] / 600)

    def test_a_command_goes_on_counting_in_the_next_daemon(self):
        over = self.site.folder / "over"
        script = f"until [ -e {over} ]; do {BIN}/jetwatt count frame; sleep 0.1; done"
        with self.site.daemon() as first, self.site.start("exec", "--", "sh", "-c", script) as command:
            eventually(lambda: first.scrape().get("work_total"))
            first.terminate()
            first.wait(30)
            with self.site.daemon() as second:
                eventually(lambda: second.scrape().get("work_total"))
            over.touch()
            command.communicate(timeout=60)

    def test_a_commands_names_make_room_for_a_services(self):
        declared = [word for n in range(64) for word in ("--count", f"class{n}=1")]
        with self.site.daemon() as daemon:
            self.exec("--idle", "4W", *declared, "--", "true")
            eventually(lambda: self.send(b"frame:1|c") or daemon.scrape().get("work_total", name="frame"))
            self.assertEqual(len(daemon.scrape().all("work_total")), 64)

    def test_a_daemon_that_was_frozen_does_not_lengthen_the_command(self):
        started, over = self.site.folder / "started", self.site.folder / "over"
        script = f"date +%s.%N > {started}; sleep 2; date +%s.%N > {over}"
        with self.site.daemon() as daemon, self.site.start("exec", "--json", "--", "sh", "-c", script) as command:
            eventually(lambda: started.exists() and self.site.json("runs")["runs"])
            daemon.send_signal(signal.SIGSTOP)
            try:
                eventually(over.exists)
                time.sleep(4)
            finally:
                daemon.send_signal(signal.SIGCONT)
            run = json.loads(command.communicate(timeout=60)[0])
        self.assertLess(run["phases"][0]["seconds"], float(over.read_text()) - float(started.read_text()) + 3)

    def test_a_commands_counts_leave_out_its_start_up_and_reach_the_daemon(self):
        script = f"sleep 2; for i in $(seq 40); do {BIN}/jetwatt count '<b>' 1; sleep 0.1; done"
        with self.site.daemon() as daemon:
            phase = self.exec("--count", "clip=2", "--", "sh", "-c", script)["phases"][0]
            totals = {labels["name"]: value for labels, value in daemon.scrape().all("work_total")}
        self.assertEqual(totals, {"<b>": 40, "clip": 2})
        counted = phase["counts"]["<b>"]
        self.assertEqual(counted["count"], 40)
        self.assertLess(counted["seconds"], phase["seconds"] - 2)
        self.assertNear(counted["joules_each"], self.watts / counted["per_second"])
        page = self.site.run("report", "last", "-o", "-").stdout
        self.assertIn("Items a second", page)
        self.assertRegex(page, "<td[^>]*>&#60;b&#62;<")

    def test_a_services_counts_are_in_the_metrics_the_page_and_the_recorder(self):
        with self.site.daemon() as daemon:
            self.assertEqual(daemon.scrape().all("work_total"), [])
            self.send(b"frame:5|c|@0.5|#a:b\ndepth:3|g\nnonsense")
            self.send(b"frame:1|c\n" * 1000)
            self.site.run("count", "frame", "2").check_returncode()
            eventually(lambda: b"id='counts'" in fetch(daemon.port, "/now") and daemon.scrape().get("work_total") == 12)
            self.assertEqual({labels["reason"]: value for labels, value in daemon.scrape().all("work_dropped_total")},
                             {"malformed": 1, "not_a_counter": 1, "too_long": 1})
            eventually(lambda: self.site.json("show", "--since", "5m")["phases"][0]["counts"]["frame"]["count"] == 12)
        rows = csv.DictReader(io.StringIO(self.site.run("export", "--since", "5m").stdout))
        self.assertEqual(sum(float(row["count_frame"]) for row in rows), 12)

    def test_a_flood_loses_nothing_and_the_scrape_goes_on(self):
        done, sent = threading.Event(), []

        def flood():
            while not done.is_set():
                sent.append(self.send(b"frame:1|c\n" * 100))

        with self.site.daemon() as daemon:
            sender = threading.Thread(target=flood)
            sender.start()
            try:
                eventually(lambda: (daemon.scrape().get("work_total") or 0) > 50000)
            finally:
                done.set()
                sender.join()
            eventually(lambda: daemon.scrape().get("work_total") == 100 * len(sent))

    def test_profile_listens_where_no_daemon_does(self):
        self.site.env["JETWATT_SOCKET"] = str(self.site.folder / "not yet made" / "control.sock")
        self.statsd = self.site.env["JETWATT_SOCKET"] + ".statsd"
        with self.site.start("profile", "--duration", "5s", "--json") as profile:
            eventually(lambda: self.site.json("runs")["runs"])  # A count before its start is no part of it.
            eventually(lambda: self.site.run("count", "token", "7").returncode == 0)
            self.send(b"nonsense")
            profile.communicate(timeout=60)
        run = self.site.json("show", "last")
        self.assertEqual(run["phases"][0]["counts"]["token"]["count"], 7)
        self.assertIn("1 malformed", " ".join(run["notes"]))

    def test_a_command_is_judged_against_its_own_baseline(self):
        pause = self.site.write("pause", "1")
        command = ("--", "sh", "-c", f"sleep $(cat {pause})")
        self.assertIsNone(self.exec(*command)["verdict"])
        self.assertTrue(self.site.json("baseline", "last")["runs"][0]["is_baseline"])
        pause.write_text("0.5")
        self.assertEqual(self.exec("--tolerance", "100%", *command)["verdict"], "pass")
        pause.write_text("4")
        junit = self.site.folder / "junit.xml"
        slower = self.exec("--junit", junit, *command, status=1)
        self.assertEqual({check["name"]: check["verdict"] for check in slower["checks"]},
                         {"time": "fail", "energy": "fail"})
        self.assertIn('failures="3"', junit.read_text())
        self.assertIsNone(self.exec("--", "false", status=1)["verdict"])
        self.assertRefused(["baseline", "last"], "its command failed")
        self.assertIn("command: ", self.site.json("compare", "1", "last")["differences"][0])
        self.assertEqual(self.site.json("baseline", "--clear", "exec")["runs"], [])

    def test_compare_has_the_counts(self):
        for frames in (100, 200):
            self.exec("--count", f"frame={frames}", "--idle", "4W", "--", "sleep", "0.2")
        figures = self.site.json("compare", "1", "2")["phases"][0]["figures"]
        self.assertEqual([f["name"] for f in figures if f["item"] == "frame" and f["ratio"]],
                         ["per_second", "joules_each", "joules_each_above_idle"])
        self.assertIn("frame, energy each", self.site.run("compare", "1", "2").stdout)


if __name__ == "__main__":
    unittest.main()
