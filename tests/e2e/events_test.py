"""Events leave the board: to the log, after a cursor, and to a follower. event_feed_test.cpp has the long cases."""
import contextlib
import html
import json
import queue
import re
import shutil
import signal
import sqlite3
import threading
import unittest

from harness import SOURCE, Case, eventually, fetch, put


def record_a_brown_out_three_days_ago(site):
    """The supply sags and the board dies. The next boot has 150 changes of mode, which are written into the file."""
    site.board()
    with site.daemon():
        put(site.hwmon("ina3221") / "in1_input", 4480)
        eventually(lambda: "input down to 4.48 V" in site.run("events").stdout, what="the sag is recorded")
    put(site.hwmon("ina3221") / "in1_input", 5000)
    put(site.root / "proc/sys/kernel/random/boot_id", "second")
    with site.daemon() as daemon:
        eventually(lambda: "restart" in site.run("events").stdout, what="the restart is recorded")
        daemon.terminate()
        daemon.wait(30)
    put(site.root / "proc/sys/kernel/random/boot_id", "third")
    with contextlib.closing(sqlite3.connect(site.state / "recorder.db")) as db, db:
        db.execute("UPDATE segments SET boot_timestamp_seconds = boot_timestamp_seconds - ?1,"
                   " first_boot_timestamp_seconds = first_boot_timestamp_seconds - ?1", [3 * 86400])
        key, end = db.execute("SELECT key, end_seconds FROM events ORDER BY key DESC").fetchone()
        for later in range(600, 151 * 600, 600):
            event = {"kind": "mode_change", "detail": "the power mode changed", "ongoing": False,
                     "start_timestamp_seconds": end + later, "end_timestamp_seconds": end + later}
            db.execute("INSERT INTO events VALUES (?, ?, ?)", [key + later * 16000, end + later, json.dumps(event)])


class Events(Case):
    def warnings(self):
        return {warning["kind"]: warning["what"] for warning in self.site.json("status")["warnings"]}

    def test_simulated_runs_say_so_without_a_recording(self):
        with self.site.sim():
            self.site.run("soak", "--duration", "1s", "--tune", "off", "--check", "max_temperature=30C")
        for arguments in (), ("--after", "start"):
            listed = self.site.json("events", *arguments)
            self.assertTrue(listed["simulated"])
            self.assertIn("on the simulated board", listed["answer"][0])

    def test_a_sag_of_twenty_volts_reaches_every_reader_across_a_restart(self):
        self.site.board("agx-orin")
        lines = queue.Queue()
        with self.site.start("events", "--follow", "--json") as follower:
            threading.Thread(target=lambda: [lines.put(json.loads(line)) for line in follower.stdout],
                             daemon=True).start()
            with self.site.daemon() as daemon:
                eventually(lambda: self.site.run("export", "--since", "1h").stdout.count("\n") > 5)
                before = self.site.json("events")["cursor"]
                put(self.site.hwmon("ina3221") / "in1_input", 16000)
                began = lines.get(timeout=30)
                self.assertEqual((began["kind"], began["ongoing"]), ("under_voltage", True))
                self.assertIn("sagged from 20.00 V", self.warnings()["low_input_voltage"])
                self.assertEqual(daemon.scrape().get("sag_age_seconds"), 0)
                self.assertEqual(daemon.scrape().get("events_total", kind="under_voltage"), 1)
                self.assertNotIn("answer", began)
                nothing = self.site.json("events", "--after", began["cursor"])
                self.assertEqual((nothing["events"], nothing["answer"]), ([], ["No new events."]))
                with self.site.start("events", "--follow", "--after", before) as impatient:
                    self.assertIn("under_voltage", "".join(impatient.stdout.readline() for _ in range(2)))
                    impatient.stdout.close()
                    self.assertEqual((impatient.wait(30), impatient.log()), (0, ""))
                daemon.terminate()
                daemon.wait(30)
                self.assertRegex(daemon.log(), "under_voltage began.*\n.*under_voltage ended")
            ended = lines.get(timeout=30)
            self.assertEqual((ended["id"], ended["ongoing"]), (began["id"], False))
            put(self.site.root / "proc/sys/kernel/random/boot_id", "second")
            with self.site.daemon():
                self.assertEqual(lines.get(timeout=30)["kind"], "restart")
            follower.send_signal(signal.SIGINT)
            self.assertEqual(follower.wait(30), 0)
        since = self.site.json("events", "--after", before)
        self.assertEqual(([event["kind"] for event in since["events"]], since["gap"]),
                         (["under_voltage", "restart"], False))

    def test_a_brown_out_is_the_answer_however_many_routine_events_follow(self):
        record_a_brown_out_three_days_ago(self.site)
        with self.site.daemon() as daemon:
            eventually(lambda: "restart" in self.site.run("events").stdout)
            page = html.unescape(fetch(daemon.port, "/?range=7d").decode())
        what, command = self.site.json("events", "--since", "7d")["answer"]
        self.assertRegex(what, "restarted without a shutdown.* brown-out is likely.*input down to 4.48 V")
        self.assertRegex(" ".join(self.site.run("events", "--since", "7d").stdout.split()),
                         f"^{re.escape(what + ' ' + command)} 153 events: 2 restart, 1 under_voltage, 150 mode_change")
        closer = self.site.json(*command.split("`")[1].split()[1:])
        self.assertNear(closer["phases"][0]["input_volts"]["min"], 4.48)
        self.assertIn(what, page)
        self.assertIn(">under_voltage<", page.split("150 routine events")[0])

    def test_wear_is_a_warning_and_a_metric_until_it_is_acknowledged(self):
        self.site.state.mkdir()
        shutil.copy(SOURCE / "tests/e2e/golden/worn.json", self.site.state / "wear-simulated.json")
        with self.site.sim(), self.site.daemon() as daemon:
            eventually(lambda: daemon.scrape().get("event_ongoing", kind="fan_wear") == 1)
            self.assertNear(daemon.scrape().get("fan_wear_speed_rpm", when="now"), 2400, 0.05)
            self.assertNear(daemon.scrape().get("supply_wear_resistance_ohms", when="before"), 0.04, 0.1)
            self.assertLessEqual({"fan_wear", "supply_wear"}, set(self.warnings()))
            self.site.run("exec", "--counters", "off", "--", "true")
            with self.site.start("events", "--follow", "--json") as follower:
                cursor = [json.loads(follower.stdout.readline()) for _ in range(2)][-1]["cursor"]
            self.assertEqual(self.site.json("events", "--after", cursor)["events"], [])
            self.site.json("acknowledge", "--wear")
            eventually(lambda: "fan_wear" not in self.warnings())
            self.assertEqual([event["ongoing"] for event in self.site.json("events")["events"]], [False] * 3)

    def test_bad_options_are_refused(self):
        self.assertRefused(["events", "--after", "c1-12"], "--after", "is not a cursor")
        self.assertRefused(["events", "--after", "c" * 5000], "--after", "4096 bytes")
        self.assertRefused(["events", "--after", "\x1b[2J"], '"?[2J" is not a cursor')
        self.assertRefused(["events", "--after", "start", "--since", "1h"], "leave out --since")
        self.assertRefused(["events", "--follow", "--until", "1h"], "leave out --until")


if __name__ == "__main__":
    unittest.main()
