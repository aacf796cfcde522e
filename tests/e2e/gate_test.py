"""An `exec` with a baseline passes only if it was judged, and its verdict is not one on the board."""
import contextlib
import json
import signal
import sqlite3
import subprocess
import unittest
from xml.etree import ElementTree

from harness import BIN, Case, eventually


class Gate(Case):
    def setUp(self):
        super().setUp()
        self.site.board()
        self.script = self.site.write("script", "sleep 0.2")
        self.junit = self.site.folder / "junit.xml"
        self.started, self.go = self.site.folder / "started", self.site.folder / "go"
        self.words = ("exec", "--counters", "off", "--json", "--junit", self.junit, "--tolerance", "100%", "--",
                      "sh", self.script)
        self.assertEqual(self.site.run(*self.words).returncode, 0)
        self.site.json("baseline", "last")

    @contextlib.contextmanager
    def waiting_command(self, status=0):
        """The command ends when `go` appears."""
        self.script.write_text(f"touch {self.started}; until [ -e {self.go} ]; do sleep 0.05; done; exit {status}")
        with self.site.start(*self.words) as run:
            eventually(self.started.exists)
            self.site.measuring()
            yield run

    def assertInconclusive(self, run, reason):
        self.assertEnds(run, 3, "inconclusive", reason)
        self.assertIn(reason, ElementTree.parse(self.junit).find(".//testcase/error").get("message"))

    def test_a_frozen_daemon(self):
        with self.site.daemon() as daemon, self.waiting_command() as run:
            daemon.send_signal(signal.SIGSTOP)
            self.go.touch()
            self.assertInconclusive(run, "the end of the command was not recorded")

    def test_a_killed_daemon(self):
        with self.site.daemon() as daemon, self.waiting_command() as run:
            daemon.kill()
            daemon.wait()
            self.go.touch()
            self.assertInconclusive(run, "one recorded stretch")

    def test_the_status_of_a_failed_command_wins(self):
        with self.site.daemon() as daemon, self.waiting_command(status=7) as run:
            daemon.kill()
            self.go.touch()
            self.assertEnds(run, 7, "fail", "status 7")

    def test_a_suspended_command(self):
        stopped = "until grep -q stopped /proc/$pid/status; do sleep 0.05; done"
        for script in (f"pid=$$; ({stopped}; sleep 3; kill -CONT $pid) & kill -STOP $pid",
                       f"sleep 60 & pid=$!; kill -STOP $pid; {stopped}; sleep 3; kill -KILL $pid"):
            self.script.write_text(script)
            with self.site.start(*self.words) as run:
                self.assertInconclusive(run, "suspended")

    def test_the_signals_of_timeout_and_systemd_are_no_suspension(self):
        with self.waiting_command() as run:
            run.send_signal(signal.SIGTERM)
            run.send_signal(signal.SIGCONT)
            result = json.loads(run.communicate()[0])
        self.assertEqual(run.returncode, 128 + signal.SIGTERM)
        self.assertNotIn("suspended", json.dumps(result))

    def test_a_baseline_or_a_history_that_cannot_be_read(self):
        history = self.site.state / "history.db"
        with contextlib.closing(sqlite3.connect(history)) as db, db:
            db.execute("UPDATE runs SET result = '{'")
        with self.site.start(*self.words) as run:
            self.assertInconclusive(run, "cannot be read")
        history.write_bytes(b"x" * 5000)
        with self.site.start(*self.words) as run:
            self.assertInconclusive(run, "cannot be read")

    def test_a_failing_command_is_no_failure_of_the_board(self):
        self.script.write_text("exit 7")
        with self.site.daemon() as daemon:
            self.assertEqual(json.loads(self.site.run(*self.words).stdout)["verdict"], "fail")
            self.assertEqual(daemon.scrape().get("runs_total", plan="exec", verdict="fail"), 1)
            self.assertEqual(daemon.scrape().all("last_run_verdict"), [])
        self.assertEqual(self.site.metrics().all("last_run_verdict"), [])

    def test_follow_does_not_pass_an_exec_that_was_killed_before_its_start(self):
        self.site.script_worker("exec cat > /dev/null")
        with self.site.daemon():
            with self.site.start("exec", "--", "true"):
                eventually(lambda: self.site.json("status")["run"])
            eventually(lambda: not self.site.json("status")["run"])
            self.assertEqual(self.site.json("follow", status=1)["verdict"], "interrupted")


class Output(Case):
    def test_a_full_or_closed_output_leaves_the_status_alone(self):
        self.site.board()
        for redirection in "> /dev/full", ">&-", "<&- >&- 2>&-":
            for status in 0, 7:
                done = subprocess.run(["sh", "-c", f'"$0" exec --counters off -- sh -c "exit {status}" {redirection}',
                                       BIN / "jetwatt"], env=self.site.env, stderr=subprocess.DEVNULL)
                self.assertEqual(done.returncode, status, redirection)
                self.assertEqual(self.site.json("show", "last")["command"]["exit_status"], status)

    def test_junit_has_the_failure_of_a_command_without_a_baseline(self):
        self.site.board()
        junit = self.site.folder / "junit.xml"
        self.assertEqual(self.site.run("exec", "--junit", junit, "--", "sh", "-c", "exit 7").returncode, 7)
        self.assertIn("status 7", ElementTree.parse(junit).find(".//failure").get("message"))


if __name__ == "__main__":
    unittest.main()
