"""The names of a program's threads, kernels, counters and timers stay text in everything that jetwatt writes."""
import csv
import html.parser
import io
import json
import re
import sys
import unittest
from xml.etree import ElementTree

from harness import Case, fetch
from trace_test import FAKES, PRELUDE

# As the program gives each name, and as jetwatt shows it. Linux keeps 15 bytes of a thread's name.
NAMES = {b'<img>"x\'&\\{}': '<img>"x\'&\\{}', b"=1+1,2": "=1+1,2", b"a) R\n\x1b[2J\xff": "a) R??[2J?"}
# StatsD cannot carry a space or = in a name, and jetwatt drops a line whose name is not printable.
ITEMS = ['<img>"x\'&\\{}', "+1+1"]
DROPPED = [b"\x1b[2J", b"\xff"]

PROGRAM = PRELUDE + f"""
import hashlib, socket, threading
def work(name):
    ctypes.CDLL(None).prctl(15, name)
    end = time.monotonic() + 6  # Where reading threads is costly, jetwatt does so only every 4 s.
    while time.monotonic() < end:
        hashlib.sha256(bytes(1 << 20))
        time.sleep(0.002)
start()
workers = [threading.Thread(target=work, args=[name]) for name in {list(NAMES)}]
for worker in workers:
    worker.start()
statsd = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
while any(worker.is_alive() for worker in workers):
    for name in {list(NAMES)}:
        kernels(name)
    for name in {[item.encode() for item in ITEMS] + DROPPED}:
        statsd.sendto(b"%s:1|c\\n%s:5|ms" % (name, name), os.environ["JETWATT_STATSD"])
    time.sleep(0.02)
"""


class Page(html.parser.HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


class UsersText(Case):
    def output(self, name, *args):
        """A file that the command writes. Reading it fails unless it is UTF-8."""
        path = self.site.folder / name
        done = self.site.run(*args, "-o", path)
        self.assertEqual(done.returncode, 0, done.stderr)
        return path.read_text(encoding="utf-8")

    def assertShows(self, text, names):
        self.assertNotRegex(text, "[\x1b\ufffd]")
        for name in names:
            self.assertIn(name, text)

    def test_names_stay_text_in_every_output(self):
        self.site.board()
        self.site.env["LD_LIBRARY_PATH"] = str(FAKES)
        self.site.env.pop("CUDA_INJECTION64_PATH", None)
        names = set(NAMES.values())
        checks = [f"max_p99.{item}" for item in ITEMS]
        junit = self.site.folder / "junit.xml"
        with self.site.daemon() as daemon:
            done = self.site.run("exec", "--trace", "--counters", "off", "--junit", junit,
                                 *(f"--check={check}=1ms" for check in checks), "--", sys.executable,
                                 self.site.write("program.py", PROGRAM))
            self.assertEqual(done.returncode, 1, done.stderr)
            metrics = daemon.scrape()
            live_pages = [fetch(daemon.port, path).decode() for path in ("/", "/runs/1")]

        with self.subTest("terminal"):
            self.assertShows(done.stdout + done.stderr, [*names, *ITEMS])
        with self.subTest("JSON"):
            phase = self.site.json("show", "last")["phases"][0]
            self.assertLessEqual(names, {thread["name"] for thread in phase["host"]["threads"]})
            self.assertEqual({kernel["name"] for kernel in phase["trace"]["kernels"]}, names)
            self.assertEqual((set(phase["counts"]), set(phase["timers"])), (set(ITEMS), set(ITEMS)))
        with self.subTest("HTML"):
            report = self.output("report.html", "report", "last")
            self.assertShows(Page(report).text, [*names, *ITEMS])
            for markup in report, self.output("both.html", "report", "1", "1"), *live_pages:
                self.assertNotIn("img", Page(markup).tags)
                self.assertNotIn('"x\'', "".join(re.findall("<[^>]*>", markup)), "no name ends an attribute")
        with self.subTest("Perfetto"):
            events = json.loads(self.output("trace.json", "export", "last"))["traceEvents"]
            self.assertLessEqual(names, {event["name"] for event in events})
        with self.subTest("JUnit"):
            cases = " ".join(case.get("name") for case in ElementTree.parse(junit).iter("testcase"))
            self.assertShows(cases, checks)
        with self.subTest("CSV"):
            header, *rows = csv.reader(io.StringIO(self.output("samples.csv", "export", "last")))
            self.assertEqual({len(row) for row in rows}, {len(header)})
            self.assertEqual([cell for cell in header if cell.startswith(tuple("=+-@"))], [])
            self.assertShows(" ".join(header), ITEMS)
        with self.subTest("metrics"):
            counted = {json.loads(f'"{labels["name"]}"') for labels, _ in metrics.all("work_total")}
            self.assertEqual(counted, set(ITEMS))
            self.assertNotIn("\x1b", metrics.text)


if __name__ == "__main__":
    unittest.main()
