"""A state folder that is read-only, low on space, or whose disk has stopped answering."""
import contextlib
import shutil
import signal
import sqlite3
import subprocess
import unittest

from harness import CPU_SOAK, Case, alive, answers, eventually, free_port

BRIEF_SOAK = (*CPU_SOAK, "--duration", "0.2s")


class StateFaults(Case):
    def setUp(self):
        super().setUp()
        self.site.board()
        self.site.state.mkdir()
        self.server = self.mirror(self.site.state, "JETWATT_STATE_DIR")

    def test_a_run_on_a_read_only_folder_is_judged_and_says_that_it_is_not_kept(self):
        with self.site.daemon():
            run = self.site.json(*BRIEF_SOAK)
        self.assertEqual((run["verdict"], run["id"]), ("pass", None))
        self.assertIn("not in the history", " ".join(run["notes"]))

    def test_a_daemon_that_starts_on_a_hung_history_serves_runs_and_stops(self):
        self.site.write("state/history.db", "!hang")
        # LeakSanitizer waits at exit for every thread to pause, which one that is stuck in FUSE never does.
        self.site.env["ASAN_OPTIONS"] = self.site.env.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
        port = free_port()
        with self.site.start("daemon", "--listen", f"127.0.0.1:{port}") as daemon:
            try:
                eventually(lambda: answers(port))
                eventually(lambda: "check its disk" in daemon.log())
                self.assertIn("did not answer", self.site.json(*BRIEF_SOAK)["history_error"])
                daemon.terminate()
                eventually(lambda: not alive(daemon.pid))
            finally:
                self.server.kill()  # The kernel keeps the reader of a hung FUSE file until the server is gone.

    def test_a_folder_whose_lookup_hangs_holds_up_neither_metrics_nor_control(self):
        self.site.env["ASAN_OPTIONS"] = self.site.env.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
        self.site.env["JETWATT_STATE_DIR"] += "/deeper"
        self.server.send_signal(signal.SIGSTOP)
        try:
            self.assertNear(self.site.metrics().get("module_power_watts"), 24.4)
            self.assertIn("check its disk", self.site.run("status").stdout)
            with self.site.daemon():
                self.assertFalse(self.site.json("stop")["stopped"])
            self.site.env["JETWATT_SOCKET"] = self.site.env["JETWATT_STATE_DIR"] + "/control.sock"
            self.site.env["JETWATT_STATE_DIR"] = str(self.site.state)
            with self.site.daemon() as daemon:
                self.assertIn("without a control socket", daemon.log())
        finally:
            self.server.kill()


class LowDisk(Case):
    def setUp(self):
        super().setUp()
        self.site.board()
        self.site.state.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", "size=90m", "jetwatt-test", self.site.state]
        if subprocess.run(mount, capture_output=True).returncode != 0:
            self.skipTest("needs the right to mount a small disk")
        self.addCleanup(subprocess.run, ["umount", "-l", self.site.state])

    def sql(self, statement):
        with contextlib.closing(sqlite3.connect(self.site.state / "recorder.db")) as database, database:
            return database.execute(statement).fetchone()

    def commits(self, daemon):
        """Whether a commit succeeds. `events` asks the daemon for one."""
        self.site.run("events")
        return daemon.scrape().get("recorder_up") == 1

    def test_it_deletes_nothing_and_the_recorder_goes_on_when_there_is_room(self):
        with self.site.daemon() as daemon:
            eventually(lambda: self.commits(daemon) and self.site.run("show", "--since", "1m").returncode == 0)
            self.site.json(*BRIEF_SOAK)
        old_rows = "FROM tier1 WHERE start_seconds = -1"
        self.sql("WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 2000) "
                 "INSERT INTO tier1 SELECT (1 << 38) + i, -1, zeroblob(1000) FROM n")
        filler = self.site.write("state/filler", bytes(shutil.disk_usage(self.site.state).free - 30_000_000))
        with self.site.daemon() as daemon:
            eventually(lambda: not self.commits(daemon), what="the recorder stops")
            self.assertGreater(daemon.scrape().get("recorder_lost_seconds_total"), 0)
            self.site.json(*BRIEF_SOAK)
            filler.unlink()
            eventually(lambda: self.commits(daemon), what="the recorder goes on")
        self.assertEqual(self.sql("SELECT count(*) " + old_rows), (2000,))
        self.assertEqual([run["id"] for run in self.site.json("runs")["runs"]], [2, 1])


if __name__ == "__main__":
    unittest.main()
