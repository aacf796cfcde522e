"""promtool's view of the shipped configurations, rules and alerts."""
import subprocess
import unittest
from pathlib import Path

from prometheus_server import find_program
from shipped import ALERTS, PROMETHEUS

CASES = Path(__file__).parent / "rule_cases.yml"


class Rules(unittest.TestCase):
    def promtool(self, *args):
        done = subprocess.run([find_program("promtool"), *args], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_the_examples_are_valid(self):
        self.promtool("check", "config", PROMETHEUS / "scrape.yml", PROMETHEUS / "remote-write.yml")

    def test_the_cases_hold(self):
        self.promtool("test", "rules", CASES)

    def test_every_alert_has_a_case_and_an_action(self):
        self.assertEqual((PROMETHEUS / "alerts.yml").read_text().count(" action: "), len(ALERTS))
        for alert in ALERTS:
            self.assertIn(f'alertname="{alert}"', CASES.read_text())


if __name__ == "__main__":
    unittest.main()
