"""Plans and configurations as people save them, and past their limits."""
import json
import unittest

from harness import Case

PLAN = "name: '1'\nload: {device: cpu}\nphases:\n  - type: idle\n    duration: 15m\nchecks:\n  max_sag: 10%\n"
CONFIG = "# Ours.\nbudget: 15W\nhistory:\n  max_size: 20MB\n"


class SavedFiles(Case):
    def check(self, content):
        return "config", "check", self.site.write("a.yaml", content)

    def test_each_form_equals_the_clean_one(self):
        for clean in (PLAN, CONFIG):
            want = self.site.json(*self.check(clean))
            for saved in (clean.replace("\n", "\r\n").encode("utf-16"), clean.encode("utf-8-sig"), clean.upper(),
                          "".join(f"  {line} \t\n\n" for line in clean.splitlines()), clean.replace("\n", "\r\n")):
                self.assertEqual(self.site.json(*self.check(saved)), want, saved)

    def test_a_prompt_or_a_torn_line_is_named(self):
        for above in ("$ cat a.yaml", "root@bot:/etc# cat a.yaml", "[me@bot ~]$ cat a.yaml", "```yaml"):
            self.assertRefused(self.check(f"{above}\n{CONFIG}"), "a.yaml:1:", "prompt")
        for indent in ("\t", "\xa0\xa0"):
            indented = f"load:\n{indent}name: x\nphases: [{{duration: 1}}]\n"
            self.assertRefused(self.check(indented), "a.yaml:2:", "plain spaces")
        self.assertRefused(self.check(PLAN + 'description: "ab'), "a.yaml:8:", "torn")
        self.assertRefused(self.check(CONFIG.replace("\n", "\r")), "carriage return")
        self.assertRefused(self.check(PLAN + "  max_sa"), "a.yaml:8:", '"max_sag"')
        self.assertRefused(self.check(PLAN + "  min_input_voltage:"), "min_input_voltage has no limit")

    def test_too_much_is_refused_with_its_limit(self):
        def plan(repeat, **more):
            return json.dumps({"phases": [{"repeat": repeat, "phases": [{"duration": 1}] * 2}], **more})
        self.assertRefused(self.check("#" * 300_000), "256 KiB")
        self.assertRefused(self.check(plan(501)), "1000 phases")
        self.assertRefused(("soak", "--size", 262_145), "262144")
        self.site.board()
        with self.site.daemon():
            many_gpus = plan(125, load={"gpu": list(range(17))})
            self.assertRefused(("soak", self.site.write("a.yaml", many_gpus)), "fewer phases")


if __name__ == "__main__":
    unittest.main()
