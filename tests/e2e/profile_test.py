"""`profile`, and the GPU's hardware counters in it and in `exec`. A stand-in worker reports the counters."""
import csv
import json
import signal
import sys
import unittest

from harness import CPU_SOAK, Case, eventually

# An Orin whose tensor cores are idle, from `idle` seconds after the worker's start.
WORKER = """
import json, select, sys, time
start, hardware = time.monotonic(), {"name": "Orin", "architecture": 87, "sms": 8, "integrated": True}
while not select.select([0], [], [], 0.1)[0]:
    on = time.monotonic() - start > float(sys.argv[1])
    reading = {"end_seconds": time.monotonic(), "seconds": 0.1, "clock_hertz": 1.02e9, "busy_ratio": on * 0.99,
               "sm_active_ratio": on * 0.95, "issue_ratio": on * 0.8, "l2_bytes_per_second": on * 3e10}
    print(json.dumps({"hardware": hardware, "readings": [reading]}), flush=True)
"""

# It reads in turns, as on a Jetson: one at once, and one that never ends after the program has started.
TURNS = """
import json, os, select, sys, time
def report(**fields):
    print(json.dumps({"readings": [], **fields}), flush=True)
def read(busy):
    report(in_turn=True, hardware={"name": "Orin", "architecture": 87, "sms": 8, "integrated": True},
           readings=[{"end_seconds": time.monotonic(), "seconds": 0.1, "clock_hertz": 1.02e9, "busy_ratio": busy,
                      "sm_active_ratio": busy, "issue_ratio": 0.88 * busy}])
read(0)
time.sleep(0.5)
open(sys.argv[1], "w").close()
report(in_turn=False)
assert os.read(0, 1) == b"t"
while not select.select([0], [], [], 0.1)[0]:
    read(0.99)
"""

# A program with the library that is named mapped into it.
LOADS_LIBRARY = """
import mmap, sys, time
with open(sys.argv[1]) as library, mmap.mmap(library.fileno(), 0, prot=mmap.PROT_READ):
    time.sleep(4)
"""


class Counters(Case):
    def setUp(self):
        super().setUp()
        self.site.board()

    def count(self, idle_seconds):
        self.site.script_worker(f"exec {sys.executable} {self.site.write('counters.py', WORKER)} {idle_seconds}")

    def test_exec_names_the_limiter_with_remedies_and_marks_the_start_up(self):
        self.count(2)
        with self.site.daemon():
            text = self.site.run("exec", "--", "sleep", "5").stdout
        for words in ("Limiter: CUDA cores", "Tensor cores in use", "PyTorch:", "TensorRT:", "cudnn_conv_algo_search"):
            self.assertIn(words, text)
        phase = self.site.json("show", "last")["phases"][0]
        self.assertEqual((phase["limiter"], phase["gpu"]["dram_bytes_per_second"]), ("cuda_cores", None))
        self.assertAlmostEqual(phase["gpu"]["busy_ratio"], 0.99)
        page = self.site.run("report", "last", "-o", "-").stdout
        for words in (">start-up<", ">working<", "id='counters'", "id='program'"):
            self.assertIn(words, page)
        rows = list(csv.DictReader(self.site.run("export", "last").stdout.splitlines()))
        self.assertAlmostEqual(float(rows[-2]["gpu_sm_active_ratio"]), 0.95)

    def test_remedies_are_for_the_framework_that_a_child_of_the_command_has_loaded(self):
        self.count(1)
        program = sys.executable, self.site.write("model.py", LOADS_LIBRARY), self.site.write("libnvinfer.so.10", "x")
        with self.site.daemon():
            text = self.site.run("exec", "--", "sh", "-c", '"$@"; true', "sh", *program).stdout
        self.assertIn("TensorRT:", text)
        self.assertNotIn("PyTorch:", text)

    def test_the_first_turn_is_over_before_the_command_starts_and_the_others_follow(self):
        released = self.site.folder / "released"
        self.site.script_worker(f"exec {sys.executable} {self.site.write('turns.py', TURNS)} {released}")
        run = json.loads(self.site.run("exec", "--json", "--", "sh", "-c", f"test -e {released} && sleep 2").stdout)
        self.assertEqual((run["command"]["exit_status"], run["phases"][0]["limiter"]), (0, "cuda_cores"))

    def test_missing_counters_cost_a_note_and_nothing_else(self):
        for worker, words in (("""echo '{"readings": [], "failure": "Another profiler has them"}'""",
                               "Another profiler"),
                              ("exit 3", "ended early"), ("echo hello; exec sleep 60", "not a protocol message")):
            self.site.script_worker(worker)
            run = json.loads(self.site.run("exec", "--json", "--", "true").stdout)
            self.assertIn(words, " ".join(run["notes"]))
            self.assertEqual((run["phases"][0]["gpu"], run["command"]["exit_status"]), (None, 0))
            self.assertRefused(["exec", "--counters", "on", "--", "touch", self.site.folder / "ran"], words, status=1)
            self.assertFalse((self.site.folder / "ran").exists())
            unasked = json.loads(self.site.run("exec", "--json", "--counters", "off", "--", "true").stdout)
            self.assertNotIn("counters", " ".join(unasked["notes"]))
        self.assertRefused(["profile", "--counters", "maybe"], "auto")

    def test_a_program_that_never_uses_the_gpu_is_told_so(self):
        self.count(999)
        self.assertIn("The GPU did no work", self.site.run("exec", "--", "sleep", "1").stdout)

    def test_a_profile_is_stored_and_ends_early_on_ctrl_c(self):
        self.count(0)
        with self.site.start("profile", "--duration", "1h", "--json") as profile:
            eventually(lambda: self.site.json("runs")["runs"] and self.site.json("show", "last")["seconds"] > 1)
            profile.send_signal(signal.SIGTERM)
            run = json.load(profile.stdout)
            self.assertEqual(profile.wait(30), 0)
        self.assertEqual((run["kind"], run["verdict"], run["command"], run["phases"][0]["limiter"]),
                         ("profile", None, None, "cuda_cores"))

    def test_a_profile_blocks_no_soak_and_outlives_the_daemon(self):
        with self.site.daemon() as daemon, \
                self.site.start("profile", "--duration", "1h", "--counters", "off", "--json") as profile:
            eventually(lambda: self.site.json("runs")["runs"])
            self.assertEqual(self.site.json(*CPU_SOAK, "--duration", "1s")["verdict"], "pass")
            daemon.terminate()
            daemon.wait(30)
            self.assertEqual(self.site.json("show", "1")["verdict"], "aborted")
            eventually(lambda: len(self.site.json("runs")["runs"]) == 3)
            profile.terminate()
            self.assertIn("only the rest", " ".join(json.load(profile.stdout)["notes"]))

    def test_without_counters_the_drivers_load_still_shows_a_waiting_gpu(self):
        next(self.site.root.glob("sys/devices/**/*gpu*/load")).write_text("280\n")
        phase = self.site.json("profile", "--duration", "6s", "--counters", "off")["phases"][0]
        self.assertEqual((phase["limiter"], phase["gpu"]), ("host", None))


if __name__ == "__main__":
    unittest.main()
