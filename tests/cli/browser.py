"""Drives headless Chromium over its DevTools pipe, so that key presses are real ones."""

import json
import subprocess
import time

KEY_CODES = {"Tab": 9, "Home": 36, "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    def __init__(self, page):
        # Chromium reads commands from descriptor 3, and answers on descriptor 4.
        line = 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
        flags = ["--headless", "--no-sandbox", "--disable-background-networking"]
        flags += ["--remote-debugging-pipe", f"--user-data-dir={page.parent}/profile"]
        # At the speed of a test, Chromium would ignore some changes of the address.
        flags += ["--disable-ipc-flooding-protection"]
        self.process = subprocess.Popen(
            ["sh", "-c", line, "sh", *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.session, self.sent, self.unread = {}, 0, b""
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.open(page.as_uri())

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.stdin.close()
        self.process.terminate()
        self.process.wait()

    def call(self, method, **params):
        self.sent += 1
        message = {"id": self.sent, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while True:
            while b"\0" not in self.unread:
                more = self.process.stdout.read1()
                assert more, "Chromium ended"
                self.unread += more
            text, _, self.unread = self.unread.partition(b"\0")
            answer = json.loads(text)
            if answer.get("id") == self.sent:
                return answer["result"]

    def evaluate(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def open(self, address):
        self.call("Page.navigate", url=address)
        deadline = time.monotonic() + 60
        while self.evaluate("[location.href, document.readyState]") != [address, "complete"]:
            assert time.monotonic() < deadline, f"{address} did not load"
            time.sleep(0.02)

    def press(self, *keys):
        for key in keys:
            for kind in ("rawKeyDown", "keyUp"):
                self.call(
                    "Input.dispatchKeyEvent",
                    type=kind,
                    key=key,
                    windowsVirtualKeyCode=KEY_CODES[key],
                )
