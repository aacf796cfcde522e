"""Signing off: the jobs of docs/guides/ci-gate.md, checks on the command line, and a plan with the user's command."""
import os
import re
import shutil
import signal
import subprocess
import sys
import unittest
from xml.etree import ElementTree

from harness import BIN, SOURCE, Case, alive, eventually, fetch, put

GUIDE = (SOURCE / "docs/guides/ci-gate.md").read_text()
# It sends all its counts and times at its end, so that a busy machine changes its time alone.
INFER = f"""#!{sys.executable} -S
import os, socket, time
time.sleep(float(os.environ["SECONDS_OF_WORK"]))
socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"frame:3000|c\\ninfer:20|ms", os.environ["JETWATT_STATSD"])
"""


def commands_of(job):
    """The shell commands in a job's YAML, with folded lines joined."""
    return [" ".join(found.split()) for found in re.findall(r"jetwatt exec[^#]*?-- \S+", job)]


class Requirements(Case):
    def setUp(self):
        super().setUp()
        self.site.board()
        self.mark = self.site.folder / "mark"

    def shell(self, script, seconds):
        path = f"{BIN}:{os.environ['PATH']}"
        return subprocess.run(["sh", "-ec", script], cwd=self.site.folder, capture_output=True, text=True,
                              env=self.site.env | {"PATH": path, "SECONDS_OF_WORK": str(seconds)})

    def test_the_jobs_of_the_guide_judge_on_a_fresh_runner(self):
        self.site.write("infer", INFER).chmod(0o755)
        put(self.site.hwmon("ina3221") / "curr1_input", 2900)
        put(self.site.hwmon("ina3221") / "curr2_input", 1000)
        self.assertEqual(self.shell(re.search(r"```sh\n(.*?)```", GUIDE, re.S)[1], 3).returncode, 0)
        jobs = [commands_of(job) for job in re.findall(r"```yaml\n(.*?)```", GUIDE, re.S)]
        self.assertEqual(len(jobs), 2)
        self.assertEqual(jobs[0], jobs[1])
        gate, = jobs[0]
        for seconds, status in (0.5, 0), (7, 1):
            shutil.rmtree(self.site.state)
            done = self.shell(gate, seconds)
            self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        self.assertIn("Baseline: ci/good.jwrun", done.stdout)
        junit = ElementTree.parse(self.site.folder / "jetwatt.xml")
        cases = {case.get("name"): case for case in junit.iter("testcase")}
        self.assertIsNotNone(cases["time for each frame"].find("failure"))
        self.assertEqual(cases["max_mean_power"].find(".//property[@name='limit']").get("value"), "15")

    def test_what_could_never_be_judged_does_not_start(self):
        self.site.run("exec", "--", "false")
        empty, junit = self.site.write("empty.jwrun", ""), self.site.folder / "junit.xml"
        for words, cause in ((("exec", "--baseline", "last"), "its command failed"),
                             (("exec", "--baseline", ""), "give a run file"),
                             (("exec", "--baseline", empty), "empty.jwrun"),
                             (("exec", "--baseline", "99"), "99"),
                             (("exec", "--baseline", "last", "--trace"), "--trace"),
                             (("exec", "--check", "max_power"), "its limit"),
                             (("exec", "--check", "max_sag=5%"), "jetwatt's own load"),
                             (("soak", "--check", "min_safe_ambient=50C"), "--ambient"),
                             (("soak", "supply"), "slow steps"),
                             (("soak", "--detach"), "nohup"),
                             (("soak", "--device", "cpu"), "--device")):
            with self.subTest(words):
                self.assertRefused((*words, "--junit", junit, "--", "touch", self.mark), cause)
                self.assertIn(cause, ElementTree.parse(junit).find(".//error").text)
        self.assertFalse(self.mark.exists())
        self.assertRefused(("soak", "--check", "max_power=" + "1" * 300), "256 bytes")
        self.assertRefused(("soak", "--check", "max_p99.\x1b[2J=4ms"), '"?[2J" cannot name an item')
        self.assertRefused(("soak", "--check", "min_per_second.frame=30"), "after --")
        self.assertRefused(("soak", "enclosure", "--"), "give the command")

    def test_checks_and_a_baseline_reach_the_daemon(self):
        self.site.run("exec", "--", "sleep", "3")
        with self.site.daemon():
            for watts, command, status in ("30", "sleep 0.5", 0), ("15", "true", 1), ("30", "exit 7", 7):
                with self.site.start("exec", "--baseline", "1", "--check", f"max_mean_power={watts}", "W", "--json",
                                     "--", "sh", "-c", command) as gate:
                    run = self.assertEnds(gate, status, "fail" if status else "pass", "")
                self.assertEqual((run["baseline"]["id"], self.site.json("show", "last")), (1, run))

    def test_a_profile_that_is_cut_short_does_not_pass(self):
        self.assertEqual(self.site.json("profile", "--duration", "1s", "--check", "max_power=30W")["verdict"], "pass")
        with self.site.start("profile", "--duration", "5m", "--check", "max_power=30W", "--json") as profile:
            eventually(lambda: len(self.site.json("runs")["runs"]) == 2)
            profile.terminate()
            self.assertEnds(profile, 3, "inconclusive", "did not record all of its time")

    def soak(self, plan):
        """Its command writes its number to `mark`, and "ended" when it has cleaned up."""
        self.mark.unlink(missing_ok=True)
        script = f"trap 'sleep 1; echo ended > {self.mark}; exit' TERM; echo $$ > {self.mark}; sleep 600 & wait"
        return self.site.start("soak", self.site.write("box.yaml", plan), "--json", "--", "sh", "-c", script)

    def command_started(self):
        return int(eventually(lambda: self.mark.exists() and self.mark.read_text()))

    def test_a_plan_ends_its_command_cleanly_in_the_daemon_and_without(self):
        plan = "phases: [{type: idle, duration: 1s, settle: 0s}, {duration: 2s}]\nchecks: {max_power: 30W}"
        with self.soak(plan) as soak:
            self.assertEqual(self.assertEnds(soak, 0, "pass", "")["kind"], "soak")
        self.assertEqual(self.mark.read_text(), "ended\n")
        with self.site.daemon() as daemon, self.soak(plan) as soak:
            run = self.assertEnds(soak, 0, "pass", "")
            self.assertEqual(self.mark.read_text(), "ended\n")
            self.assertEqual(daemon.scrape().get("last_run_verdict", plan="box", verdict="pass"), 1)
            self.assertNotIn(b"trap", fetch(daemon.port, f"/runs/{run['id']}"))

    def test_heat_and_the_loss_of_the_daemon_end_the_command(self):
        with self.site.daemon() as daemon:
            with self.soak("phases: [{duration: 5m}]") as soak:
                command = self.command_started()
                put(self.site.zone("tj"), 101500)
                self.assertEnds(soak, 1, "fail", "zone tj reached 101.5")
                self.assertFalse(alive(command))
            put(self.site.zone("tj"), 60000)
            eventually(lambda: daemon.scrape().get("temperature_celsius", zone="tj") == 60)
            with self.soak("phases: [{duration: 5m}]") as soak:
                command = self.command_started()
                daemon.kill()
                self.assertEqual(soak.wait(60), 1)
                eventually(lambda: not alive(command))

    def test_a_command_that_ends_early_or_is_suspended_is_no_pass(self):
        for command, status in ("true", 3), ("false", 1), ("/no/such/program", 127):
            self.assertEqual(self.site.run("soak", "--duration", "5m", "--", command).returncode, status)
        with self.soak("phases: [{duration: 4s}]") as soak:
            os.kill(self.command_started(), signal.SIGSTOP)
            self.assertEnds(soak, 3, "inconclusive", "suspended")


if __name__ == "__main__":
    unittest.main()
