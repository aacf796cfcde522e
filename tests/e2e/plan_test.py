"""Plans from files and by name."""
import unittest

from harness import Case

STEPS = """\
name: my steps
load: {precision: fp16, size: 2048, tune: off}
phases:
  - {type: idle, duration: 1s, settle: 0s}
  - {type: steps, period: 4s, duration: 8s}
checks: {min_input_voltage: 5.2V}
"""


class Plans(Case):
    def test_steps_swing_the_power_and_a_failed_check_fails_the_run(self):
        with self.site.sim():
            run = self.site.json("soak", self.site.write("steps.yaml", STEPS), status=1)
        steps, check = run["phases"][1], run["checks"][0]
        self.assertNear(steps["workloads"][0]["busy_ratio"], 0.5, 0.15)
        self.assertGreater(steps["module_power_watts"]["max"], 2 * steps["module_power_watts"]["min"])
        self.assertEqual((run["plan"], check["verdict"], check["limit"]), ("my steps", "fail", 5.2))
        self.assertAlmostEqual(check["margin"], steps["input_volts"]["min"] - 5.2)

    def test_a_plan_beside_the_configuration_wins_and_options_replace_its_load(self):
        self.site.board()
        (self.site.folder / "plans").mkdir()
        self.site.write("plans/quick.yaml", "phases: [{duration: 0.5s, settle: 0s}]")
        load = self.site.json("soak", "quick", "--device", "cpu", "--size", "96")["phases"][0]["workloads"][0]
        self.assertEqual((load["device"], load["precision"], load["m"]), ("cpu", "fp32", 96))
        self.assertRefused(("soak", "quick", "--duration", "1s"), "does not go with a plan")

    def test_config_check_tells_plans_from_configurations(self):
        clean = self.site.json("config", "check", self.site.write("a.yaml", STEPS))
        saved = self.site.json("config", "check",
                               self.site.write("b.yaml", STEPS.replace("\n", " \r\n").encode("utf-16")))
        self.assertEqual((clean["kind"], clean["plan"]), ("plan", saved["plan"]))
        self.assertEqual(self.site.json("config", "check", self.site.write("c.yaml", "budget: 5W"))["kind"],
                         "configuration")
        self.assertRefused(("config", "check", self.site.write("d.yaml", "\nbudgit: 5W")), "d.yaml:2", '"budget"')


if __name__ == "__main__":
    unittest.main()
