"""The pages that the daemon serves."""
import concurrent.futures
import html
import json
import re
import signal
import unittest
import urllib.error

import browser
from events_test import record_a_brown_out_three_days_ago
from harness import CPU_SOAK, DIRECT, Case, eventually, fetch, put

NAME = "<img src=x> & </h2>"
PLAN = f"""\
name: "{NAME}"
load: {{precision: fp16, size: 2048, tune: off}}
phases: [{{name: "</small><img src=y>", duration: 5m, settle: 1s}}]
"""
# It works for 4 s or more, so that the result names its thread.
SPIN_UNTIL_FILE_EXISTS = '#!/bin/bash\nwhile ((SECONDS < 5)) || [ ! -e "$1" ]; do :; done\n'


def get(daemon, path):
    """The status, the text and the headers, whatever the status."""
    try:
        reply = DIRECT.open(f"http://127.0.0.1:{daemon.port}{path}", timeout=90)
    except urllib.error.HTTPError as refusal:
        reply = refusal
    with reply:
        return reply.status, reply.read().decode(), reply.headers


class InChromium(Case):
    def test_the_reader_keeps_their_place_in_days_of_data(self):
        record_a_brown_out_three_days_ago(self.site)
        names = ["camera." + "x" * 45 + side for side in (".left", ".right")]
        with self.site.daemon() as d, browser.tab(self.site.folder) as tab:
            self.site.json(*CPU_SOAK, "--duration", "0.2s")
            tab.open(f"http://127.0.0.1:{d.port}/", width=375)

            def top(query):
                return tab.value(f"document.querySelector({query!r}).getBoundingClientRect().top")

            tab.value("scrollBy(0, ranges.getBoundingClientRect().top - 200);"
                      "var week = ranges.children[4]; week.focus(); week.click()")
            eventually(lambda: tab.all("#ranges [aria-current]") == ["7 days"], what="the range is drawn")
            self.assertAlmostEqual(top("#ranges"), 200, delta=2)
            self.assertEqual(tab.value("[location.search, document.activeElement === week]"), ["?range=7d", True])
            self.assertIn("brown-out is likely", tab.all("#past-answer")[0])

            tab.value("""routine.open = true;
                var link = runs.querySelector('a'), table = runs.querySelector('.scroll');
                document.styleSheets[0].insertRule('#runs table { min-width: 900px }');
                link.focus(); runs.scrollIntoView(); table.scrollLeft = 40;
                var power = head.querySelector('b').firstChild;
                getSelection().setBaseAndExtent(power, 0, power, power.length)""")
            before = top("#runs h2")
            put(self.site.hwmon("ina3221") / "curr1_input", 4400)
            self.site.run("exec", "--counters", "off", "--", "sh", "-c", "exit 7")
            eventually(lambda: all(self.site.run("count", name).returncode == 0 for name in names)
                       and tab.all("#counts > div > :first-child") == names, what="both counters have a tile")
            self.assertEqual(tab.all("html", "e.scrollWidth - e.clientWidth"), [0])
            eventually(lambda: tab.value("String(getSelection())") == "22.0 W", what="the selected figure follows")
            eventually(lambda: len(tab.all("#runs a")) == 2, what="the new run is listed, in a long range too")
            self.assertEqual(tab.all("#runs td")[1], "exit status 7")
            self.assertAlmostEqual(top("#runs h2"), before, delta=2)
            tab.value("routine.className = 'old'; week.click()")
            eventually(lambda: not tab.all(".old"), what="the past is refreshed")
            kept = tab.value("[routine.open, table.scrollLeft, document.activeElement === link, link.pathname]")
            self.assertEqual(kept, [True, 40, True, "/runs/1"])

            tab.value("var plot = document.querySelector('#power .plot'); plot.focus()")
            tab.press("+")
            tab.value("routine.className = 'old'; week.click()")
            eventually(lambda: not tab.all(".old"), what="the past is refreshed")
            self.assertEqual((tab.value("document.activeElement === plot"), len(tab.all("#power .zoom-layer"))),
                             (True, 1))
            tab.value("document.styleSheets[0].deleteRule(0)")
            for media, scheme in ("screen", "dark"), ("print", "dark"):
                tab.emulate(media, scheme)
                self.assertEqual(tab.all("html", "e.scrollWidth - e.clientWidth"), [0], media)
            self.assertEqual(tab.all("#ranges a", "e.offsetWidth > 0").count(True), 1)

            tab.value("link.click()")
            eventually(lambda: tab.all("a[href='../#runs']"), what="the report opens")
            tab.value("document.querySelector('a').click()")
            eventually(lambda: tab.all("#present"), what="the live page opens again")

    def test_a_simulated_soak_on_a_phone_until_the_daemon_stops(self):
        with self.site.sim(), self.site.daemon() as d, browser.tab(self.site.folder) as tab, \
                self.site.start("soak", self.site.write("plan.yaml", PLAN)):
            self.site.measuring()
            tab.open(f"http://127.0.0.1:{d.port}/", width=360)
            self.assertIn("SIMULATED", tab.all("#simulated")[0])
            self.assertEqual(tab.all("#active h2"), ["Running: " + NAME])
            eventually(lambda: "FLOP/s" in tab.all("#active")[0] and tab.all("#runs a"))
            self.assertIn("running", tab.all("#runs td")[1])
            self.assertLessEqual({"power", "clock", "temperature", "throttling", "load"},
                                 set(tab.all("figure:has(path.line)", "e.id")))
            self.assertRegex(" ".join(tab.all("#power text")), r"\d\d(:\d\d)? UTC")
            self.assertEqual([len(tab.all(f"#{part}-now > div")) for part in ("memory", "cores", "engines")], [4, 6, 5])
            self.assertEqual(tab.all("img, link"), [])
            self.assertEqual(tab.value("document.documentElement.scrollWidth"),
                             tab.value("document.documentElement.clientWidth"))

            place = "document.getElementById('clock').getBoundingClientRect().top"
            tab.value("clock.scrollIntoView(); present.className = past.className = 'old'")
            before = tab.value(place)
            eventually(lambda: not tab.all(".old"), what="both parts are refreshed")
            self.assertAlmostEqual(tab.value(place), before, delta=40)  # A legend above it may wrap.

            self.assertIn("<title>SIMULATED", get(d, tab.all("#runs a", "e.pathname")[0])[1])
            d.send_signal(signal.SIGSTOP)
            eventually(lambda: not tab.value("silent.hidden"), what="the page says that the daemon is silent")
            self.assertRegex(tab.all("#silent")[0], "does not answer.* UTC")
            d.send_signal(signal.SIGCONT)
            eventually(lambda: tab.value("silent.hidden"))


class Routes(Case):
    def setUp(self):
        super().setUp()
        self.site.board()

    def test_no_page_shows_a_command_a_file_or_a_path(self):
        program = self.site.write("secret-program", SPIN_UNTIL_FILE_EXISTS)
        program.chmod(0o755)
        self.site.configure(json.dumps({"scheduled": {"before": {"command": ["sh", "-c", "exit 7 # secret"]}}}))
        with self.site.daemon() as d:
            with self.site.start("exec", "--", program, self.site.folder / "secret-flag") as command:
                self.site.measuring()
                pages = [get(d, path)[1] for path in ("/", "/now")]
                self.assertIn("Running: exec", pages[1])
                self.site.write("secret-flag", "")
                self.assertEqual(command.wait(30), 0)
            self.assertEqual(self.site.json("show", 1)["phases"][0]["host"]["threads"][0]["name"], "secret-program")
            log = self.site.write("secret.log", "RAM 1/8MB CPU [1%@729] gpu@50C VDD_IN 9000mW/1mW\n" * 9)
            self.site.json("import", log, "--interval", "1s")
            plan = self.site.write("plan.yaml", "scheduled: true\nphases: [{type: idle, duration: 1s}]")
            self.site.json("soak", plan, status=4)
            for run in (1, 2, 3):
                self.assertIn("secret", self.site.run("show", run).stdout)
                pages.append(fetch(d.port, f"/runs/{run}").decode())
            pages += [get(d, path)[1] for path in ("/runs", "/?range=30d")]
        self.assertIn("gate before", pages[-1])
        self.assertIn("not judged", pages[-2])
        for page in pages:
            self.assertNotIn("secret", page)
            self.assertNotIn(str(self.site.folder), page)

    def test_the_page_has_the_warnings_and_the_throttling_of_status(self):
        gpu = next((self.site.root / "sys/class/devfreq").glob("*gpu"))
        put(gpu / "cur_freq", 510_000_000)
        (self.site.root / "var/lib/jetwatt-modes").mkdir()
        (self.site.root / "var/lib/jetwatt-modes/mode").touch()
        with self.site.daemon() as d:
            status = self.site.json("status")
            page = html.unescape(re.sub("</?code>", "`", get(d, "/")[1]))
        warnings = status["warnings"]
        self.assertLessEqual({"throttled", "mode_not_restored"}, {warning["kind"] for warning in warnings})
        for warning in warnings:
            self.assertIn(f"{warning['what']} → {warning['remedy']}", page)
        self.assertIn("the governor costs an estimated", page)
        self.assertNotIn("none seen", page)
        self.assertIn(status["answer"][0], page)

    def test_what_users_type_stays_text(self):
        markup = "<img/src>"
        with self.site.daemon() as d:
            self.site.json(*CPU_SOAK, "--duration", "0.2s", "--label", markup + "/a/b")
            eventually(lambda: self.site.run("count", markup).returncode == 0 and "&#60;img/src" in get(d, "/now")[1])
            eventually(lambda: markup in self.site.run("show", "--since", "5m").stdout)
            pages = [get(d, path)[1] for path in ("/", "/runs/1")]
            pages.append(self.site.run("report", "--since", "5m", "-o", "-").stdout)
            status, _, headers = get(d, "/?range=" + markup)
        for page in pages:
            self.assertIn("&#60;img/src&#62;", page)
            self.assertNotIn("<img", page)
        self.assertIn("&#60;img/src&#62;/a/b", pages[1])
        self.assertEqual((status, headers.get_content_type()), (400, "text/plain"))
        refused = self.site.run("report", "--since", markup + "\x1b[2J", "-o", "-")
        self.assertEqual((refused.returncode, refused.stdout, "\x1b" in refused.stderr), (2, "", False))

    def test_bad_addresses_are_refused_with_the_cause(self):
        with self.site.daemon() as d:
            for path, status, words in [("/?range=4m", 400, "5m to 30d"), ("/?range=31d", 400, "5m to 30d"),
                                        ("/?range=soon", 400, "soon"), ("/?since=1h", 400, "only parameter"),
                                        ("/?range=" + "1" * 200, 400, "limit of 100"),
                                        ("/runs/x", 400, "number of a run"),
                                        ("/runs/7", 404, "no run 7 in the history"), ("/run", 404, "/metrics"),
                                        ("/?range=1h30m", 200, "24.4 W")]:
                got, text, headers = get(d, path)
                self.assertEqual(got, status, path)
                self.assertIn(words, text)
                self.assertEqual(headers["X-Content-Type-Options"], "nosniff")
                self.assertIn("default-src 'none'", headers["Content-Security-Policy"])

    def test_without_the_recorder_it_shows_the_present_and_the_runs(self):
        self.site.configure("recorder: {enabled: false}")
        self.site.json(*CPU_SOAK, "--duration", "0.2s")
        with self.site.daemon() as d:
            page = get(d, "/")[1]
        for words in ("24.4 W", "recorder.enabled is false", "href='runs/1'"):
            self.assertIn(words, page)

    def test_a_hung_disk_leaves_the_present_and_the_metrics(self):
        self.site.state.mkdir()
        server = self.mirror(self.site.state, "JETWATT_STATE_DIR")
        with self.site.daemon() as d, concurrent.futures.ThreadPoolExecutor(6) as pool:
            try:
                server.send_signal(signal.SIGSTOP)
                views = [pool.submit(get, d, "/?range=30d") for _ in range(6)]
                self.assertIn("too many pages", next(concurrent.futures.as_completed(views)).result()[1])
                self.assertNear(d.scrape().get("module_power_watts"), 24.4)
                self.assertFalse(all(view.done() for view in views))
                replies = [view.result() for view in views]
            finally:
                server.kill()
        self.assertEqual({(status, "24.4 W" in text) for status, text, _ in replies}, {(503, True)})
        self.assertIn("data-refresh-seconds='5'", replies[0][1])
        self.assertIn("did not answer within 10 s", "".join(text for _, text, _ in replies))


if __name__ == "__main__":
    unittest.main()
