"""bench, check and transfer on the simulated board."""
import unittest

from harness import Case


class Measuring(Case):
    def test_bench_tabulates_what_the_board_has_and_skips_fp8(self):
        with self.site.sim():
            result = self.site.json("bench", "--precision", "int8,fp8", "--size", "2048", "--duration", "0.5s")
            text = self.site.run("show", "last").stdout
        int8, fp8 = result["phases"]
        workload = int8["workloads"][0]
        self.assertEqual((result["verdict"], result["simulated"]), ("pass", True))
        self.assertIn("sm_89", fp8["skipped"])
        self.assertNear(workload["peak_ops_per_second"], 8 * 4096 * 1.02e9)
        self.assertNear(workload["counted_clock_hertz"], 1.02e9)
        self.assertNear(workload["burst_ops_per_second"], workload["tuned"]["best_ops_per_second"])
        self.assertEqual(workload["timing"]["iterations"], 10)
        self.assertRegex(text, r"(?s)int8 +2048\^3.*Skipped fp8")

    def test_check_audits_each_precision(self):
        with self.site.sim():
            result = self.site.json("check", "--precision", "fp32,tf32", "--size", "1024")
        details = {check["name"]: check["detail"] for check in result["checks"]}
        self.assertEqual({check["verdict"] for check in result["checks"]}, {"pass"})
        self.assertRegex(details["fp32 tensor cores"], "^not used")
        self.assertRegex(details["tf32 arithmetic"], "^true tf32")

    def test_transfer_covers_every_path_and_size(self):
        with self.site.sim():
            result = self.site.json("transfer")
            self.assertEqual(self.site.json("show", "last"), result)
            text = self.site.run("show", "last").stdout
        workload = result["phases"][0]["workloads"][0]
        self.assertEqual((result["kind"], result["verdict"], workload["cliffs"]), ("transfer", "pass", []))
        self.assertEqual([row["bytes"] for row in workload["transfers"]], 7 * [2**n for n in range(4, 28)])
        self.assertEqual([workload[key] for key in "mnk"], 3 * [None])
        self.assertEqual(text.count("\n 128 MiB "), 3)
        self.assertLessEqual(max(map(len, text.splitlines())), 80)

    def test_transfer_refuses_a_sweep_past_its_limits(self):
        self.assertRefused(("transfer", "--max-pow", "31"), "--max-pow", "4 to 30")
        self.assertRefused(("transfer", "--min-pow", "20", "--max-pow", "10"), "in order")
        self.assertRefused(("transfer", "--reps", "1"), "--reps", "2 to 1000")
        self.assertRefused(("transfer", "--reps", "5", "--outliers", "4"), "--outliers", "0 to 3")


if __name__ == "__main__":
    unittest.main()
