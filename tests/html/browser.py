"""Headless Chromium, driven over its DevTools pipe. It opens no port, and can resolve no host."""

import base64
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

OPTIONS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # Chromium refuses root otherwise, and CI is root.
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-extensions",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]

# Charts draw themselves once they have been laid out.
DRAWN = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
KEYS = {"Enter": 13, "ArrowRight": 39}


class Browser:
    def __init__(self) -> None:
        self.problems: list[str] = []  # Script errors, and whatever else reached the console.
        self._profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        command = ["chromium", *OPTIONS, f"--user-data-dir={self._profile.name}", "about:blank"]
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 <&2 >&2', "sh", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )
        self._unread = b""
        self._sent = 0
        self._loads = 0
        self._session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Log":
            self.call(f"{domain}.enable")
        self.resize(1280, 900)

    def close(self) -> None:
        self._process.communicate()  # Chromium ends when its pipe closes.
        self._profile.cleanup()

    def _receive(self) -> Any:
        assert self._process.stdout
        while b"\0" not in self._unread:
            more = self._process.stdout.read(1 << 16)
            if not more:
                raise EOFError("Chromium has ended")
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        event = message.get("method")
        self._loads += event == "Page.loadEventFired"
        if event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.problems.append(json.dumps(message["params"]))
        return message

    def call(self, method: str, **params: object) -> Any:
        assert self._process.stdin
        self._sent += 1
        request = {"id": self._sent, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != self._sent:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def evaluate(self, script: str) -> Any:
        reply = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{script}: {reply['result'].get('description')}")
        return reply["result"].get("value")

    def open(self, file: Path, fragment: str = "") -> None:
        """Loads it anew: the query differs each time."""
        self.evaluate("0")  # Reads what is left of the last page's events.
        loads = self._loads
        self.call("Page.navigate", url=f"{file.resolve().as_uri()}?{self._sent}{fragment}")
        while self._loads == loads:
            self._receive()
        self.evaluate(DRAWN)

    def go(self, fragment: str) -> None:
        self.navigate(f"location.hash = {json.dumps(fragment)}")

    def navigate(self, script: str) -> None:
        """Runs a script that changes the fragment, and waits for the new view."""
        changed = f"new Promise(done => {{ addEventListener('hashchange', done); {script}; }})"
        self.evaluate(f"{changed}.then(() => {DRAWN})")

    def press(self, key: str) -> None:
        text = "\r" if key == "Enter" else ""
        for kind in "keyDown", "keyUp":
            self.call(
                "Input.dispatchKeyEvent",
                type=kind,
                key=key,
                windowsVirtualKeyCode=KEYS[key],
                text=text,
            )

    def resize(self, width: int, height: int, scale: float = 1) -> None:
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=scale,
            mobile=False,
        )

    def prefer(self, scheme: str) -> None:
        self.call(
            "Emulation.setEmulatedMedia",
            features=[{"name": "prefers-color-scheme", "value": scheme}],
        )

    def screenshot(self, file: Path) -> None:
        self.evaluate(DRAWN)
        file.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
