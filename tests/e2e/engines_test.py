"""Engines, cores, memory and the GPU's processes, on an AGX Orin."""
import csv
import io
import os
import re
import shutil
import subprocess
import unittest

from harness import BIN, SOURCE, Case, Metrics, answers, eventually, fetch, free_port, put

NOBODY = 65534
NAME = "<b>top\x1b 7 sec"
DROP_IN = SOURCE / "config/systemd/with-debugfs.conf"
SANDBOX = SOURCE / "systemd/jetwatt.service.d/sandbox.conf"


class Engines(Case):
    def setUp(self):
        super().setUp()
        self.site.board("agx-orin")
        self.debug = self.site.root / "sys/kernel/debug"
        vic = self.site.root / "sys/bus/platform/devices/15340000.vic/power"
        put(vic / "runtime_status", "active")
        put(vic / "runtime_active_time", 90500)
        clients = (f"{'CLIENT':<18} {'PROCESS':>18} {'PID':>8} {'SIZE':>11}\n"
                   f"{'user':<18} {NAME:>18} {2412:>8} {524288:>10}K\n"
                   f"{'total':<46} {524288:>10}K")
        for file, text in ("tegra-host1x/actmon/vic/module0/usage", 410), ("nvmap/iovmm/clients", clients):
            (self.debug / file).parent.mkdir(parents=True)
            put(self.debug / file, text)
        self.ticks = 0
        self.tick()

    def tick(self):
        """Another second on eight of the twelve cores, of which core N is busy for N tenths."""
        self.ticks += 10
        cores = [f"cpu{n} {n * self.ticks} 0 0 {(10 - n) * self.ticks}" for n in range(8)]
        put(self.site.root / "proc/stat", "\n".join([f"cpu {28 * self.ticks} 0 0 {52 * self.ticks}", *cores]))

    def status(self, *options):
        with self.site.start("status", *options) as status:
            eventually(lambda: self.tick() or status.poll() is not None)
            return status.stdout.read()

    def test_status_shows_them_with_the_processes(self):
        page = self.status()
        for line in (r"JetPack 6\.1, L4T 36\.4\.0", r"Core load, % +0 +10 +20 .* 70 off off off off",
                     r"vic +on +41 % +730 MHz +91 s", r"nvdec +off +never", r"2412 +<b>top\? 7 sec +512 MiB",
                     r"swap .* 0\.2 of 3\.7 GiB", "1500 rpm, quiet"):
            self.assertRegex(page, line)
        status = self.site.json("status")
        self.assertEqual(status["engines"]["vic"],
                         {"active": True, "active_seconds": 90.5, "hertz": 729.6e6, "load_ratio": 0.41})
        self.assertEqual(status["engines"]["nvdec"],
                         {"active": False, "active_seconds": 0, "hertz": None, "load_ratio": None})
        self.assertEqual(status["gpu_processes"], [{"pid": 2412, "name": "<b>top? 7 sec", "memory_bytes": 512 << 20}])
        self.assertEqual(status["cores"][8], {"index": 8, "online": False, "load_ratio": None})

    def test_the_daemon_serves_and_records_them_but_no_name(self):
        with self.site.daemon() as d:
            eventually(lambda: self.tick() or d.scrape().get("cpu_core_load_ratio", core="5") == 0.5)
            scrape = d.scrape()
            self.assertEqual([scrape.get(name, engine="vic")
                              for name in ("engine_active", "engine_active_seconds_total", "engine_load_ratio")],
                             [1, 90.5, 0.41])
            self.assertEqual([scrape.get("clock_hertz", domain=name) for name in ("vic", "nvdec")], [729.6e6, None])
            self.assertEqual([scrape.get("cpu_core_online", core="8"), scrape.get("cpu_core_load_ratio", core="8")],
                             [0, None])
            self.assertEqual([scrape.get("gpu_memory_used_bytes"), scrape.get("gpu_memory_processes")], [512 << 20, 1])
            eventually(lambda: self.tick() or re.search(rb"id=.cores['\"]", fetch(d.port, "/")),
                       what="the cores are drawn")
            page = fetch(d.port, "/").decode()
            for words in "vic, 730 MHz", "1 process<", "profile quiet", "JetPack 6.1", "Engine load", "Engines awake":
                self.assertIn(words, page)
            rows = list(csv.DictReader(io.StringIO(self.site.run("export", "--since", "1m").stdout)))
            self.assertEqual([rows[-1][name]
                              for name in ("engine_vic_active", "engine_vic_load_ratio", "swap_used_bytes")],
                             ["1", "0.41", str(200 << 20)])
            self.assertIn("0.5", [row["core_5_load_ratio"] for row in rows])
            stored = "".join(file.read_text(errors="replace") for file in self.site.state.glob("*.db*"))
            self.assertNotIn("7 sec", scrape.text + page + d.log() + stored)

    def test_an_unknown_release_is_shown_as_it_is(self):
        put(self.site.root / "etc/nv_tegra_release", "# R41 (release), REVISION: 0.9-rc, GCID: 1")
        self.assertIn(", L4T 41.0.9-rc, ", self.status())
        scrape = self.site.metrics()
        self.assertEqual((scrape.get("board_info", l4t="41.0.9-rc"), scrape.all("jetpack_info")), (1, []))

    @unittest.skipUnless(os.geteuid() == 0 and shutil.which("setpriv"), "needs root and setpriv")
    def test_the_drop_ins_capability_opens_debugfs_and_is_not_passed_on(self):
        self.assertGreater(DROP_IN.name, SANDBOX.name)
        [capability] = re.findall(r"^AmbientCapabilities=CAP_(\w+)$", DROP_IN.read_text(), re.M)
        self.assertIn(f"\nCapabilityBoundingSet=CAP_{capability}\n", DROP_IN.read_text())
        self.debug.chmod(0o700)
        os.chown(self.site.folder, NOBODY, NOBODY)
        program = shutil.copy(BIN / "jetwatt", self.site.folder)  # The build may be in a private home.
        user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--no-new-privs"]
        scrape = Metrics(subprocess.check_output([*user, program, "metrics"], env=self.site.env, cwd="/", text=True))
        self.assertEqual([scrape.get(name, engine="vic") for name in ("engine_active", "engine_load_ratio")], [1, None])
        self.assertIsNone(scrape.get("gpu_memory_used_bytes"))

        granted = [f"--{kind}=-all,+{capability.lower()}" for kind in ("bounding-set", "inh-caps", "ambient-caps")]
        port = free_port()
        with subprocess.Popen([*user, *granted, program, "daemon", "--listen", f"127.0.0.1:{port}"],
                              env=self.site.env, cwd="/", stderr=subprocess.DEVNULL) as daemon:
            try:
                eventually(lambda: answers(port)
                           and Metrics(fetch(port).decode()).get("engine_load_ratio", engine="vic") == 0.41)
                with open(f"/proc/{daemon.pid}/status") as status:
                    self.assertRegex(status.read(), r"CapAmb:\s+0+\n")
            finally:
                daemon.kill()


if __name__ == "__main__":
    unittest.main()
