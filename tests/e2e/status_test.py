"""`status`, into a pipe and on a terminal."""
import json
import os
import pty
import select
import signal
import struct
import subprocess
import time
import unittest
from fcntl import F_SETPIPE_SZ, fcntl, ioctl
from termios import TCOOFF, TCOON, TIOCSWINSZ, tcflow

from harness import BIN, Case, Site, put


class Status(Case):
    def setUp(self):
        super().setUp()
        self.site.board()

    def test_every_board_fits_80_columns_and_only_an_input_rail_has_a_remainder(self):
        for board, remainder in {"orin-nano-super": True, "agx-orin": False, "xavier-nx": True, "thor": False}.items():
            with self.subTest(board):
                (self.site.folder / board).mkdir()
                site = Site(self.site.folder / board)
                site.board(board)
                page = site.run("status").stdout
                self.assertLessEqual(max(map(len, page.splitlines())), 80, page)
                self.assertEqual("unmetered" in page, remainder, page)

    def test_a_warning_has_its_remedy_in_text_and_json(self):
        put(self.site.hwmon("ina3221") / "in1_input", 4700)
        self.assertIn("Warning: VDD_IN is at 4.70 V", self.site.run("status").stdout)
        answer = self.site.json("status")["answer"]
        self.assertIn("VDD_IN is at 4.70 V", answer[0])
        self.assertTrue(" ".join(self.site.run("status").stdout.split()).startswith(" ".join(answer)))
        remedies = {w["kind"]: w["remedy"] for w in self.site.json("status")["warnings"]}
        self.assertIn("supply", remedies["low_input_voltage"])

    def test_thors_input_shows_its_limits_and_warns_at_them(self):
        (self.site.folder / "thor").mkdir()
        site = Site(self.site.folder / "thor")
        site.board("thor")
        monitor = site.hwmon("ina238")
        for file, value in ("power1_max", 167936000), ("in1_min", 9000), ("in1_max", 29000):
            (monitor / file).write_text(f"{value}\n")
        self.assertEqual(site.json("status")["warnings"], [])
        self.assertRegex(site.run("status").stdout, r"power limit .* 52 % of 16")
        scrape = site.run("metrics").stdout
        self.assertIn('jetwatt_rail_power_limit_watts{rail="VIN"} 167.936', scrape)
        self.assertIn('jetwatt_rail_voltage_limit_volts{rail="VIN",limit="min"} 9', scrape)
        put(monitor / "power1_input", 165000000)
        for millivolts in 8900, 29000:
            put(monitor / "in1_input", millivolts)
            kinds = [w["kind"] for w in site.json("status")["warnings"]]
            self.assertEqual(kinds, ["at_power_limit", "at_voltage_limit"])

    def test_a_mode_that_is_not_in_force_is_one_warning_with_its_remedy(self):
        self.assertNotIn("nvpmodel", self.site.run("status").stdout)
        put(self.site.root / "var/lib/nvpmodel/status", "pmode:0001")
        put(self.site.root / "sys/devices/system/cpu/cpu0/cpufreq/scaling_available_frequencies",
            "729600 1344000 1728000")
        status = self.site.json("status")
        self.assertIs(status["board"]["power_mode_applied"], False)
        self.assertEqual([w["kind"] for w in status["warnings"]].count("mode_not_applied"), 1)
        page = " ".join(self.site.run("status").stdout.split())
        self.assertIn("the GPU is capped at 1020 MHz, but mode 25W declares 918 MHz", page)
        self.assertIn("the CPU is capped at 1728 MHz, but mode 25W declares 1344 MHz", page)
        self.assertIn("sudo nvpmodel -m 1", page)

    def test_only_a_simulated_board_says_so(self):
        self.assertNotIn("SIMULATED", self.site.run("status").stdout)
        del self.site.env["JETWATT_ROOT"]
        with self.site.sim():
            self.assertIn("SIMULATED", self.site.run("status").stdout)
            self.assertIs(self.site.json("status")["simulated"], True)

    def test_watch_prints_json_lines_until_its_reader_leaves(self):
        with self.site.start("status", "--watch", "--interval", "0.1s", "--json") as watch:
            for _ in range(2):
                self.assertNear(json.loads(watch.stdout.readline())["module_power_watts"], 24.4)
            watch.stdout.close()
            self.assertEqual((watch.wait(30), watch.log()), (0, ""))

    def test_watch_prints_plain_pages_into_a_pipe(self):
        with self.site.start("status", "--watch", "--interval", "0.1s") as watch:
            pages = "".join(watch.stdout.readline() for _ in range(70))
        self.assertGreater(pages.count("Power 24.4 W"), 1)
        self.assertNotIn("\x1b", pages)

    def test_a_short_terminal_still_shows_the_warnings_and_the_answer(self):
        put(self.site.hwmon("ina3221") / "in1_input", 4700)
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        ioctl(ours, TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        with subprocess.Popen(["sh", "-c", '"$0" status; echo PROMPT', BIN / "jetwatt"], stdout=theirs,
                              env=self.site.env | {"TERM": "xterm", "NO_COLOR": "1"}):
            lines = self.read_until(ours, b"PROMPT").decode().splitlines()
        self.assertGreater(len(lines), 24)
        self.assertIn(lines[0], lines[-24:])
        self.assertIn("Warning: VDD_IN is at 4.70 V", "".join(lines[-24:]))

    def watch_on_a_terminal(self):
        """The process once it has drawn, the window's side of its terminal, and its own side."""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        watch = subprocess.Popen([BIN / "jetwatt", "status", "--interval", "1h"], stdout=theirs,
                                 env=self.site.env | {"TERM": "xterm"})
        self.addCleanup(watch.wait)
        self.addCleanup(watch.kill)
        self.assertIn(b"\x1b[?1049h", self.read_until(ours, b"hottest"))
        return watch, ours, theirs

    def read_until(self, terminal, text):
        seen = b""
        while text not in seen:
            self.assertTrue(select.select([terminal], [], [], 30)[0], seen)
            seen += os.read(terminal, 65536)
        return seen

    def test_watch_follows_a_resize_and_restores_the_terminal(self):
        watch, ours, _ = self.watch_on_a_terminal()
        ioctl(ours, TIOCSWINSZ, struct.pack("4H", 8, 80, 0, 0))
        watch.send_signal(signal.SIGWINCH)
        self.assertEqual(self.read_until(ours, b"taller window").split(b"\x1b[H")[-1].count(b"\n"), 7)
        watch.send_signal(signal.SIGINT)
        self.assertIn(b"\x1b[?25h", self.read_until(ours, b"\x1b[?1049l"))
        self.assertEqual(watch.wait(30), 0)

    def test_watch_outlasts_resizes_while_the_terminal_is_slow(self):
        watch, ours, theirs = self.watch_on_a_terminal()
        tcflow(theirs, TCOOFF)
        for _ in range(10):  # The first starts a write that has to wait, and the others arrive during it.
            watch.send_signal(signal.SIGWINCH)
            time.sleep(0.05)
        ioctl(ours, TIOCSWINSZ, struct.pack("4H", 8, 80, 0, 0))
        watch.send_signal(signal.SIGWINCH)
        tcflow(theirs, TCOON)
        self.read_until(ours, b"taller window")
        watch.send_signal(signal.SIGINT)
        self.assertEqual(watch.wait(30), 0)

    def test_watch_ends_on_a_signal_while_its_reader_is_stalled(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            with self.subTest(number), self.site.start("status", "--interval", "0.1s", "--json") as watch:
                fcntl(watch.stdout, F_SETPIPE_SZ, 4096)
                self.assertTrue(select.select([watch.stdout], [], [], 30)[0])
                time.sleep(2)  # The pipe is full after a line or two.
                watch.send_signal(number)
                self.assertEqual((watch.wait(30), watch.log()), (0, ""))

    def test_a_bad_interval_is_refused(self):
        self.assertRefused(("status", "--interval", "0.01s"), "--interval", "0.1s")


if __name__ == "__main__":
    unittest.main()
