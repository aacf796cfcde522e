"""SIGHUP, a carrier's rails in the configuration, and snapshots."""
import signal
import subprocess
import unittest

from harness import CPU_SOAK, Case, answers, eventually, free_port


class Reload(Case):
    def setUp(self):
        super().setUp()
        self.site.board()

    def reload(self, daemon, text, logged):
        seen = daemon.log().count(logged)
        self.site.configure(text)
        daemon.send_signal(signal.SIGHUP)
        eventually(lambda: daemon.log().count(logged) > seen, what=logged)

    def test_a_bad_file_keeps_the_old_configuration_and_says_why(self):
        with self.site.daemon() as d:
            joules = eventually(lambda: d.scrape().get("module_energy_joules_total"))
            self.reload(d, "budget: 20W", "reloaded")
            self.reload(d, "\nbudgit: 30W", 'jetwatt.yaml:2: unknown key "budgit"')
            self.assertIn("keeping the old", d.log())
            self.assertEqual(d.scrape().get("power_budget_watts", source="user"), 20)
            self.assertGreaterEqual(d.scrape().get("module_energy_joules_total"), joules)

    def test_a_run_keeps_its_guard_until_it_ends(self):
        with self.site.daemon() as d, self.site.start(*CPU_SOAK, "--duration", "5m", "--json") as soak:
            self.site.measuring()
            self.reload(d, "guard: {temperature: 30C}", "once the run has ended")
            self.site.run("stop")
            self.assertEnds(soak, 5, "aborted", "stop")
            self.assertIn("guard is at 30.0", self.site.json(*CPU_SOAK, status=1)["reasons"][0])

    def test_the_address_moves_unless_the_new_one_is_taken(self):
        first, second = free_port(), free_port()
        self.site.configure(f"listen: 127.0.0.1:{first}")
        with self.site.start("daemon") as d:
            eventually(lambda: answers(first))
            self.reload(d, f"listen: 127.0.0.1:{second}", "reloaded")
            eventually(lambda: answers(second) and not answers(first))
            self.site.env["JETWATT_SOCKET"] += "2"
            with self.site.daemon() as other:
                self.reload(d, f"listen: 127.0.0.1:{other.port}", "in use")
            eventually(lambda: answers(second))


class Carrier(Case):
    def test_the_configuration_extends_the_rail_tree(self):
        self.site.board("thor")
        self.site.configure("carrier:\n  total: VIN\n  rails: [{name: GPU, channel: '2-0040:1', inside: VIN}]")
        m = self.site.metrics()
        self.assertNear(m.get("module_power_watts"), 87.416)
        self.assertIsNotNone(m.get("rail_power_watts", rail="GPU"))

    def test_a_rail_inside_itself_is_refused(self):
        self.site.configure("carrier: {rails: [{name: A, inside: B}, {name: B, inside: A}]}")
        self.assertRefused(("metrics",), "jetwatt.yaml:1", "inside itself")


class Snapshot(Case):
    def test_unpacked_it_gives_the_same_metrics_and_holds_no_serial_number(self):
        self.site.board()
        (self.site.root / "proc/device-tree/serial-number").write_text("1421622012345")
        tar, copy = self.site.folder / "a: b.tar", self.site.folder / "copy"
        self.assertEqual(self.site.run("snapshot", "-o", tar).returncode, 0)
        self.assertNotIn(b"1421622012345", tar.read_bytes())
        copy.mkdir()
        subprocess.run(["tar", "-x", "-C", copy], input=tar.read_bytes(), check=True)

        def steady():
            return {key: v for key, v in self.site.metrics().series.items()
                    if not key[0].endswith(("joules_total", "errors_total"))}

        original = steady()
        self.site.env["JETWATT_ROOT"] = str(copy)
        self.assertEqual(steady(), original)
        self.assertGreater(len(original), 50)


if __name__ == "__main__":
    unittest.main()
