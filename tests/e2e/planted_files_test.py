"""Links and FIFOs that a member of the group puts where jetwatt, as root, expects its own files."""
import json
import os
import shutil
import socket
import stat
import unittest

from harness import CPU_SOAK, Case, eventually

BRIEF_SOAK = (*CPU_SOAK, "--duration", "0.2s")
PLANTS = {"link": os.symlink, "hard link": os.link, "FIFO": lambda _, path: os.mkfifo(path)}
SIDE_FILES = [f"{name}.db{suffix}" for name in ("history", "recorder") for suffix in ("-wal", "-shm", "-journal")]


class PlantedFiles(Case):
    def setUp(self):
        super().setUp()
        self.site.board()
        self.site.configure("scheduled: {settle: 0s, window: 0.5s, max_temperature: 90C, max_gpu_load: 100%, "
                            "after: {command: ['true']}}")
        self.target = self.site.write("target", "held 1 1\n")
        self.target.chmod(0o604)

    def target_state(self):
        status = self.target.stat()
        return self.target.read_text(), status.st_mode, status.st_uid, status.st_gid, status.st_mtime_ns

    def soak_unless_skipped(self):
        """Any file named after-owed has the daemon run the `after` command first, and no run starts meanwhile."""
        run = json.loads(self.site.run(*BRIEF_SOAK, "--json").stdout)
        self.assertIn(run["verdict"], ("pass", "skipped"))
        return run["verdict"] == "pass" and run

    def test_none_is_read_or_written_and_none_stops_a_run(self):
        before = self.target_state()
        for kind, plant in PLANTS.items():
            for names in ["history.db", "recorder.db"], SIDE_FILES, ["state.lock", "after-owed", "event-costs.json"]:
                with self.subTest(kind=kind, names=names):
                    state = self.site.folder / f"{kind} {names[0]}"
                    state.mkdir()
                    state.chmod(0o2770)
                    self.site.env["JETWATT_STATE_DIR"] = str(state)
                    for name in names:
                        plant(self.target, state / name)
                    with self.site.daemon():
                        run = eventually(self.soak_unless_skipped)
                        self.site.run("events")
                    self.assertIn("not a plain file", run["history_error"])
                    self.assertEqual(self.target_state(), before)

    def test_the_list_of_restarts_is_refused(self):
        self.site.state.mkdir()
        self.site.state.chmod(0o2770)
        for plant in PLANTS.values():
            plant(self.target, self.site.state / "restarts")
            self.assertRefused(["acknowledge"], "restarts", "not a plain file", status=1)
            self.assertEqual(self.target.read_text(), "held 1 1\n")
            (self.site.state / "restarts").unlink()

    def test_a_link_to_another_socket_is_not_followed(self):
        other = self.site.folder / "other.sock"
        with socket.socket(socket.AF_UNIX) as server:
            server.bind(str(other))
            server.listen()
            server.setblocking(False)
            other.chmod(0o600)
            os.symlink(other, self.site.env["JETWATT_SOCKET"])
            self.assertFalse(self.site.json("stop")["stopped"])
            with self.site.daemon() as daemon:
                self.assertIn("another file has that name", daemon.log())
            self.assertRaises(BlockingIOError, server.accept)
        self.assertEqual(stat.S_IMODE(other.stat().st_mode), 0o600)

    def test_a_backup_by_hard_links_changes_nothing(self):
        for mode in 0o755, 0o2770:
            state = self.site.folder / f"state {mode:o}"
            state.mkdir()
            state.chmod(mode)
            self.site.env["JETWATT_STATE_DIR"] = str(state)
            self.site.json(*BRIEF_SOAK)
            shutil.copytree(state, f"{state} backup", copy_function=os.link)
            run = self.site.json(*BRIEF_SOAK)
            self.assertEqual((run["id"], run["history_error"]), (2, None))

    def test_the_folder_itself_may_be_a_link(self):
        (self.site.folder / "elsewhere").mkdir()
        self.site.state.symlink_to("elsewhere")
        self.site.env["JETWATT_SOCKET"] = str(self.site.state / "control.sock")
        with self.site.daemon():
            self.assertEqual(self.site.json(*BRIEF_SOAK, "--scheduled")["id"], 1)
        self.assertTrue((self.site.folder / "elsewhere/history.db").exists())


if __name__ == "__main__":
    unittest.main()
