"""`curve` on the simulated board, and `curve --modes` on a board tree with stand-ins for JetPack's two programs."""
import json
import os
import pwd
import shutil
import signal
import subprocess
import unittest

from harness import BIN, Case, alive, eventually, fetch, put

SWEEP = ("curve", "--modes", "--device", "cpu", "--size", "128", "--duration")
GPU = "sys/class/devfreq/17000000.gpu"

PREAMBLE = f"""#!/bin/sh
cd "$JETWATT_ROOT"
echo "${{0##*/}} $*" >> calls
gpu={GPU}
emc=./mrq_rate_locked
cpus=$(echo sys/devices/system/cpu/cpu?/cpufreq)
for stat in /proc/[0-9]*/stat; do
  read -r _ name _ parent _ 2>/dev/null < "$stat" || continue
  case $parent$name in "$PPID(jetwatt-work"*) echo "with a worker alive" >> calls;; esac
done
"""
NVPMODEL = PREAMBLE + """
read -r answer && echo "answered $answer" >> calls
[ "$(cat $emc)" = 1 ] && echo "while pinned" >> calls
[ -e "refuse-$2" ] && exit 234
echo "pmode:000$2" > var/lib/nvpmodel/status
[ -e "ignore-$2" ] && exit 0
case $2 in 0) set 612000000 1497600;; 1) set 918000000 1344000;; 2) set 1020000000 1728000;; *) exit 234;; esac
echo 306000000 > $gpu/min_freq
echo $1 > $gpu/max_freq
for cpu in $cpus; do echo 729600 > $cpu/scaling_min_freq; echo $2 > $cpu/scaling_max_freq; done
"""
JETSON_CLOCKS = PREAMBLE + """
case $1 in
  --store) [ ! -e "$2" ] && grep . $emc $gpu/m??_freq $(printf '%s/scaling_m??_freq ' $cpus) > "$2";;
  --restore) while IFS=: read -r path value; do echo "$value" > "$path"; done < "$2";;
  *) cat $gpu/max_freq > $gpu/min_freq
     echo 1 > $emc
     for cpu in $cpus; do cat $cpu/scaling_max_freq > $cpu/scaling_min_freq; done;;
esac
"""


class Budgets(Case):
    def test_holds_each_budget_and_marks_those_out_of_reach(self):
        with self.site.sim():
            run = self.site.json("curve", "--size", "4096", "--from", "15 W", "--to", "60W", "--points", 2,
                                 "--duration", "2s")
        points = {point["phase"]: point for point in run["curve"]}
        self.assertEqual(set(points), {"idle", "full load", "hold 15.0 W", "hold 60.0 W"})
        self.assertNear(points["hold 15.0 W"]["watts"], 15, 0.1)
        self.assertEqual(points["hold 60.0 W"]["out_of_reach"], "above")
        self.assertTrue(points["full load"]["best"])

    def test_refuses_options_that_disagree(self):
        self.assertRefused(["curve", "--from", "20W", "--to", "10W"], "below --to")
        self.assertRefused(["curve", "--points", "0"], "--points")
        self.assertRefused(["curve", "--clocks", "pinned"], "needs --modes")
        self.assertRefused(["curve", "--modes", "--to", "10W"], "does not go with")
        self.assertRefused(["curve", "--modes", "--clocks", "fast"], "pinned or dynamic")


class ModeCase(Case):
    def setUp(self):
        super().setUp()
        self.site.board()
        self.root = self.site.root
        self.saved = self.root / "var/lib/jetwatt-modes"
        for path, script in ("usr/sbin/nvpmodel", NVPMODEL), ("usr/bin/jetson_clocks", JETSON_CLOCKS):
            (self.root / path).parent.mkdir(parents=True)
            (self.root / path).write_text(script)
            (self.root / path).chmod(0o755)
        (self.root / "mrq_rate_locked").write_text("0\n")
        self.stand_in("usr/sbin/nvpmodel", "-m", "1")

    def stand_in(self, path, *args):
        subprocess.run([self.root / path, *args], env=self.site.env, stdin=subprocess.DEVNULL, check=True)
        (self.root / "calls").write_text("")
        self.before = self.settings()

    def settings(self):
        patterns = ("var/lib/nvpmodel/status", "mrq_rate_locked", f"{GPU}/m??_freq",
                    "sys/devices/system/cpu/cpu?/cpufreq/scaling_m??_freq")
        return {path: path.read_text() for pattern in patterns for path in self.root.glob(pattern)}

    def calls(self):
        return (self.root / "calls").read_text().replace(f" {self.saved}/clocks", "").splitlines()

    def warns(self):
        return "mode_not_restored" in [warning["kind"] for warning in self.site.json("status")["warnings"]]

    def assertRestored(self):
        self.assertEqual(self.settings(), self.before)
        self.assertNotIn("with a worker alive", self.calls())
        self.assertNotIn("while pinned", self.calls())
        self.assertFalse(self.warns())


class Modes(ModeCase):
    def crash(self):
        with self.site.start(*SWEEP, "60s", "--clocks", "pinned") as sweep:
            eventually(lambda: "phase 1 of 4" in sweep.log())
            self.assertFalse(self.warns())
            self.assertRefused(["curve", "--restore"], "a run is active", status=4)
        self.assertNotEqual(self.settings(), self.before)
        self.assertTrue(self.warns())

    def test_sweeps_the_modes_that_need_no_reboot(self):
        with self.site.daemon():
            run = self.site.json(*SWEEP, "0.3s", "--clocks", "pinned", stdin="YES\n" * 9)
        self.assertEqual([(p["conditions"]["power_mode"], p["conditions"]["clocks_pinned"], p["budget"]["watts"])
                          for p in run["phases"][:2]], [("15W", True, 15), ("25W", True, 25)])
        self.assertIn("needs a reboot", run["phases"][3]["skipped"])
        self.assertEqual(len(run["curve"]), 3)
        unpin = [f"jetson_clocks {action} {self.saved}/unpin" for action in ("--store", "--restore")]
        self.assertEqual(self.calls(), [
            "jetson_clocks --store", "nvpmodel -m 0", "jetson_clocks ", *unpin, "nvpmodel -m 1", "jetson_clocks ",
            *unpin, "nvpmodel -m 2", "jetson_clocks ", *unpin, "nvpmodel -m 1", "jetson_clocks --restore"])
        self.assertRestored()
        self.assertEqual(self.site.json("show", "last"), run)

    def test_a_mode_that_does_not_take_effect_is_not_measured(self):
        self.stand_in("usr/bin/jetson_clocks")
        (self.root / "ignore-0").touch()
        (self.root / "refuse-2").touch()
        run = self.site.json(*SWEEP, "0.3s", "--clocks", "dynamic", status=1)
        self.assertIn("but mode 15W declares", run["phases"][0]["skipped"])
        self.assertIn("status 234", run["phases"][2]["skipped"])
        self.assertEqual([point["phase"] for point in run["curve"]], ["mode 1 25W"])
        self.assertIs(run["phases"][1]["conditions"]["clocks_pinned"], False)
        self.assertRestored()

    def test_a_mask_that_gates_as_many_tpcs_needs_no_reboot(self):
        modes = self.root / "etc/nvpmodel.conf"
        modes.write_text(modes.read_text().replace("TPC_PG_MASK 240", "TPC_PG_MASK 15", 1))
        run = self.site.json(*SWEEP, "0.3s")
        self.assertIn("mode 0 15W", [point["phase"] for point in run["curve"]])

    def test_a_signal_restores(self):
        stops = signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU
        for number in signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE, signal.SIGABRT, signal.SIGRTMAX, *stops:
            with self.site.start(*SWEEP, "60s", "--json") as sweep:
                eventually(lambda: self.settings() != self.before)
                sweep.send_signal(number)
                self.assertEnds(sweep, 5, "aborted", "suspended" if number in stops else "signal")
            self.assertRestored()

    def test_an_error_restores(self):
        self.site.write("control.sock.run", "in the way")
        self.assertRefused([*SWEEP, "60s"], "another file has that name", status=1)
        self.assertIn("nvpmodel -m 0", self.calls())
        self.assertRestored()

    def test_a_sweep_that_cannot_be_asked_is_not_taken_for_a_crashed_one(self):
        with self.site.start(*SWEEP, "60s") as sweep:
            eventually(lambda: "phase 1 of 4" in sweep.log())
            (self.site.folder / "control.sock.run").unlink()
            self.assertFalse(self.warns())

    def test_floors_that_are_not_back_fail_the_run(self):
        put(self.root / GPU / "min_freq", 510000000)
        script = self.root / "usr/bin/jetson_clocks"
        script.write_text(JETSON_CLOCKS.replace("--restore)", "--restore) exit;"))
        with self.site.start(*SWEEP, "60s", "--json") as sweep:
            eventually(lambda: "phase 1 of 4" in sweep.log())
            sweep.terminate()
            self.assertEnds(sweep, 1, "fail", "min_freq is 306000000, not 510000000")

    def test_a_restore_that_fails_fails_the_run_and_is_left_to_the_next_sweep(self):
        with self.site.start(*SWEEP, "60s", "--json") as sweep:
            eventually(lambda: "phase 1 of 4" in sweep.log())
            (self.root / "ignore-1").touch()
            sweep.terminate()
            self.assertEnds(sweep, 1, "fail", "mode 1 is not back in force")
        self.assertTrue(self.warns())
        (self.root / "ignore-1").unlink()
        with self.site.start(*SWEEP, "60s", "--json") as sweep:
            eventually(lambda: "phase 1 of 4" in sweep.log())
            put(self.site.zone("gpu"), 104000)
            self.assertEnds(sweep, 1, "fail", "gpu")
        self.assertRestored()

    def test_restore_undoes_a_crash_from_trusted_state_only(self):
        self.crash()
        calls = self.calls()
        for path in self.saved, self.saved / "mode", self.saved / "clocks":
            mode = path.stat().st_mode
            path.chmod(mode | 0o020)
            self.assertRefused(["curve", "--restore"], "not trusted", status=1)
            path.chmod(mode)
        self.assertEqual(self.calls(), calls)
        self.assertEqual(self.site.json("curve", "--restore"), {"restored": True})
        self.assertRestored()
        self.assertEqual(self.site.json("curve", "--restore"), {"restored": False})

    def test_after_a_reboot_only_the_mode_is_restored(self):
        self.crash()
        before = self.before
        put(self.root / "proc/sys/kernel/random/boot_id", "another-boot")
        (self.root / "mrq_rate_locked").write_text("0\n")
        self.stand_in("usr/sbin/nvpmodel", "-m", "0")
        self.site.json("curve", "--restore")
        self.assertEqual((self.calls(), self.settings()), (["nvpmodel -m 1"], before))

    def test_runs_no_program_from_outside_the_root(self):
        outside = shutil.move(self.root / "usr/sbin/nvpmodel", self.site.folder)
        self.site.env["PATH"] = f"{self.site.folder}:{os.environ['PATH']}"
        self.assertRefused([*SWEEP, "1s"], "not under the root", status=1)
        (self.root / "usr/sbin/nvpmodel").symlink_to(outside)
        self.assertRefused([*SWEEP, "1s"], "not under the root", status=1)
        self.assertEqual(self.calls(), [])

    @unittest.skipUnless(os.geteuid() == 0, "only root can become a user who does not own the board tree")
    def test_needs_root(self):
        self.site.folder.chmod(0o755)
        done = subprocess.run([shutil.copy(BIN / "jetwatt", self.site.folder), *SWEEP, "1s"], env=self.site.env,
                              user=65534, capture_output=True, text=True)
        self.assertEqual((done.returncode, self.calls()), (1, []))
        self.assertIn("with sudo", done.stderr)


class MemoryClock(ModeCase):
    """As the real script, these stand-ins store the lock but neither the rate nor the halt, and locking takes the
    rate of the moment."""
    LOCK = "sys/kernel/debug/bpmp/debug/clk/emc/mrq_rate_locked"
    RATE = "sys/kernel/debug/bpmp/debug/clk/emc/rate"
    HALT = "sys/kernel/debug/bpmp/debug/bwmgr/bwmgr_halt"
    FLOOR = "sys/class/devfreq/bwmgr/min_freq"
    IDLE, TOP = "204000000", "3199000000"

    def use(self, free, pinned):
        self.free, self.pinned = free, pinned
        for path, value in free.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            put(self.root / path, value)
        pin = "; ".join(f"echo {value} > {path}" for path, value in pinned.items())
        script = JETSON_CLOCKS.replace("echo 1 > $emc", f"echo 1 > $emc; {pin}")
        if self.LOCK in free:
            script = script.replace("emc=./mrq_rate_locked", f"emc={self.LOCK}").replace(
                "--restore)", f"--restore) echo {self.IDLE} > {self.RATE};")
        (self.root / "usr/bin/jetson_clocks").write_text(script)

    def memory(self):
        return {path: (self.root / path).read_text().strip() for path in self.free}

    def assertSweepKeeps(self, clocks, in_each_mode):
        before = self.memory()
        done = self.site.run("curve", "--modes", "--clocks", clocks, "--settle", "0.1s", "--no-warm-up",
                             "--counters", "off", "--", "sh", "-c",
                             f"cd {self.root}; echo $(cat {' '.join(self.free)}); sleep 0.3")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertEqual(done.stdout.splitlines()[:3], 3 * [" ".join(in_each_mode.values())])
        self.assertEqual(self.memory(), before)

    def use_jetpack_6(self):
        self.use({self.LOCK: "0", self.HALT: "0", self.RATE: self.IDLE},
                 {self.LOCK: "1", self.HALT: "1", self.RATE: self.TOP})

    def test_a_pinned_board_is_free_in_dynamic_rows_and_gets_its_rate_back(self):
        self.use_jetpack_6()
        self.stand_in("usr/bin/jetson_clocks")
        self.assertSweepKeeps("dynamic", self.free)

    def test_a_dynamic_board_is_free_again_after_pinned_rows(self):
        self.use_jetpack_6()
        self.assertSweepKeeps("pinned", self.pinned)

    def test_the_floor_of_jetpack_7(self):
        self.use({self.FLOOR: self.IDLE}, {self.FLOOR: self.TOP})
        put((self.root / self.FLOOR).with_name("available_frequencies"), f"{self.IDLE} {self.TOP}")
        self.stand_in("usr/bin/jetson_clocks")
        self.assertSweepKeeps("dynamic", self.free)

    def test_a_halt_that_cannot_be_put_back_fails_the_run(self):
        self.use_jetpack_6()
        with self.site.start(*SWEEP, "60s", "--json", "--clocks", "pinned") as sweep:
            eventually(lambda: "phase 1 of 4" in sweep.log())
            (self.root / self.HALT).unlink()
            sweep.terminate()
            self.assertEnds(sweep, 1, "fail", "bwmgr_halt")
        self.assertTrue(self.warns())

    def test_on_the_simulated_board(self):
        self.free = dict.fromkeys((self.LOCK, self.HALT, self.RATE, "sys/kernel/nvpmodel_clk_cap/emc"))
        with self.site.sim():
            self.root = self.site.root
            subprocess.run([self.root / "usr/bin/jetson_clocks"], env=self.site.env, check=True)
            before = self.memory()
            with self.site.start("curve", "--modes", "--clocks", "dynamic", "--json") as sweep:
                eventually(lambda: "phase 1 of" in sweep.log())
                self.assertEqual([self.memory()[flag] for flag in (self.LOCK, self.HALT)], ["0", "0"])
                sweep.terminate()
                self.assertEnds(sweep, 5, "aborted", "signal")
            self.assertEqual(self.memory(), before)


class CommandInEachMode(ModeCase):
    SWEEP = ("curve", "--modes", "--settle", "0.1s")
    MODE = 'mode=$(cut -c10 "$JETWATT_ROOT/var/lib/nvpmodel/status"); '

    def sweep(self, script, *options, status=0):
        done = self.site.run(*self.SWEEP, "--json", *options, "--", "sh", "-c", self.MODE + script)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertRestored()
        run = json.loads(done.stdout)
        said = [line[5:] for line in done.stderr.splitlines() if line.startswith("said ")]
        return run, {point["phase"]: point for point in run["curve"]}, said

    def test_names_the_fastest_mode_and_the_one_with_the_least_energy(self):
        current = self.site.hwmon("ina3221") / "curr1_input"
        for part in "curr2_input", "curr3_input":
            put(current.parent / part, 80)
        # Mode 0 is slow at a tenth of the current, which the warm-up sets. Only that first run pays for a cache.
        run, points, said = self.sweep(f"""echo said $mode; cd {self.site.folder}
            case $mode in 0) set 0300 8;; 1) set 3000 8;; 2) set 3000 6;; esac
            echo $1 1<> {current}; if [ -e cache ]; then sleep $2; else sleep 3; touch cache; fi""")
        self.assertEqual((run["kind"], run["verdict"], said), ("curve", "pass", ["0", "0", "1", "2"]))
        self.assertEqual([p["exit_status"] for p in run["phases"]], [0, 0, 0, None])
        self.assertIn("needs a reboot", run["phases"][3]["skipped"])
        self.assertEqual({name: (p["best"], p["fastest"]) for name, p in points.items()}, {
            "mode 0 15W": (True, False), "mode 1 25W": (False, False), "mode 2 MAXN_SUPER": (False, True)})
        slow = points["mode 0 15W"]
        self.assertTrue(8 <= slow["seconds"] < 11, slow)
        self.assertNear(slow["joules"], slow["watts"] * slow["seconds"], 0.02)
        for before, after in zip(run["phases"][:2], run["phases"][1:]):
            self.assertLess(before["start_seconds"] + before["seconds"], after["start_seconds"])
        self.assertEqual(self.site.json("show", "last"), run)
        self.site.run("report", "last", "-o", self.site.folder / "report.html")
        for page in self.site.run("show", "last").stdout, (self.site.folder / "report.html").read_text():
            self.assertRegex(page, r"(?s)Best for speed\W.{0,20}mode 2 MAXN_SUPER.*Best for energy\W.{0,20}mode 0 15W")

    def test_a_declared_count_gives_the_energy_of_each_item(self):
        put(self.root / "sys/devices/platform/bus@0/17000000.gpu/load", 0)
        run, points, _ = self.sweep("[ $mode = 0 ] && exit 1; sleep 0.5", "--count", "frame=200", "--settle", "2s",
                                    status=1)
        self.assertEqual((run["phases"][0]["counts"], points["mode 0 15W"]["joules_each"]), ({}, None))
        point = points["mode 1 25W"]
        self.assertEqual(point["item"], "frame")
        self.assertNear(point["joules_each"], point["joules"] / 200, 0.02)
        self.assertNear(point["items_per_second"], 200 / point["seconds"])
        self.assertNear(run["phases"][1]["counts"]["frame"]["idle_watts"], point["watts"])

    def test_counted_items_outrank_the_time_of_the_whole_command(self):
        if os.geteuid() == 0:  # Another user must be able to send them.
            self.site.folder.chmod(0o755)
            self.site.env |= {"SUDO_UID": "65534", "SUDO_GID": "65534"}
        jetwatt = shutil.copy(BIN / "jetwatt", self.site.folder)
        run, points, _ = self.sweep(f"""{jetwatt} count dropped; case $mode in 1) set 9000 0.8;; *) set 10 0.6;; esac
            {jetwatt} count token $1; sleep $2""")
        self.assertEqual([phase["counts"]["token"]["count"] for phase in run["phases"][:3]], [10, 9000, 10])
        self.assertEqual([points["mode 1 25W"][key] for key in ("item", "best", "fastest")], ["token", True, True])
        self.assertRegex(self.site.run("show", "last").stdout, r"Best for energy: mode 1 25W, with .* token/s")

    def test_a_mode_in_which_it_fails_is_never_the_best_and_the_live_page_hides_it(self):
        with self.site.daemon() as daemon:
            run, points, _ = self.sweep("[ $mode = 1 ] && exit 7; sleep 0.3 # secret", "--no-warm-up", status=1)
            page = fetch(daemon.port, f"/runs/{run['id']}").decode()
        self.assertEqual(run["reasons"], ["mode 1 25W: the command failed with exit status 7"])
        self.assertEqual([points["mode 1 25W"][key] for key in ("failed", "best", "fastest")], [True, False, False])
        self.assertIn("failed, with exit status 7", page)
        self.assertNotIn("secret", page)

    def test_what_it_leaves_running_does_not_reach_the_next_mode(self):
        _, _, said = self.sweep(f"""cd {self.site.folder}; [ -e pid ] && kill -0 $(cat pid) && echo said alive
            setsid sleep 60 & echo $! > pid; echo said $mode""", "--no-warm-up")
        self.assertEqual(said, ["0", "1", "2"])

    def test_stop_a_signal_and_the_guard_end_all_its_processes(self):
        pid = self.site.folder / "pid"
        for end, outcome in ((lambda _: self.site.json("stop"), (5, "aborted", "jetwatt stop")),
                             (lambda sweep: sweep.send_signal(signal.SIGUSR1), (5, "aborted", "signal")),
                             (lambda _: put(self.site.zone("gpu"), 104000), (1, "fail", "gpu"))):
            pid.write_text("")
            with self.site.start(*self.SWEEP, "--no-warm-up", "--json", "--", "sh", "-c",
                                 f"(setsid sleep 60 & echo $! > {pid}); sleep 60") as sweep:
                orphan = int(eventually(pid.read_text))
                self.assertRefused(["exec", "--", "true"], status=4)
                end(sweep)
                self.assertEqual(self.assertEnds(sweep, *outcome)["curve"], [])
            self.assertFalse(alive(orphan))
            self.assertRestored()

    def test_a_missing_program_ends_the_sweep(self):
        self.site.env["SUDO_UID"] = "0"
        done = self.site.run(*self.SWEEP, "--json", "--", "no-such-model")
        self.assertEqual(done.returncode, 127)
        self.assertRegex(json.loads(done.stdout)["reasons"][0], "^the command could not be started: No such file.*PATH")
        self.assertRestored()

    def test_refuses_what_does_not_suit_a_command(self):
        self.assertRefused(["curve", "--", "true"], "needs --modes")
        self.assertRefused(["curve", "--modes", "--settle", "1s"], "needs a command")
        self.assertRefused(["curve", "--modes", "--count", "frame=1"], "needs a command")
        for option in ("--size", "128"), ("--duration", "1s"), ("--device", "cpu"):
            self.assertRefused(["curve", "--modes", *option, "--", "true"], option[0], "jetwatt's own load")
        self.assertEqual(self.calls(), [])

    @unittest.skipUnless(os.geteuid() == 0, "only root can become another user")
    def test_it_runs_as_the_user_who_called_sudo(self):
        user = pwd.getpwnam("nobody")
        self.site.folder.chmod(0o755)
        self.site.env |= {"SUDO_UID": str(user.pw_uid), "SUDO_GID": str(user.pw_gid)}
        _, _, said = self.sweep(
            "echo said $(grep -E '^([UG]id|Groups|CapPrm):' /proc/self/status) $HOME $USER $LOGNAME")
        groups = " ".join(map(str, sorted(os.getgrouplist("nobody", user.pw_gid))))
        self.assertEqual(said, 4 * [f"Uid: {4 * f'{user.pw_uid} '}Gid: {4 * f'{user.pw_gid} '}Groups: {groups} "
                                    f"CapPrm: {16 * '0'} {user.pw_dir} nobody nobody"])
        self.assertEqual(self.sweep("echo said $(id -u)", "--as-root", "--no-warm-up")[2], 3 * ["0"])

    @unittest.skipUnless(os.geteuid() == 0, "only root can become another user")
    def test_it_does_not_run_unless_it_can_be_that_user(self):
        ran = self.site.folder / "ran"
        for uid, gid in ("nobody", "65534"), ("65534", ""), ("4294967295", "65534"), ("4000000123", "65534"):
            self.site.env |= {"SUDO_UID": uid, "SUDO_GID": gid}
            self.assertRefused([*self.SWEEP, "--", "touch", ran], "who called sudo", status=1)
        self.assertEqual(self.calls(), [])
        done = subprocess.run(["setpriv", "--bounding-set", "-setuid",
                               BIN / "jetwatt", *self.SWEEP, "--", "touch", ran],
                              env=self.site.env | {"SUDO_UID": "65534"}, capture_output=True, text=True)
        self.assertIn("cannot become user nobody", done.stderr)
        self.assertEqual((done.returncode, ran.exists()), (126, False))
        self.assertRestored()


if __name__ == "__main__":
    unittest.main()
