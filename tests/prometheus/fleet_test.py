"""Fifty simulated boards and one real Prometheus, with the shipped rules and the dashboards' queries.

The rules run from a copy in which every `for` is 3 s, and rates are taken over 10 s.
rule_cases.yml tests the real periods.
The figures for docs/evidence.md are printed.
"""
import contextlib
import json
import re
import shutil
import socket
import tempfile
import time
import unittest
from pathlib import Path

from harness import SOURCE, Site, eventually, fetch, put
from prometheus_server import find_program, prometheus, running
from shipped import ALERTS, BOARD, FLEET, PROMETHEUS

# Those that jetwatt-sim plants, by the name of its fault.
FAULTS = {
    "wrong-result": {"JetwattWrongProduct", "JetwattSoakFailed"},
    "mode-not-applied": {"JetwattModeNotApplied"},
    "supply-sag": {"JetwattUnderVoltage"},
    "over-current": {"JetwattOverCurrentThrottling"},
    "fan-stall": {"JetwattFanStalled", "JetwattThermalThrottling"},
    "slow-kernel": set(),
}
# These boards never have a run: an application outside jetwatt makes their load.
APPLICATIONS = {
    "application-over-current": ["--application", "steady", "--fault", "over-current"],
    "application-unknown-cost": ["--application", "steady", "--fault", "over-current", "--board", "agx-orin"],
    "application-harmless": ["--application", "steady"],
}
PLANTED = FAULTS | {
    "application-over-current": {"JetwattOverCurrentThrottling"},
    "application-unknown-cost": {"JetwattOverCurrentThrottling"},
    "application-harmless": set(),
    "unplugged": {"JetwattUncleanRestart"},
    "unwritable": {"JetwattRecorderDown"},
    "restarted": {"JetwattRestartedUnderLoad"},
    "inhibited": {"JetwattSoakOverdue"},
    "blind": {"JetwattSourceDown"},
    "worn": {"JetwattFanWear", "JetwattSupplyWear"},
    "dead": {"JetwattDown"},
}
HEALTHY = [f"{'agx' if i % 4 == 3 else 'nano'}-{i}" for i in range(50 - len(PLANTED))]
VARIABLES = {"$board": HEALTHY[0], "$plan": "soak", "$__rate_interval": "1m"}


def soak(seconds):
    return "soak", "--size", "4096", "--duration", f"{seconds}s", "--json"


def filled(expression):
    return re.sub(r"\$\w+", lambda variable: VARIABLES[variable[0]], expression)


class Fleet(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        find_program("prometheus")
        cls.stack = contextlib.ExitStack()
        cls.addClassCleanup(cls.stack.close)
        cls.folder = Path(cls.stack.enter_context(tempfile.TemporaryDirectory(prefix="jetwatt-")))
        cls.sites = {name: cls.board(name) for name in [*HEALTHY, *PLANTED]}
        cls.restart_under_load(cls.sites["restarted"])
        cls.unplug(cls.sites["unplugged"])
        (cls.sites["unwritable"].state / "recorder.db").mkdir(parents=True)
        cls.sites["worn"].state.mkdir(exist_ok=True)
        shutil.copy(SOURCE / "tests/e2e/golden/worn.json", cls.sites["worn"].state / "wear-simulated.json")
        cls.daemons = {name: cls.stack.enter_context(site.daemon()) for name, site in cls.sites.items()}

        recording, alerts = cls.folder / "recording-rules.yml", cls.folder / "alerts.yml"
        recording.write_text((PROMETHEUS / "recording-rules.yml").read_text().replace("[5m]", "[10s]"))
        alerts.write_text(re.sub(r"for: \w+", "for: 3s", (PROMETHEUS / "alerts.yml").read_text()))
        ports = {name: daemon.port for name, daemon in cls.daemons.items()}
        cls.server = cls.stack.enter_context(prometheus(ports, [recording, alerts]))
        cls.start = time.time()
        cls.work()

    @classmethod
    def board(cls, name):
        (cls.folder / name).mkdir()
        site = Site(cls.folder / name)
        if name == "blind":
            site.board()  # The simulator would write its files again.
        else:
            options = ["--fault", name] if name in FAULTS else ["--board", "agx-orin"] if "agx" in name else []
            cls.stack.enter_context(site.sim(*APPLICATIONS.get(name, options)))
        return site

    @staticmethod
    def restart_under_load(site):
        with site.start(*soak(600)):
            site.measuring()
        put(site.root / "proc/sys/kernel/random/boot_id", "another-boot")

    @staticmethod
    def unplug(site):
        with site.daemon():
            eventually(lambda: site.run("show", "--since", "1m").returncode == 0, what="the recorder has written")
        put(site.root / "proc/sys/kernel/random/boot_id", "another-boot")

    @staticmethod
    def count_and_time(site):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.sendto(b"frame:1|c\ninfer:20|ms", site.env["JETWATT_SOCKET"] + ".statsd")

    @classmethod
    def work(cls):
        for temperature in cls.sites["blind"].root.glob("sys/class/thermal/thermal_zone*/temp"):
            put(temperature, "")
        cls.daemons["dead"].kill()
        cls.count_and_time(cls.sites[HEALTHY[0]])
        (cls.sites["inhibited"].folder / "inhibit").touch()
        cls.sites["inhibited"].json("soak", "nightly", status=4)
        runs = [cls.stack.enter_context(cls.sites[name].start(*soak(25 if name in FAULTS else 10)))
                for name in [*FAULTS, *HEALTHY]]
        for run in reversed(runs[len(FAULTS):]):
            cls.count_and_time(cls.sites[HEALTHY[0]])
            result = json.loads(run.communicate(timeout=120)[0])
            assert result["verdict"] == "pass", result["reasons"]
        cls.sites[HEALTHY[0]].json("baseline", "last")
        cls.sites[HEALTHY[0]].json(*soak(4))
        for run in runs[:len(FAULTS)]:
            run.communicate(timeout=120)
        ended = time.time()
        eventually(lambda: cls.server.value("min(timestamp(jetwatt:board:info))") > ended + 5,
                   what="the rules have seen the last run")

    def test_the_planted_boards_alert_and_no_others(self):
        fired = {}
        for labels, _ in self.server.query('max_over_time(ALERTS{alertstate="firing"}[10m])'):
            fired.setdefault(labels["instance"], set()).add(labels["alertname"])
        self.assertEqual(fired, {name: alerts for name, alerts in PLANTED.items() if alerts},
                         self.server.query(
                             f'sum_over_time(jetwatt_limiter{{instance=~"{"|".join(FAULTS)}"}}[10m]) > 0'))
        self.assertEqual(set().union(*fired.values()), set(ALERTS))

    def test_alerts_name_their_board_and_say_if_it_is_simulated(self):
        for alert in self.server.get("alerts")["alerts"]:
            name = alert["labels"]["instance"]
            self.assertIn(name, alert["annotations"]["summary"])
            self.assertEqual(alert["labels"].get("simulated"), {"dead": None, "blind": "false"}.get(name, "true"))

    def test_every_query_of_the_dashboards_gives_data(self):
        targets = [t for dashboard in (BOARD, FLEET) for panel in dashboard["panels"] for t in panel["targets"]]
        for target in targets + BOARD["annotations"]["list"]:
            with self.subTest(target["expr"]):
                span = {} if target.get("instant") else {"start": self.start, "end": time.time(), "step": 1}
                found = self.server.get("query_range" if span else "query", query=filled(target["expr"]), **span)
                self.assertTrue(found["result"])
                for label in re.findall(r"{{(\w+)}}", target.get("legendFormat", "")):
                    self.assertIn(label, found["result"][0]["metric"])

    def test_the_variables_offer_their_values(self):
        for variable in BOARD["templating"]["list"] + FLEET["templating"]["list"]:
            if variable["type"] == "query":
                metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()
                offered = self.server.get(f"label/{label}/values", **{"match[]": metric})
                self.assertIn(VARIABLES["$" + variable["name"]], offered)

    def test_the_stacked_rails_add_up_to_the_module(self):
        [stacked] = [p for p in BOARD["panels"] if "stacking" in p["fieldConfig"]["defaults"].get("custom", {})]
        [target] = stacked["targets"]
        for name in HEALTHY:
            ratio = f'sum({target["expr"]}) / sum(jetwatt_module_power_watts{{instance="$board"}})'
            self.assertAlmostEqual(self.server.value(ratio.replace("$board", name)), 1, msg=name)

    def test_the_slow_and_the_hot_board_head_their_tables(self):
        for title, pick, name in [("Slowest", min, "slow-kernel"), ("Hottest", max, "fan-stall")]:
            [panel] = [p for p in FLEET["panels"] if p["title"].startswith(title)]
            labels, _ = pick(self.server.query(filled(panel["targets"][0]["expr"])), key=lambda row: row[1])
            self.assertEqual((labels["instance"], labels["simulated"]), (name, "true"))

    def test_a_board_stays_within_250_series(self):
        for name in HEALTHY[0], HEALTHY[3]:
            series = len(self.server.get("series", **{"match[]": f'{{instance="{name}"}}'}))
            text = fetch(self.daemons[name].port)
            print(f"\n{name}: {series} series; an idle scrape is {len(text)} bytes")
            self.assertLess(series, 250)
        with running("") as empty:
            empty_bytes = empty.own("process_resident_memory_bytes")
        print(f"Prometheus: {self.server.own('prometheus_tsdb_head_series'):.0f} series; "
              f"{self.server.own('process_resident_memory_bytes') / 1e6:.0f} MB, from {empty_bytes / 1e6:.0f} MB empty")

    def test_no_rule_fails(self):
        self.assertEqual(self.server.own("prometheus_rule_evaluation_failures_total"), 0)


if __name__ == "__main__":
    unittest.main()
