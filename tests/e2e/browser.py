"""Headless Chromium, driven over its debugging pipe. It can reach nothing but 127.0.0.1."""
import contextlib
import json
import os
import shutil
import subprocess
import unittest

from harness import eventually


class Tab:
    def __init__(self, process):
        self.process, self.calls, self.unread, self.session = process, 0, b"", {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)

    def call(self, method, **params):
        self.calls += 1
        self.process.stdin.write(
            json.dumps({"id": self.calls, "method": method, "params": params} | self.session).encode() + b"\0")
        self.process.stdin.flush()
        while True:
            while b"\0" not in self.unread:
                block = os.read(self.process.stdout.fileno(), 1 << 20)
                assert block, "Chromium has gone"
                self.unread += block
            line, self.unread = self.unread.split(b"\0", 1)
            if (message := json.loads(line)).get("id") == self.calls:
                assert "result" in message, message
                return message["result"]

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def all(self, query, of="e.textContent.trim()"):
        return self.value(f"[...document.querySelectorAll({json.dumps(query)})].map(e => {of})")

    def resize(self, width):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=700, deviceScaleFactor=1, mobile=False)

    def open(self, url, width):
        self.resize(width)
        self.call("Page.navigate", url=url)
        eventually(lambda: self.value("document.readyState == 'complete' && location.href") == url,
                   what="the page loads")

    def emulate(self, media="screen", scheme="light"):
        self.call("Emulation.setEmulatedMedia", media=media,
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def place(self, query, across=0.5):
        """Scrolls to an element, and gives the point at that share of its width and half its height."""
        return self.value(f"""{{const e = document.querySelector({json.dumps(query)});
            e.scrollIntoView({{block: 'center'}});
            const box = e.getBoundingClientRect();
            ({{x: box.x + {across} * box.width, y: box.y + box.height / 2}})}}""")

    def hover(self, point):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **point)

    def drag(self, start, end):
        self.hover(start)
        for kind, point in ("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)

    def touch(self, *points):
        """A finger comes down on the first point, moves over the others, and lifts."""
        for i, point in enumerate(points):
            self.call("Input.dispatchTouchEvent", type="touchMove" if i else "touchStart", touchPoints=[point])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def press(self, *keys):
        for key in keys:
            for kind in "keyDown", "keyUp":
                self.call("Input.dispatchKeyEvent", type=kind, key=key)


@contextlib.contextmanager
def tab(folder):
    if not shutil.which("chromium") or shutil.which("chromium").startswith("/snap/"):
        raise unittest.SkipTest("needs Chromium from a package; Ubuntu's snap cannot read the test's files")
    command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh",
               "--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe",
               "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server",
               f"--user-data-dir={folder}/profile"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Tab(process)
        finally:
            process.stdin.close()  # Chromium then ends, with its helpers.
            try:
                process.wait(30)
            finally:
                process.kill()
