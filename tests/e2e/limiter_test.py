"""The limiter and a hold, through the files and the worker of a simulated board."""
import json
import unittest

from harness import Case, eventually


class Limiter(Case):
    def test_a_hidden_throttle_is_named_live_and_in_the_result(self):
        with self.site.sim("--fault", "over-current"), self.site.daemon() as daemon:
            with self.site.start("soak", "--duration", "5s", "--json") as soak:
                eventually(lambda: daemon.scrape().get("limiter", cause="over_current") == 1, what="the limiter shows")
                self.assertEqual(daemon.scrape().get("clock_hertz", domain="gpu"), 1.02e9)
                phase = json.loads(soak.communicate(timeout=60)[0])["phases"][-1]
        self.assertEqual(phase["limiter"], "over_current")
        self.assertLess(phase["counted_clock_hertz"], 0.9 * 1.02e9)
        self.assertGreater(phase["workloads"][0]["diagnosis"]["lost_seconds"]["over_current"], 0.5)

    def test_each_costly_cause_has_its_remedy(self):
        with self.site.sim("--fault", "contention"):
            result = self.site.json("soak", "--size", "128", "--duration", "2s")
            text = self.site.run("soak", "--size", "128", "--duration", "2s").stdout
        phase = result["phases"][-1]
        self.assertEqual(phase["limiter"], "contention")
        self.assertEqual(set(phase["workloads"][0]["diagnosis"]["remedies"]), {"contention", "small_kernels"})
        self.assertIn("Remedy: stop the other programs", text)
        self.assertIn("For small kernels: give each launch more work", text)

    def test_a_hold_keeps_the_sum_of_an_agx_orins_rails(self):
        with self.site.sim("--board", "agx-orin"):
            result = self.site.json("soak", "--hold", "30 W", "--duration", "5s")
        phase = result["phases"][-1]
        self.assertEqual((result["simulated"], phase["limiter"]), (True, "paced"))
        self.assertNear(phase["module_power_watts"]["mean"], 30, 0.05)


if __name__ == "__main__":
    unittest.main()
