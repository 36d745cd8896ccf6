"""Headless Chromium, driven through its DevTools protocol over a pipe."""

import base64
import fcntl
import json
import os
import shutil
import subprocess

import pytest
from harness import ROOT, wait_until


def find_chromium():
    names = [ROOT / ".deps/chromium/chromium", "chromium-headless-shell", "chromium"]
    return next(filter(None, map(shutil.which, names)), None)


class Browser:
    """One tab. `requests` and `faults` gather what it loaded and what went wrong since `open`."""

    def __init__(self, profile):
        program = find_chromium() or pytest.skip("there is no Chromium")
        (theirs_in, self.commands), (answers, theirs_out) = os.pipe(), os.pipe()
        # Chromium wants the pipes as descriptors 3 and 4, so they start out clear of those.
        ends = [fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 10) for fd in (theirs_in, theirs_out)]
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"]
        flags += ["--no-proxy-server", "--disable-background-networking"]
        flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        flags += ["--remote-debugging-pipe", f"--user-data-dir={profile}"]
        self.process = subprocess.Popen(
            ["bash", "-c", f'exec "$@" 3<&{ends[0]} 4>&{ends[1]}', "-", program, *flags],
            pass_fds=ends,
            stderr=subprocess.DEVNULL,
        )
        for fd in (theirs_in, theirs_out, *ends):
            os.close(fd)
        self.answers, self.unread, self.number, self.session = answers, b"", 0, {}
        self.requests, self.faults = [], []
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in ("Network", "Runtime", "Log"):
            self.send(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            more = os.read(self.answers, 1 << 20)
            assert more, "Chromium ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def send(self, method, **params):
        self.number += 1
        message = {"id": self.number, "method": method, "params": params} | self.session
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.number:
            if answer.get("method") == "Network.requestWillBeSent":
                self.requests.append(answer["params"]["request"]["url"])
            elif answer.get("method") in ("Runtime.exceptionThrown", "Log.entryAdded"):
                self.faults.append(answer["params"])
        assert "error" not in answer, answer
        return answer["result"]

    def run(self, script):
        result = self.send(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def open(self, url, width=1200, height=800, theme="light"):
        self.send("Page.navigate", url="about:blank")
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)
        feature = {"name": "prefers-color-scheme", "value": theme}
        self.send("Emulation.setEmulatedMedia", features=[feature])
        self.requests, self.faults = [], []
        self.send("Page.navigate", url=url)
        wait_until(lambda: self.faults or self.texts("h1"))
        assert not self.faults

    def go(self, page):
        self.click(f"nav a[href='#{page}']")
        wait_until(lambda: self.texts("nav [aria-current]") == [page.title()])

    def texts(self, selector):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.run(f"[...{found}].map((element) => element.textContent)")

    def text(self):
        return "".join(self.texts("main"))

    def wait_for(self, text):
        wait_until(lambda: text in self.text())

    def click(self, selector):
        wait_until(lambda: self.texts(selector))
        self.run(f"document.querySelector({json.dumps(selector)}).click()")

    def choose(self, name, value):
        self.run(
            f"{{const it = document.querySelector('select[name={name}]');"
            f"it.value = {json.dumps(value)}; it.dispatchEvent(new Event('change'))}}"
        )

    def press(self, *keys):
        for key in keys:
            code, text = {"Enter": (13, "\r"), "Tab": (9, "")}.get(key, (0, key))
            for kind in ("keyDown", "keyUp"):
                event = {"type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code}
                self.send("Input.dispatchKeyEvent", **event)

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))

    def close(self):
        # Chromium ends when its pipe does.
        os.close(self.commands)
        os.close(self.answers)
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
