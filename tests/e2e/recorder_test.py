"""The daemon's flight recorder, `events`, and stretches of time. KILLS sets how many daemons are killed."""
import csv
import os
import random
import resource
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import CPU_SOAK, Case, Site, eventually, put

KILLS = int(os.environ.get("KILLS", 10))
LANES = 10
BOOT_ID = "proc/sys/kernel/random/boot_id"


class Recorder(Case):
    def setUp(self):
        super().setUp()
        self.site.board()

    def events(self, kind):
        return [event for event in self.site.json("events")["events"] if event["kind"] == kind]

    def recorded(self, seconds):
        eventually(lambda: self.site.run("export", "--since", "1h").stdout.count("\n") > seconds + 1)

    def test_a_brown_out_and_an_orderly_restart_are_told_apart(self):
        pmc = self.site.root / "sys/bus/platform/devices/c360000.pmc"
        pmc.mkdir(parents=True, exist_ok=True)
        put(pmc / "reset_reason", "SYS_RESET_N")
        volts = self.site.hwmon("ina3221") / "in1_input"
        with self.site.daemon():
            self.recorded(1)
            put(volts, 4480)
            eventually(lambda: self.events("under_voltage"))
        put(volts, 5000)
        for boot, unclean in ("second", 1), ("third", 0):
            put(self.site.root / BOOT_ID, boot)
            with self.site.daemon() as daemon:
                eventually(lambda: daemon.scrape().get("restart_unclean") == unclean)
                self.assertEqual(daemon.scrape().get("boot_info", reset_reason="SYS_RESET_N"), 1)
                daemon.terminate()
                daemon.wait(30)
        first, second = self.events("restart")
        self.assertEqual((first["orderly"], second["orderly"], first["reset_reason"]), (False, True, "SYS_RESET_N"))
        self.assertIn("brown-out", first["detail"])
        self.assertRegex(self.site.run("events").stdout, r"(?s)under_voltage.*4\.48 V.*restart.*restart")
        stretch = self.site.json("show", "--since", "10m")
        self.assertEqual((stretch["kind"], stretch["phases"][0]["input_volts"]["min"]), ("recording", 4.48))
        self.assertIn("<svg", self.site.run("report", "--since", "10m", "-o", "-").stdout)

    def test_runs_are_events_and_a_part_of_one_is_measured_again(self):
        line = "RAM 1/8MB CPU [1%@729] gpu@50C VDD_IN {}mW/1mW VDD_SOC 2000mW/1mW\n"
        self.site.json("import", self.site.write("a.log", line.format(5000) * 90 + line.format(20000) * 300))
        self.assertEqual(
            self.site.json("show", 1, "--from", "80s", "--to", "100s")["phases"][0]["module_energy_joules"], 250)
        rows = list(csv.DictReader(self.site.run("export", 1, "--from", "90s", "--to", "5m").stdout.splitlines()))
        self.assertEqual((len(rows), rows[0]["end_seconds"], rows[0]["module_power_watts"]), (210, "91", "20"))
        whole = self.site.json(*CPU_SOAK, "--duration", "4s")
        part = self.site.json("show", 2, "--from", whole["phases"][0]["start_seconds"] + 1)
        self.assertIsNone(part["verdict"])
        self.assertTrue(0 < part["phases"][0]["products"] < whole["phases"][0]["products"])
        self.assertEqual([event["run"] for event in self.events("run")], [2])
        self.assertRefused(["show", 1, "--from", "1h"], "it lasts")
        self.assertRefused(["show", 1, "--since", "1h"], "give a RUN")
        self.assertRefused(["show", "--since", "1h"], "only while the daemon runs")
        self.assertRefused(["events", "--since", "1h", "--until", "2h"], "must be before")
        self.assertRefused(["events", "--since", "2026-13-01", "03:12"], "--since", "is not a time")

    def test_a_part_of_a_run_keeps_its_doubt(self):
        line = "RAM 1/8MB CPU [1%@729] gpu@50C VDD_IN 1000mW/1mW VDD_CPU_GPU_CV 500mW/1mW VDD_SOC 6000mW/1mW\n"
        whole = self.site.json("import", self.site.write("a.log", line * 30))["phases"][0]
        part = self.site.json("show", 1, "--from", "10s")["phases"][0]
        self.assertIn("impossible", whole["doubts"]["power"])
        self.assertEqual((part["doubts"], part["module_energy_joules"]), (whole["doubts"], None))
        self.assertIn("impossible", self.site.run("show", 1, "--from", "10s").stdout)

    def test_a_time_that_events_prints_finds_that_event_in_any_zone(self):
        self.site.json(*CPU_SOAK, "--duration", "1s")
        start = int(self.events("run")[0]["start_timestamp_seconds"])
        self.site.env["TZ"] = "IST-5:30"
        local = time.strftime("%F %T", time.gmtime(start + 5.5 * 3600))
        self.assertIn(f"{local} +0530", self.site.run("events").stdout)
        for typed in local, f"{local} +0530":
            self.assertEqual(len(self.site.json("events", "--since", typed)["events"]), 1)
            self.assertIn(f"to {local} +0530", self.site.run("events", "--since", "1h", "--until", typed).stdout)
        self.assertIn(time.strftime("%F %T UTC", time.gmtime(start)), self.site.run("runs").stdout)

    def test_turned_off_it_writes_nothing(self):
        self.site.configure("recorder: {enabled: false}")
        with self.site.daemon() as daemon:
            time.sleep(2.5)
            self.assertEqual(self.site.json("events")["events"], [])
            self.assertIsNone(daemon.scrape().get("recorder_up"))
            daemon.terminate()
            daemon.wait(30)
        self.assertFalse(self.site.state.exists())

    def test_a_full_disk_is_counted_and_leaves_the_metrics_alone(self):
        with self.site.daemon() as daemon:
            self.recorded(1)
            resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
            eventually(lambda: self.site.run("events") and daemon.scrape().get("recorder_up") == 0)
            self.assertNear(daemon.scrape().get("module_power_watts"), 24.4)
            self.assertGreater(daemon.scrape().get("recorder_lost_seconds_total"), 0)
            resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
            eventually(lambda: self.site.run("events") and daemon.scrape().get("recorder_up") == 1)


def seconds_lost_by_each_kill(lane):
    """One file takes all of a lane's kills. In the odd lanes the supply sags first."""
    lost, moments = [], random.Random(lane)
    with tempfile.TemporaryDirectory(prefix="jetwatt-") as folder:
        site = Site(folder)
        site.board()
        volts = site.hwmon("ina3221") / "in1_input"
        for _ in range(lane, KILLS, LANES):
            put(volts, 5000)
            with site.daemon() as daemon:
                time.sleep(moments.uniform(2, 12))
                if lane % 2:
                    put(volts, 4500)
                    time.sleep(moments.uniform(2, 4))
                killed = time.time()
                daemon.kill()
            stretch = site.json("show", "--since", "20s")
            phase = stretch["phases"][0]
            assert lane % 2 == 0 or phase["input_volts"]["min"] == 4.5, phase
            last = site.json("export", "--since", f"@{stretch['start_timestamp_seconds']}")["samples"][-1]
            lost.append(killed - stretch["start_timestamp_seconds"] - last["end_seconds"])
    return lost


class Kills(unittest.TestCase):
    def test_at_most_ten_seconds_are_lost_and_two_after_a_sag(self):
        with ThreadPoolExecutor(LANES) as pool:
            lanes = list(pool.map(seconds_lost_by_each_kill, range(LANES)))
        calm, sagging = max(sum(lanes[::2], [])), max(sum(lanes[1::2], []))
        print(f"{KILLS} kills lost at most {calm:.2f} s, and {sagging:.2f} s after a sag")
        self.assertLessEqual(calm, 10)
        self.assertLessEqual(sagging, 2)


if __name__ == "__main__":
    unittest.main()
