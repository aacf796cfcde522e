"""`explain --script` writes a program that times what was advised. A stand-in takes PyTorch's place."""
import contextlib
import json
import sqlite3
import subprocess
import sys
import unittest
from pathlib import Path

from harness import Case

HOSTILE = '"""\'\\N{x} {0} \\"); raise SystemExit(7) # é\\'


class Script(Case):
    def run_script(self, path):
        done = subprocess.run([sys.executable, "-B", path, "1"], capture_output=True, text=True,
                              env={"PYTHONPATH": str(Path(__file__).with_name("stand_in_torch"))})
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def gains(self, output):
        """The measured and the promised gain, by the change's name."""
        rows = [line.split() for line in output.splitlines() if line.endswith(" %")]
        return {row[0]: (float(row[2]), float(row[4])) for row in rows}

    def script_of(self, result):
        """The output of the script for the stored run, once that has been replaced with this result."""
        with contextlib.closing(sqlite3.connect(self.site.state / "history.db")) as history, history:
            history.execute("UPDATE runs SET result = ?", (json.dumps(result),))
        path = self.site.folder / "shown.py"
        self.site.json("show", "last", "--script", path)
        return self.run_script(path)

    def test_the_script_times_each_advised_change_beside_its_promise(self):
        path = self.site.folder / "advice.py"
        with self.site.sim():
            result = self.site.json("explain", "--size", "3000x2560x1024", "--duration", "0.3s", "--script", path)
        output = self.run_script(path)
        self.assertIn("SIMULATED", output)
        self.assertRegex(output, r"plain +10\.00\n")
        layout = next(each for each in result["explanation"]["advice"] if each["topic"] == "layout")
        self.assertEqual(self.gains(output)["transposed"], (10, round((layout["gain_ratio"] - 1) * 100, 1)))
        self.site.json("follow", "--script", self.site.folder / "followed.py")
        self.assertEqual((self.site.folder / "followed.py").read_text(), path.read_text())

        result["board"]["module"] = result["board"]["model"] = HOSTILE
        result["explanation"]["advice"] = [{"text": HOSTILE, "gain_ratio": 1.5, "topic": "mode"}] + [
            {"topic": topic, "phase": phase, "gain_ratio": 1.25} for topic, phase in (
                ("precision", "bf16 default"), ("layout", "fp16 default, NT"), ("blocks", "fp16 default, blocks"),
                ("shape", "fp16 default, best size"))]
        output = self.script_of(result)
        self.assertEqual(self.gains(output),
                         {"bf16": (4, 25), "transposed": (20, 25), "in_blocks": (30, 25), "best_size": (0, 25)})
        self.assertEqual(output.count(HOSTILE), 2)

        result["explanation"]["advice"] = []
        self.assertIn("advised no change", self.script_of(result))

    def test_a_script_that_cannot_be_written_is_refused_before_the_run(self):
        self.site.board()
        self.assertRefused(["explain", "--script", self.site.folder / "absent/advice.py"], "--script", "cannot write")
        self.assertRefused(["explain", "--script", self.site.folder / "advice.py", "--detach"], "jetwatt follow")
        self.assertRefused(["explain", "--precision", "fp16,int8"], "one precision")
        self.assertEqual(self.site.json("runs")["runs"], [])

    def test_another_kind_of_run_has_no_script(self):
        self.site.board()
        self.site.run("exec", "--", "true")
        self.assertRefused(["show", "last", "--script", self.site.folder / "advice.py"], "jetwatt explain")
        self.assertFalse((self.site.folder / "advice.py").exists())


if __name__ == "__main__":
    unittest.main()
