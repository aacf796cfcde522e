"""The daemon among crowds, rude clients and broken workers."""
import contextlib
import json
import os
import signal
import socket
import unittest

from harness import CPU_SOAK, Case, alive, children, eventually, fetch, held

LONG_SOAK = (*CPU_SOAK, "--duration", "5m", "--json")


class LoadAndFaults(Case):
    def setUp(self):
        super().setUp()
        self.site.board()

    def connect(self, port=None, says=b""):
        client = socket.socket(socket.AF_INET if port else socket.AF_UNIX)
        self.addCleanup(client.close)
        client.settimeout(30)
        client.connect(("127.0.0.1", port) if port else self.site.env["JETWATT_SOCKET"])
        with contextlib.suppress(ConnectionError):
            client.sendall(says)
        return client

    def test_idle_and_slow_clients_hold_up_neither_a_scrape_nor_a_run(self):
        with self.site.daemon() as d, self.site.start(*LONG_SOAK) as soak:
            self.site.measuring()
            before = held(d.pid)[1]
            for says in (b"", b"GET /metr", b"GET /metrics HTTP/1.1\r\n\r\n") * 150:
                self.connect(d.port, says)
            for says in (b"", b'{"type') * 100:
                self.connect(says=says)
            self.assertEqual(d.scrape().get("run_active", plan="soak"), 1)
            self.assertTrue(self.site.json("stop")["stopped"])
            self.assertLessEqual(held(d.pid)[1], before + 128 + 32)
            self.assertEnds(soak, 5, "aborted", "jetwatt stop")

    def test_a_bad_request_is_refused_and_the_next_is_served(self):
        with self.site.daemon() as d:
            self.assertIn(b" 431 ", self.connect(d.port, b"GET /".ljust(8192, b"a")).recv(100))
            self.assertIn(b" 400 ", self.connect(d.port, b"\x16\x03\x01\r\n\r\n").recv(100))
            self.assertIn(b"limit of 1048576", self.connect(says=b"a" * (1 << 20)).recv(1000))
            for says in (b"\xff\n", b"[" * 10_000 + b"\n", b'{"type": "run", "root": 1}\n'):
                self.assertEqual(json.loads(self.connect(says=says).recv(1000))["type"], "invalid")
            self.assertEqual(fetch(d.port, "/healthz"), b"ok\n")

    def test_of_runs_started_at_once_one_runs_and_it_ends_with_its_client(self):
        with self.site.daemon() as d, contextlib.ExitStack() as stack:
            soaks = [stack.enter_context(self.site.start(*LONG_SOAK)) for _ in range(4)]
            eventually(lambda: [soak.poll() for soak in soaks].count(4) == 3)
            worker, = eventually(lambda: children(d.pid))
            next(soak for soak in soaks if soak.poll() is None).kill()
            eventually(lambda: d.scrape().get("runs_total", plan="soak", verdict="aborted") and not alive(worker))
            self.assertIn("went away", self.site.json("show", "last")["reasons"][0])

    def test_the_worker_inherits_only_the_standard_streams(self):
        listing = self.site.folder / "descriptors"
        self.site.script_worker(f"exec ls /proc/self/fd > {listing}")
        with self.site.daemon():
            self.site.json(*CPU_SOAK, status=1)
        # The last is the one that ls reads.
        self.assertEqual(listing.read_text().split(), ["0", "1", "2", "3"])

    def test_a_worker_that_is_killed_or_talks_nonsense_fails_the_run(self):
        with self.site.start(*LONG_SOAK) as soak:
            self.site.measuring()
            os.kill(children(soak.pid)[0], signal.SIGKILL)
            self.assertEnds(soak, 1, "fail", "SIGKILL")
        for script, reason in (("yes", "sent a line"), ("cat /dev/zero", "longer than the limit"),
                               (r"printf '\377\033[2J\n'; exec sleep 60", "sent a line")):
            self.site.script_worker(script)
            self.assertIn(reason, self.site.json(*CPU_SOAK, status=1)["reasons"][0])

    def test_a_worker_that_is_stopped_cannot_hide_in_a_square_wave(self):
        self.site.configure("guard: {stall: 2s}")
        plan = self.site.write("a.yaml", "load: {device: cpu, size: 64}\n"
                                         "phases: {type: steps, period: 1s, duration: 5m, settle: 0}")
        with self.site.start("soak", plan, "--json") as soak:
            self.site.measuring()
            os.kill(children(soak.pid)[0], signal.SIGSTOP)
            self.assertEnds(soak, 1, "fail", "no progress")

    def test_a_scheduled_plan_runs_by_hand_without_its_gates(self):
        self.site.configure("scheduled: {before: {command: ['false']}}")
        plan = self.site.write("a.yaml", "scheduled: on\nload: {device: cpu, size: 64}\n"
                                         "phases: {duration: 0.2s, settle: 0}")
        self.assertIn("gate before", self.site.json("soak", plan, status=4)["reasons"][0])
        self.assertEqual(self.site.json("soak", plan, "--unscheduled")["verdict"], "pass")
        self.assertRefused(("soak", plan, "--scheduled", "--unscheduled"), "keep one")


if __name__ == "__main__":
    unittest.main()
