"""Headless Chromium, driven over its debugging pipe. It can reach nothing but 127.0.0.1."""
import contextlib
import json
import os
import subprocess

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

    def open(self, url, width):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=700, deviceScaleFactor=1, mobile=False)
        self.call("Page.navigate", url=url)
        eventually(lambda: self.value("document.readyState == 'complete' && location.href") == url,
                   what="the page loads")


@contextlib.contextmanager
def tab(folder):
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
