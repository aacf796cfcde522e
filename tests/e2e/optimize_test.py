"""`optimize` and `--battery` on the simulated board. tests/sim/optimize_test.cpp judges the answers in virtual time."""
import json
import os
import pwd
import signal
import subprocess
import unittest

from harness import BIN, Case, alive, children, eventually, fetch
from killed_search import APP, QUICK, assert_put_back, kill_once, settings


class SimulatedCase(Case):
    OPTIONS = ()

    def setUp(self):
        super().setUp()
        board = self.site.sim(*self.OPTIONS)
        board.__enter__()
        self.addCleanup(board.__exit__, None, None, None)
        self.before = settings(self.site)

    def optimize(self, *args, statuses=(0, 3)):
        """A few short trials need not confirm their answer."""
        done = self.site.run("optimize", "--json", *args)
        self.assertIn(done.returncode, statuses, done.stderr)
        self.assertPutBack()
        self.stderr = done.stderr
        return json.loads(done.stdout)

    def assertPutBack(self):
        assert_put_back(self.site, self.before)


class Searches(SimulatedCase):
    def test_the_answer_becomes_a_mode_that_the_board_takes_and_a_report(self):
        starts, mode = self.site.folder / "starts", self.site.folder / "my mode.conf"
        with self.site.daemon() as daemon:
            run = self.optimize("--budget", "12W", "--trials", 4, "--duration", "1s", "--battery", "100", "Wh",
                                "--write-mode", mode, "--", "sh", "-c", f"echo >> {starts}; exec {APP} # a secret")
            page = fetch(daemon.port, f"/runs/{run['id']}").decode()
        best = run["optimum"]
        self.assertEqual((run["kind"], run["search"]["item"], starts.read_text()), ("optimize", "frame", "\n"))
        self.assertLessEqual(best["watts"], 12)
        self.assertIn(best["gpu_hertz"], [trial["gpu_hertz"] for trial in run["trials"]])
        self.assertNear(run["battery"]["hours"], 100 / best["watts"])
        self.assertRegex(self.stderr, r"simulated trial 1 of 4, CPU .* frame/s at .* W; about \d+ s left")
        self.assertIn(f"sudo nvpmodel -p -f '{mode}' --verbose", self.stderr)
        self.assertIn("sudo reboot", self.stderr)
        self.assertIn("SIMULATED board, so do not run", self.stderr)
        self.assertNotIn("a secret", page)
        self.assertIn("Rate against power, frame/s", page)
        self.assertIn("Simulated: ", self.site.run("show", "last").stdout)
        self.assertEqual(self.site.json("show", "last")["trials"], run["trials"])

        self.assertNotIn("JETWATT", (self.site.root / "etc/nvpmodel.conf").read_text())
        subprocess.run([self.site.root / "usr/sbin/nvpmodel", "-f", mode, "-m", "4"], check=True)
        cap = self.site.root / "sys/class/devfreq/17000000.gpu/max_freq"
        self.assertEqual(float(cap.read_text()), best["gpu_hertz"])

    def test_a_command_with_a_declared_count_runs_for_each_trial_as_the_caller_of_sudo(self):
        user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        self.site.env |= {"SUDO_UID": str(user.pw_uid), "SUDO_GID": str(user.pw_gid), "SUDO_USER": user.pw_name}
        run = self.optimize("--trials", 3, "--settle", "0.2s", "--count", "file=10", "--",
                            "sh", "-c", "echo run by $(id -u); sleep 0.5")
        self.assertEqual(self.stderr.count(f"run by {user.pw_uid}\n"), len(run["trials"]) + 1)
        self.assertEqual(run["search"]["item"], "file")
        self.assertTrue(run["trials"][0]["original"])

    def test_nothing_fits_and_no_mode_is_written(self):
        mode = self.site.folder / "mode.conf"
        run = self.optimize("--budget", "1W", "--trials", 3, *QUICK, "--size", 2048, "--write-mode", mode, statuses=[1])
        self.assertEqual((run["verdict"], run["optimum"]), ("fail", None))
        self.assertGreater(run["search"]["nearest"]["watts"], 1)
        self.assertFalse(mode.exists())

    def test_a_command_that_is_missing_or_fails_leaves_the_clocks_as_they_were(self):
        self.optimize("--budget", "12W", "--", "/no/such/program", statuses=[127])
        run = self.optimize("--budget", "12W", "--", "sh", "-c", "exit 9", statuses=[1])
        self.assertIn("exit status 9", run["reasons"][0])

    def test_bad_options_are_refused_before_anything_changes(self):
        for args, words in ((("--rate", "30"), "7.9T"), (("--rate", "0", "--", "true"), "30fps"),
                            (("--trials", "2"), "--trials"), (("--battery", "5000"), "100Wh"),
                            (("--item", "frame"), "need a command"), (("--size", "64", "--", "true"), "--size"),
                            (("--count", "a=1", "--item", "b", "--", "true"), "--item"),
                            (("--count", "a=1", "--count", "b=1", "--rate", "1", "--", "true"), "--item"),
                            (("--write-mode", self.site.folder / "none/mode.conf"), "--write-mode"),
                            (("--write-mode", self.site.root / "etc/nvpmodel.conf"), "installs nothing")):
            with self.subTest(args):
                self.assertRefused(("optimize", *args), words)
        self.assertPutBack()

    @unittest.skipUnless(os.geteuid() == 0, "needs root, to become another user")
    def test_another_user_is_told_to_use_sudo_before_the_command_starts(self):
        self.site.folder.chmod(0o755)
        with open(BIN / "jetwatt") as program:
            done = subprocess.run([f"/proc/self/fd/{program.fileno()}", "optimize", "--", "echo", "started"],
                                  env=self.site.env, user="nobody", pass_fds=[program.fileno()], capture_output=True)
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.assertIn(b"only root can change the clocks: run this with sudo", done.stderr)


class Endings(SimulatedCase):
    OPTIONS = ("--dynamic-clocks", "--mode", "0")

    def test_a_stop_or_a_signal_ends_the_program_and_gives_the_best_so_far(self):
        for number in None, signal.SIGHUP, signal.SIGTSTP:
            with self.site.start("optimize", "--json", "--budget", "14W", "--duration", "2s", "--settle", "0s", "--",
                                 APP) as search:
                eventually(lambda: "trial 1 of" in search.log(), what="a trial is made")
                started = children(search.pid)
                if number is None:
                    self.assertGreater(self.site.json("status")["run"]["seconds_left"], 0)
                    self.assertFalse([w for w in self.site.json("status")["warnings"] if "mode" in w["kind"]])
                    self.site.run("stop")
                else:
                    search.send_signal(number)
                run = self.assertEnds(search, 5, "aborted", "")
            self.assertLessEqual(run["optimum"]["watts"], 14)
            self.assertFalse([pid for pid in started if alive(pid)])
            self.assertPutBack()

    def test_the_daemon_puts_back_what_a_killed_search_left(self):
        with self.site.start("optimize", "--budget", "9W", "--", APP):
            eventually(lambda: settings(self.site) != self.before, what="the clocks change")
        with self.site.daemon() as daemon:
            self.assertIn("undid a search of the clocks", daemon.log())
        self.assertPutBack()


class Kills(SimulatedCase):
    def test_the_next_start_puts_pinned_clocks_back(self):
        self.assertTrue(any([kill_once(self.site, self.before, seed) for seed in range(5)]))


class Battery(Case):
    def test_the_hours_follow_from_the_power_and_are_not_stored(self):
        self.site.board()
        run = json.loads(self.site.run("exec", "--json", "--battery", "48.8Wh", "--", "sleep", "0.5").stdout)
        self.assertNear(run["battery"]["hours"], 2)
        self.assertIsNone(self.site.json("show", "last")["battery"])
        self.assertNear(self.site.json("show", "last", "--battery", "0.244kWh")["battery"]["hours"], 10)
        self.assertIn("an estimated 2.00 h", self.site.run("profile", "--duration", "1s", "--battery", "48.8Wh").stdout)
        self.assertRefused(("exec", "--battery", "5000mAh", "--", "true"), "volts times its Ah")


if __name__ == "__main__":
    unittest.main()
