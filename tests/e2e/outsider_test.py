"""A user outside the group blocks nothing, with whichever of jetwatt's files they can open."""
import contextlib
import json
import os
import shutil
import subprocess
import sys
import unittest

from harness import BIN, CPU_SOAK, Case, eventually

BRIEF_SOAK = (*CPU_SOAK, "--duration", "0.2s")
OUTSIDER = {"user": 61002, "group": 61002, "extra_groups": [], "cwd": "/", "text": True}
HOLD = """import fcntl, sys
files = []
for path in sys.argv[1:]:
    try:
        files.append(open(path))
        fcntl.lockf(files[-1], fcntl.LOCK_SH)
    except OSError:
        pass
print(len(files), flush=True)
sys.stdin.read()
"""


@unittest.skipUnless(os.geteuid() == 0, "needs root, to act as another user")
class Outsider(Case):
    def setUp(self):
        super().setUp()
        self.site.board()
        self.site.folder.chmod(0o755)
        self.site.state.mkdir()
        os.chown(self.site.state, 61001, 61001)
        self.site.state.chmod(0o2775)
        self.site.env["JETWATT_SOCKET"] = str(self.site.state / "control.sock")
        self.assertWorks(run=1)

    def assertWorks(self, run):
        with self.site.daemon() as daemon:
            stored = self.site.json(*BRIEF_SOAK)
            eventually(lambda: self.site.run("show", "--since", "1m").returncode == 0)
            self.assertEqual((stored["id"], stored["history_error"]), (run, None))
            self.assertEqual(daemon.scrape().get("recorder_lost_seconds_total"), 0)
            self.assertNotIn("warning", daemon.log())

    @contextlib.contextmanager
    def locking(self, paths):
        """Yields how many of the files the outsider could open."""
        python = sys.executable if sys.executable.startswith("/usr/") else "/usr/bin/python3"
        with subprocess.Popen([python, "-c", HOLD, *paths], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              **OUTSIDER) as holder:
            yield int(holder.stdout.readline())

    def test_no_file_can_be_opened(self):
        with self.locking(self.site.state.iterdir()) as opened:
            self.assertEqual(opened, 0)

    def test_files_that_an_earlier_release_left_open_block_nothing_and_are_closed(self):
        locks = [self.site.write(f"state/{name}", "") for name in ("control.sock.lock", "history.lock")]
        databases = list(self.site.state.glob("*.db*"))
        for file in locks + databases:
            file.chmod(0o664)
        with self.locking([*locks, *self.site.state.glob("*-shm")]) as opened:
            self.assertEqual(opened, 4)
            self.assertWorks(run=2)
        self.assertEqual({file.stat().st_mode & 0o777 for file in databases}, {0o660})

    def as_outsider(self, *words, path=BIN / "jetwatt"):
        with open(path) as program:  # The build folder may be closed to the outsider.
            return subprocess.run([f"/proc/self/fd/{program.fileno()}", *words], pass_fds=[program.fileno()],
                                  env=self.site.env, capture_output=True, **OUTSIDER)

    def own_folder(self):
        own = self.site.folder / "own"
        own.mkdir()
        os.chown(own, OUTSIDER["user"], OUTSIDER["group"])
        return own

    def test_status_works(self):
        with self.site.daemon():
            done = self.as_outsider("status")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("24.4", done.stdout)

    def test_only_a_load_needs_the_workers_folder_to_be_open(self):
        closed = self.site.folder / "closed"
        closed.mkdir(0o700)
        path = shutil.copy(BIN / "jetwatt", closed)
        done = self.as_outsider("status", path=path)
        self.assertEqual(done.returncode, 0, done.stderr)
        own = self.own_folder()
        done = self.as_outsider(*BRIEF_SOAK, "--state-dir", own, "--socket", own / "control.sock", path=path)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn(f"{closed}/jetwatt-worker", done.stdout + done.stderr)

    def test_a_root_that_is_closed_to_them_is_not_called_missing(self):
        self.site.folder.chmod(0o700)
        done = self.as_outsider("status", "--config", "/dev/null")
        self.assertEqual(done.returncode, 2)
        self.assertIn(f"cannot read the root {self.site.root}: Permission denied", done.stderr)

    def test_a_history_that_they_can_see_but_not_read_passes_nothing(self):
        self.site.run("exec", "--", "true")
        self.site.state.chmod(0o755)
        done = self.as_outsider("exec", "--counters", "off", "--state-dir", self.site.state, "--", "true")
        self.assertEqual(done.returncode, 3, done.stderr)

    def test_exec_and_profile_work_with_and_without_a_state_folder_of_their_own(self):
        own = self.own_folder()
        with self.site.daemon():
            self.site.state.chmod(0o2770)  # As the package makes it.
            for state in own, self.site.state, self.site.folder / "cannot-be-made":
                for command, *words in ("exec", "--", "sleep", "0.5"), ("profile", "--duration", "1s"):
                    done = self.as_outsider(command, "--json", "--counters", "off", "--state-dir", state, *words)
                    self.assertEqual(done.returncode, 0, done.stderr)
                    run = json.loads(done.stdout)
                    self.assertNear(run["phases"][0]["module_power_watts"]["mean"], 24.4)
                    self.assertEqual(run["id"] is not None, state == own)


if __name__ == "__main__":
    unittest.main()
