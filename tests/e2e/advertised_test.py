"""The sparse load, and the way from the advertised TOPS to the dense rate, on the simulated board."""
import unittest

from harness import Case


class Advertised(Case):
    def test_explain_names_the_advertised_figure_and_walks_down_from_it(self):
        with self.site.sim():
            result = self.site.json("explain", "--claimed", "67TOPS", "--precision", "int8", "--size", "2048",
                                    "--duration", "0.5s")
            text = self.site.run("show", "last").stdout
            page = self.site.run("report", "last", "-o", "-").stdout
        steps = [(step["name"], step["sparse"], step["claimed"]) for step in result["explanation"]["advertised"]]
        self.assertEqual(steps, [("advertised", True, True), ("dense", False, False)])
        self.assertRegex(text, r"Your figure +67.0 TOP/s.*\n +Advertised, sparse int8 +67.0 TOP/s.*\n"
                               r" +Dense int8 +x 0.499 +33.4")
        self.assertRegex(text, r"from registers: 6\d.\d TOP/s sparse, and 3\d.\d TOP/s dense")
        self.assertIn("Advertised, sparse int8</", page)

    def test_a_sparse_rate_says_so_and_stays_out_of_the_metrics(self):
        plan = self.site.folder / "pruned.yaml"
        plan.write_text("phases: [{name: loop, duration: 1s, load: {kind: sparse-mma, precision: int8}}]")
        with self.site.sim():
            workload = self.site.json("soak", plan)["phases"][0]["workloads"][0]
            shown, listed, metrics = (self.site.run(*args).stdout for args in (["show", "last"], ["runs"], ["metrics"]))
        self.assertEqual(workload["load"], "sparse-mma")
        self.assertNear(workload["peak_ops_per_second"], 2 * 8 * 4096 * 1.02e9)
        for text in shown, listed:
            self.assertIn("TOP/s sparse", text)
            self.assertNotRegex(text, r"OP/[sJ](?!\s+sparse)")
        self.assertIn("jetwatt_last_run_", metrics)
        self.assertNotIn("jetwatt_last_run_ops_per_second{", metrics)


if __name__ == "__main__":
    unittest.main()
