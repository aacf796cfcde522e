"""The charts and the layout of reports, as a reader meets them in Chromium."""
import contextlib
import datetime
import json
import shutil
import tempfile
import unittest

import browser
from harness import SOURCE, Site, eventually, fetch

PHONE, DESKTOP, PAPER = 375, 1280, 688
HOUR = 3600
LOG_START = datetime.datetime(2025, 5, 6, 10)
LOG_SECONDS, SPIKE, GAP = 72 * HOUR, 41 * HOUR + 12 * 60 + 40, range(12 * HOUR, 18 * HOUR)
PHASE = "</svg><img src=x> a phase with a name that is much longer than its box"
PLAN = {"load": {"precision": "fp16", "size": 2048, "tune": "off"},
        "phases": [{"name": PHASE, "type": "idle", "duration": "1s"},
                   {"name": "`load`", "duration": "3s", "settle": "0s"}]}
# Whatever is wider than its place, and would be cut off or would have to be scrolled to.
CUT_OFF = """[document.documentElement, ...document.querySelectorAll('.scroll, figcaption, .readout, td')]
    .filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.tagName + ' ' + e.textContent.slice(0, 60))"""


def days_of_log():
    """A line every 20 s at 10 W and 50 °C, but for six hours without any, and one line at 24.5 W and 81.5 °C."""
    for second in range(0, LOG_SECONDS, 20):
        if second not in GAP:
            milliwatts, celsius = (24500, 81.5) if second == SPIKE else (10000, 50)
            yield (f"{LOG_START + datetime.timedelta(seconds=second):%m-%d-%Y %H:%M:%S} RAM 1/8MB CPU [1%@729] "
                   f"GR3D_FREQ 9% gpu@{celsius}C VDD_IN {milliwatts}mW/1mW VDD_SOC 2000mW/1mW\n")


class InChromium(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        site = cls.site = Site(stack.enter_context(tempfile.TemporaryDirectory(prefix="jetwatt-")))
        cls.tab = stack.enter_context(browser.tab(site.folder))
        site.state.mkdir()
        shutil.copyfile(SOURCE / "tests/e2e/golden/history-f906b85.db", site.state / "history.db")
        site.configure("history: {max_age: 36500d}")
        runs = {run["kind"]: [run["id"]] for run in site.json("runs", "--limit", 100)["runs"]}
        for name in "optimize", "traced", "enclosure":
            runs[name] = [site.write(f"{name}.jwrun", (SOURCE / "tests/fuzz/seeds/run_file" / name).read_bytes())]
        runs["days"] = [site.json("import", site.write("days.log", "".join(days_of_log())))["id"]]
        with site.sim():
            runs["phases"] = [site.json("soak", site.write("plan.yaml", json.dumps(PLAN)))["id"]]
        site.run("exec", "--", "sh", "-c", "sleep 0.1 `true` >/dev/null")
        runs["quoted"] = ["last"]
        runs["comparison"] = runs["phases"] * 2
        cls.pages = {name: site.folder / f"{name}.html" for name in runs}
        for name, ids in runs.items():
            done = site.run("report", *ids, "-o", cls.pages[name])
            assert done.returncode == 0, done.stderr

    def open(self, name, width=DESKTOP):
        self.tab.open("about:blank", width)
        self.tab.open(self.pages[name].as_uri(), width)

    def readout(self, chart):
        return self.tab.all(f"{chart} .readout > *")[1:]

    def at(self, second, chart="#power"):
        return self.tab.place(f"{chart} .plot", second / LOG_SECONDS)

    def ticks(self, chart="#power"):
        return self.tab.all(f"{chart} .zoom-layer text")

    def test_nothing_is_cut_off_on_a_phone_a_desktop_or_paper(self):
        self.addCleanup(self.tab.emulate)
        self.assertLessEqual({"soak", "explain", "exec", "curve", "bench", "transfer", "import"}, set(self.pages))
        for name in self.pages:
            self.open(name)
            for width, media in (PHONE, "screen"), (DESKTOP, "screen"), (PAPER, "print"):
                with self.subTest(name=name, width=width):
                    self.tab.resize(width)
                    self.tab.emulate(media)
                    self.assertEqual(self.tab.value(CUT_OFF), [])
            if name not in ("quoted", "phases", "comparison"):
                self.assertNotRegex(self.tab.value("document.body.innerText"), "`.+`", name)

    def test_the_screen_can_be_dark_but_paper_is_light(self):
        self.addCleanup(self.tab.emulate)
        self.open("days")
        for media, scheme, white in ("screen", "light", True), ("screen", "dark", False), ("print", "dark", True):
            self.tab.emulate(media, scheme)
            colour = self.tab.value("getComputedStyle(document.body).backgroundColor")
            self.assertEqual(colour == "rgb(255, 255, 255)", white)

    def test_without_javascript_the_peaks_have_their_time_of_day(self):
        self.tab.call("Emulation.setScriptExecutionDisabled", value=True)
        self.addCleanup(self.tab.call, "Emulation.setScriptExecutionDisabled", value=False)
        self.open("days", PHONE)
        self.assertEqual(self.tab.all(".scripted"), [])
        self.assertEqual(self.tab.all("figcaption .peak"),
                         ["peak 24.5 W at May 08 03:12:40 UTC", "peak 81.5 °C (gpu) at May 08 03:12:40 UTC"])
        self.assertIn("May 08", self.tab.all("#power text"))
        self.assertEqual(self.tab.all("#power path.line", "e.getAttribute('d').split('M').length - 1"), [2])
        self.assertNotIn("Point at a chart", self.tab.value("document.body.innerText"))

    def test_a_mouse_reads_all_timelines_and_a_gap_has_no_data(self):
        self.open("days")
        self.tab.hover(self.at(SPIKE + 400))
        self.assertRegex(self.readout("#power")[0], r"^May 08 03:1\d:\d0 to 03:1\d:\d0 UTC$")
        self.assertRegex(self.readout("#power")[-1], r"^module 12\.\d W \(10\.0 to 24\.5\)$")
        self.assertEqual(self.readout("#temperature"), ["gpu 54.5 °C"])
        self.tab.hover(self.at(15 * HOUR))
        self.assertEqual(self.readout("#temperature"), ["gpu no data"])
        self.tab.hover({"x": 1, "y": 1})
        self.assertEqual(self.tab.all(".readout, .cursor"), [])

    def test_a_drag_zooms_all_timelines_to_more_detail_and_a_button_leads_back(self):
        self.open("days")
        self.tab.drag(self.at(39.5 * HOUR), self.at(43.5 * HOUR))
        self.assertEqual(self.ticks(), self.ticks("#temperature"))
        self.assertRegex(self.tab.all("#zoom p")[0], r"^May 08 01:\d\d:\d\d to 05:.* A point covers 2 min 20 s\.$")
        # The mark of the peak and the top of its band both stand 12 min 40 s after the tick of 03:00.
        ticks = dict(self.tab.all("#power .zoom-layer text", "[e.textContent, e.x.baseVal[0].value]"))
        left, width = self.tab.all("#power .plot", "[e.getBoundingClientRect().x, e.clientWidth]")[0]
        expected = ticks["03:00"] + (ticks["04:00"] - ticks["03:00"]) * 760 / HOUR
        self.assertAlmostEqual(self.tab.place("#power circle.peak")["x"] - left, expected, delta=2)
        band = self.tab.all("#power .detail .band", "e.getAttribute('d').slice(1)")[0]
        top = min((tuple(map(float, point.split(",")))[::-1] for point in band.split()))
        self.assertAlmostEqual(top[1] / 1000 * width, expected, delta=6)
        self.assertEqual(self.tab.value(CUT_OFF), [])
        button = self.tab.place("#zoom button:last-child")
        self.tab.drag(button, button)
        self.assertEqual((self.ticks(), self.tab.all("#zoom", "e.hidden")), ([], [True]))

    def test_a_finger_reads_zooms_and_still_scrolls(self):
        self.tab.call("Emulation.setTouchEmulationEnabled", enabled=True)
        self.addCleanup(self.tab.call, "Emulation.setTouchEmulationEnabled", enabled=False)
        self.open("days", PHONE)
        self.tab.touch(self.at(SPIKE - HOUR))
        eventually(lambda: "to 24.5" in "".join(self.readout("#power")), what="a touch near the spike reads it")
        self.assertEqual(self.tab.value(CUT_OFF), [])
        self.tab.touch(self.tab.place("#zoom [title='Zoom in']"))
        eventually(self.ticks, what="the button zooms")
        self.assertRegex(self.tab.all("#zoom p")[0], "^May 07 15:.* to May 08 15:")
        start = self.at(HOUR)
        before, time = self.tab.value("scrollY"), self.readout("#power")[0]
        self.tab.touch(*({"x": start["x"], "y": start["y"] + step} for step in range(0, 100, 20)))
        eventually(lambda: self.tab.value("scrollY") < before, what="the page scrolls")
        self.assertEqual(self.readout("#power")[0], time)

    def test_the_keyboard_reads_and_zooms(self):
        self.open("days")
        self.tab.value("document.querySelector('#temperature .plot').focus()")
        self.tab.press("Home")
        self.assertEqual(self.readout("#temperature"), ["May 06 10:00:00 to 10:02:20 UTC", "gpu 50.0 °C"])
        self.assertIn("gpu 50.0 °C", self.tab.all("[role=status]")[0])
        self.tab.press("+", "+", "ArrowRight")
        self.assertEqual(self.readout("#temperature")[0], "May 06 10:02:20 to 10:04:40 UTC")
        self.assertIn("12:00", self.ticks())
        self.tab.press("End")
        self.assertIn("May 09", self.tab.all("#zoom p")[0])
        self.tab.press("Escape")
        self.assertEqual(self.tab.all(".zoom-layer, .readout"), [])

    def test_the_live_page_keeps_its_zoom_and_cursor_until_the_range_changes(self):
        folder = self.site.folder / "live"
        folder.mkdir()
        site = Site(folder)
        site.board()
        with site.daemon() as daemon:
            eventually(lambda: b"id='power'" in fetch(daemon.port, "/?range=5m"), what="the recorder has a sample")
            self.tab.open(f"http://127.0.0.1:{daemon.port}/?range=5m", DESKTOP)
            self.tab.drag(self.tab.place("#power .plot", 0.5), self.tab.place("#power .plot", 0.9))
            self.tab.hover(self.tab.place("#power .plot"))
            before, start = (self.ticks(), self.readout("#power")), self.tab.all("#time-data", "e.dataset.start")
            self.assertRegex(before[1][0], r"\d\d:\d\d:\d\d UTC")
            self.assertRegex(before[0][0], r"\d\d:\d\d|^\w+ \d\d$")
            eventually(lambda: self.tab.all("#time-data", "e.dataset.start") != start, what="the charts are refreshed")
            self.assertEqual((self.ticks(), self.readout("#power")), before)
            self.tab.value("document.querySelector('#ranges a:last-child').click()")
            eventually(lambda: not self.tab.all(".zoomed"), what="another range ends the zoom")

    def test_the_dots_of_a_curve_answer_with_both_values(self):
        for name, chart in ("curve", "#curve figure"), ("optimize", "#frontier"):
            self.open(name)
            self.tab.hover(self.tab.place(f"{chart} circle"))
            self.assertRegex(self.readout(chart)[0], r"\d \w*(OP|frames?)?/s at [\d.]+ W")
        self.open("transfer")
        self.tab.value("document.querySelector('#transfers .plot').focus()")
        self.tab.press("ArrowRight")
        self.assertRegex(self.readout("#transfers")[0], r"^\d+ \w*B, .*: [\d.]+ \w?B/s$")

    def test_phase_names_are_whole_and_users_text_stays_text(self):
        self.open("phases", PHONE)
        self.assertEqual(self.tab.all("#phase-strip figcaption span span"), [PHASE, "`load`"])
        self.assertIn("`load`", self.tab.all("#phases td")[8])
        self.tab.hover(self.tab.place("#power .plot", 0.05))
        self.assertEqual(self.readout("#power")[0], "0 s, " + PHASE)
        self.assertEqual(self.tab.all("img, #clock .shade"), [])
        self.tab.value("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
        self.assertIsNone(self.tab.value("window.ran"))
        self.open("quoted")
        self.assertIn("`true`", self.tab.all("#command code")[-1])

    def test_a_comparison_reads_both_runs(self):
        self.open("comparison")
        self.tab.hover(self.tab.place("#power .plot", 0.9))
        first, second = self.readout("#power")[1:]
        self.assertRegex(first, r" [\d.]+ W")
        self.assertEqual(first.split(" W")[0].split()[-1], second.split(" W")[0].split()[-1])


if __name__ == "__main__":
    unittest.main()
