"""The daemon: its endpoint, its control socket and the runs that it is handed."""
import os
import stat
import unittest
import urllib.error
import urllib.request

from harness import CPU_SOAK, DIRECT, Case, children, eventually, fetch


class Daemon(Case):
    def setUp(self):
        super().setUp()
        self.site.board()

    def test_a_run_is_live_in_the_metrics_and_remembered_after_a_restart(self):
        with self.site.daemon() as d:
            self.assertEqual(d.scrape().get("gemm_ops_total", device="cpu"), 0)
            with self.site.start(*CPU_SOAK, "--duration", "5m", "--json") as soak:
                live = eventually(lambda: (m := d.scrape()).get("gemm_ops_per_joule", device="cpu") and m)
                self.assertNear(live.get("gemm_ops_per_joule"), live.get("gemm_ops_per_second") / 24.4)
                self.assertEqual(live.get("run_active", plan="soak"), 1)
                self.assertEqual((len(children(d.pid)), children(soak.pid)), (1, []))
                soak.terminate()
                self.assertEnds(soak, 5, "aborted", "signal")
            after = d.scrape()
            self.assertIsNone(after.get("gemm_ops_per_second"))
            self.assertEqual(after.get("runs_total", plan="soak", verdict="aborted"), 1)
        with self.site.daemon() as d:
            self.assertEqual(d.scrape().get("last_run_verdict", plan="soak", verdict="aborted"), 1)

    def test_it_serves_on_after_a_run_that_cannot_start(self):
        with self.site.daemon() as d:
            self.site.json("soak", "--gpu", "63", status=3)
            self.assertIn("memory",
                          self.site.json("soak", "--device", "cpu", "--size", "262144", status=3)["reasons"][0])
            self.assertEqual(fetch(d.port, "/healthz"), b"ok\n")

    def test_it_never_runs_a_clients_worker(self):
        with self.site.daemon() as d:
            self.site.script_worker("sleep 60")
            with self.site.start(*CPU_SOAK) as soak:
                eventually(lambda: children(soak.pid))
                self.assertEqual(children(d.pid), [])

    def test_tcp_is_read_only_and_the_socket_is_for_its_group(self):
        with self.site.daemon() as d:
            self.assertEqual(stat.S_IMODE(os.stat(self.site.env["JETWATT_SOCKET"]).st_mode), 0o660)
            for method, path, status in [("POST", "/metrics", 405), ("GET", "/stop", 404)]:
                with self.assertRaises(urllib.error.HTTPError) as raised:
                    DIRECT.open(urllib.request.Request(f"http://127.0.0.1:{d.port}{path}", method=method))
                self.assertEqual(raised.exception.code, status)
                raised.exception.close()

    def test_a_taken_port_is_named(self):
        with self.site.daemon() as d:
            self.assertRefused(("daemon", "--listen", f"127.0.0.1:{d.port}"), f":{d.port}", "in use", status=1)

    def test_sigterm_aborts_the_run_and_ends_the_daemon(self):
        with self.site.daemon() as d, self.site.start(*CPU_SOAK, "--duration", "5m", "--json") as soak:
            self.site.measuring()
            d.terminate()
            self.assertEqual(d.wait(30), 0)
            self.assertEnds(soak, 5, "aborted", "daemon was stopped")


if __name__ == "__main__":
    unittest.main()
