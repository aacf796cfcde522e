"""The HTML report, as Chromium lays it out."""
import html
import json
import re
import shutil
import subprocess
import unittest

from harness import Case

NAME = "<img src=x> & </title>"
PLAN = f"""\
name: "{NAME}"
load: {{precision: fp16, size: 2048, tune: off}}
phases: [{{name: "</svg><img src=y>", duration: 3s, settle: 1s}}]
checks: {{min_input_voltage: 5.2V}}
"""
# A page around the report asks the questions, in a frame of a phone's width.
PROBE = """<pre></pre><iframe src="run.html" width="360" onload="
  const page = this.contentDocument, all = (query, of) => [...page.querySelectorAll(query)].map(of);
  const texts = query => all(query, e => e.textContent.trim());
  document.querySelector('pre').textContent = JSON.stringify({
    head: texts('#simulated, h1, #verdict'), check: texts('#checks td'),
    rails: texts('#power figcaption [data-values]'), sections: all('section', e => e.id),
    foreign: all('script:not(:last-of-type), img, link, [src], [href]', e => e.tagName),
    drawn: all('figure:has(path.line)', e => e.querySelector('path.line').getBBox().width > 0 && e.id),
    edges: all('.plot', e => e.getBoundingClientRect().left + ' ' + e.getBoundingClientRect().right),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth})"></iframe>"""


class Report(Case):
    def look(self):
        if not shutil.which("chromium") or shutil.which("chromium").startswith("/snap/"):
            self.skipTest("needs Chromium from a package; Ubuntu has only a snap, which cannot read the test's files")
        done = self.site.run("report", "last", "-o", self.site.folder / "run.html")
        self.assertEqual(done.returncode, 0, done.stderr)
        dom = subprocess.run(
            ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files",
             "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server",
             f"--user-data-dir={self.site.folder}/profile",
             "--dump-dom", self.site.write("probe.html", PROBE).as_uri()],
            capture_output=True, text=True, timeout=120, check=True).stdout
        return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom)[1]))

    def test_a_failed_simulated_soak_on_a_phone(self):
        with self.site.sim():
            check = self.site.json("soak", self.site.write("plan.yaml", PLAN), status=1)["checks"][0]
        page = self.look()
        self.assertIn("SIMULATED", page["head"][0])
        self.assertEqual(page["head"][1:], [NAME, "FAILsimulated"])
        self.assertEqual(page["check"][2:5], [f"{check[key]:.2f} V" for key in ("limit", "value", "margin")])
        self.assertEqual(page["sections"],
                         ["checks", "qualification", "timelines", "phases", "gap", "provenance"])
        self.assertEqual(page["drawn"], ["throughput", "power", "clock", "temperature", "voltage", "current", "load",
                                         "fan", "other-clocks", "memory"])
        self.assertEqual([rail.split()[0] for rail in page["rails"][:3]], ["VDD_CPU_GPU_CV", "VDD_SOC", "unmetered"])
        self.assertEqual((page["foreign"], len(set(page["edges"])), page["overflow"]), ([], 1, 0))

    def test_an_unknown_run_leaves_the_file_alone(self):
        kept = self.site.write("run.html", "kept")
        self.assertRefused(("report", "7", "-o", kept), "no runs")
        self.assertEqual(kept.read_text(), "kept")


if __name__ == "__main__":
    unittest.main()
