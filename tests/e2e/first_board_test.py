"""`first-board` on the simulated board, with stand-ins for the system's tools."""
import json
import tarfile
import unittest

from harness import Case

TOOLS = {"systemctl": "echo ActiveState=active", "journalctl": "echo started",
         "nvpmodel": '[ "$1" = -p ] && exec "$JETWATT_ROOT/usr/sbin/nvpmodel" "$@"; exit 3',
         "tegrastats": "echo 'RAM 1/8MB'; exec sleep 60"}


class FirstBoard(Case):
    def test_it_gathers_one_file_and_judges_each_assumption(self):
        for tool, body in TOOLS.items():
            self.site.write(tool, f"#!/bin/sh\n{body}\n").chmod(0o755)
        self.site.env["PATH"] = f"{self.site.folder}:{self.site.env['PATH']}"
        archive = self.site.folder / "board.tar"
        with self.site.sim("--fault", "over-current"), self.site.daemon():
            self.site.run("exec", "--", "true", "a secret")
            result = self.site.json("first-board", "-o", archive, "--duration", "12s", "--label", "carrier X")
        outcomes = {each["name"]: each["outcome"] for each in result["assumptions"]}
        self.assertEqual(outcomes, {"cycles_under_throttling": "held", "event_cost": "held", "counters": "failed",
                                    "cuda_in_sandbox": "held", "power_between_turns": "not_tested",
                                    "clock_caps": "held", "mode_file": "held"}, result)
        self.assertIn("the simulated board has none", result["assumptions"][2]["detail"])
        self.assertTrue(result["simulated"])
        self.assertIn("nvpmodel.txt: `nvpmodel -q` exited with status 3", result["not_gathered"])

        with tarfile.open(archive) as tar:
            files = {item.name.split("/", 1)[1]: tar.extractfile(item).read() for item in tar if item.isfile()}
        self.assertLessEqual({"status.json", "check.json", "soak.json", "profile.json", "tegrastats.log", "journal.txt",
                              "optimize.json", "mode.conf", "assumptions.json", "root/etc/nv_tegra_release"},
                             set(files))
        self.assertFalse([name for name, content in files.items() if b"a secret" in content])
        soak = json.loads(files["soak.json"])
        self.assertEqual(self.site.json("show", self.site.write("a.jwrun", files[f"run-{soak['id']}.jwrun"])), soak)
        self.assertEqual(soak["label"], "carrier X")

    def test_a_file_that_cannot_be_written_is_refused_before_any_load(self):
        self.assertRefused(("first-board", "-o", self.site.folder / "none/board.tar"), "--output")
        self.assertFalse(self.site.state.exists())


if __name__ == "__main__":
    unittest.main()
