"""What the daemon tells systemd, what it takes from a client, and when the timer's soak is due."""
import json
import os
import shutil
import signal
import socket
import subprocess
import time
import unittest
from pathlib import Path

from harness import BIN, SOURCE, Case


class Service(Case):
    def setUp(self):
        super().setUp()
        self.site.board()

    def test_notifies_from_start_to_stop(self):
        manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.addCleanup(manager.close)
        self.site.env |= {"NOTIFY_SOCKET": str(self.site.folder / "notify"), "WATCHDOG_USEC": "300000"}
        manager.bind(self.site.env["NOTIFY_SOCKET"])
        manager.settimeout(30)

        def next_change():
            while (message := manager.recv(4096).decode()).startswith("WATCHDOG=1\n"):
                pass
            return message.split("\n")

        with self.site.daemon() as daemon:
            status = f"STATUS=serving http://127.0.0.1:{daemon.port}/metrics"
            self.assertEqual(next_change(), ["READY=1", status])
            for _ in range(3):
                self.assertEqual(manager.recv(4096).decode(), f"WATCHDOG=1\n{status}")
            for text in ["budget: 9W", "no_such_key: 1"]:
                self.site.configure(text)
                daemon.send_signal(signal.SIGHUP)
                self.assertEqual([next_change()[0], next_change()[0]], ["RELOADING=1", "READY=1"])
            daemon.terminate()
            self.assertEqual(next_change()[0], "STOPPING=1")
            self.assertEqual(daemon.wait(30), 0)

    def test_only_the_journal_gets_priorities(self):
        log = self.site.write("log", "")
        for inode, lead in [(log.stat().st_ino, "<3>"), (log.stat().st_ino + 1, "jetwatt: ")]:
            with open(log, "w") as stream:
                subprocess.run([BIN / "jetwatt", "no-such-command"], stderr=stream,
                               env=self.site.env | {"JOURNAL_STREAM": f"{log.stat().st_dev}:{inode}"})
            self.assertTrue(log.read_text().startswith(lead + "unknown command"), log.read_text())

    def ask(self, request):
        """The daemon's last reply to a request."""
        with socket.socket(socket.AF_UNIX) as client:
            client.settimeout(60)
            client.connect(self.site.env["JETWATT_SOCKET"])
            client.sendall(json.dumps(request).encode() + b"\n")
            return next(r for r in map(json.loads, client.makefile()) if r["type"] not in ("accepted", "progress"))

    def test_a_client_names_no_program_and_no_file(self):
        ran = self.site.folder / "ran"
        program = self.site.write("program", f"#!/bin/sh\ntouch {ran}\n")
        program.chmod(0o755)
        private = self.site.write("private.yaml", "private-words: 1\n")
        request = {"type": "run", "root": str(self.site.root.resolve()), "worker": str(BIN / "jetwatt-worker"),
                   "version": self.site.run("--version").stdout.split()[1]}
        hook = {"command": [str(program)]}
        extras = hook | {"before": hook, "after": hook, "worker": str(program), "file": str(private),
                         "inhibit_file": str(private), "conditions": {"power_mode": 1}}
        with self.site.daemon():
            for text in [str(program), f"$({program})", str(private)]:
                load = {"device": "cpu", "precision": "fp32", "shape": {"m": 64, "n": 64, "k": 64}, "algorithm": text}
                phase = {"name": text[-40:], "seconds": 0.3, "settle_seconds": 0, "loads": [load | extras]}
                plan = {"kind": "soak", "name": text[-40:], "phases": [phase | extras]}
                reply = self.ask(request | {"plan": plan | extras})
                self.assertEqual(reply["type"], "result", reply)
                self.assertEqual(json.loads(reply["body"])["verdict"], "pass")
                self.assertNotIn("private-words", reply["body"])
            # No load runs under a kind that has fewer guards, and no client changes the mode.
            for kind in "exec", "profile", "import", "curve-modes":
                other = {"plan": plan | {"kind": kind},
                         "state_dir": str(Path(self.site.env["JETWATT_STATE_DIR"]).resolve())}
                self.assertEqual(self.ask(request | other)["type"], "invalid")
            for key, path in [("worker", program), ("root", self.site.folder)]:
                self.assertEqual(self.ask(request | {"plan": plan, key: str(path)})["type"], "declined")
        self.assertFalse(ran.exists())


@unittest.skipUnless(shutil.which("systemd-analyze"), "needs systemd")
class Due(Case):
    def due(self, hours_late, fired_ago=0, zone="UTC", **properties):
        """Whether a soak starts, `hours_late` after its daily time. A stand-in for systemctl describes the timer."""
        now = time.time()
        daily = time.strftime("*-*-* %H:%M:%S UTC", time.gmtime(now - hours_late * 3600))
        properties = {"LastTriggerUSec": time.strftime("%a %F %T UTC", time.gmtime(now - fired_ago)),
                      "TimersCalendar": f"{{ OnCalendar={daily} ; next_elapse=n/a }}",
                      "RandomizedDelayUSec": "1h"} | properties
        self.site.write("systemctl", '#!/bin/sh\nprintenv "${3#--property=}"\n').chmod(0o755)
        env = properties | {"PATH": f"{self.site.folder}:{os.environ['PATH']}", "TZ": zone}
        done = subprocess.run([SOURCE / "systemd/soak-is-due", "x.timer"], env=env, capture_output=True, text=True)
        self.assertEqual(done.stderr, "")
        return done.returncode == 0

    def test_only_within_the_random_delay(self):
        for zone in ["UTC", "Asia/Kolkata"]:
            self.assertEqual([self.due(hours, zone=zone) for hours in (0, 0.99, 1.2, 11, 23.5)],
                             [True, True, False, False, False])

    def test_a_start_by_hand_or_by_another_trigger_passes(self):
        self.assertTrue(self.due(11, fired_ago=3600))
        self.assertTrue(self.due(11, LastTriggerUSec=""))
        self.assertTrue(self.due(11, LastTriggerUSec="n/a"))
        self.assertTrue(self.due(11, TimersMonotonic="{ OnBootUSec=1h ; next_elapse=1h }"))


if __name__ == "__main__":
    unittest.main()
