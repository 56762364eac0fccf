"""Drives headless Chromium through the DevTools protocol, over pipes."""

import fcntl
import json
import os
import select
import subprocess
from base64 import b64decode
from itertools import count
from pathlib import Path
from typing import Any

from .browser import Browser, Message
from .environment import PATIENCE
from .lab import Lab

FLAGS = ["--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe",
         "--no-first-run", "--disable-background-networking", "--disable-component-update",
         "--disable-extensions", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowLeft": 37,
             "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}


class Chromium(Browser):
    def __init__(self, lab: Lab) -> None:
        its_input, self._commands = os.pipe()
        self._replies, its_output = os.pipe()
        lab.callback(os.close, self._commands)
        lab.callback(os.close, self._replies)

        def take_pipes() -> None:  # Chromium wants them as descriptors 3 and 4
            ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (its_input, its_output)]
            os.dup2(ends[0], 3)
            os.dup2(ends[1], 4)

        lab.spawn("chromium", *FLAGS, f"--user-data-dir={lab.path('chromium')}",
                  preexec_fn=take_pipes, close_fds=False, stderr=subprocess.DEVNULL)
        os.close(its_input)
        os.close(its_output)
        self._numbers = count(1)
        self._unread = b""
        self._events: list[Message] = []
        self._session: Message = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")

    def call(self, method: str, **parameters: Any) -> Message:
        number = next(self._numbers)
        command = {"id": number, "method": method, "params": parameters, **self._session}
        os.write(self._commands, json.dumps(command).encode() + b"\0")
        while (message := self._receive()).get("id") != number:
            self._events.append(message)
        assert "error" not in message, f"{method}: {message['error']}"
        return dict(message["result"])

    def _receive(self) -> Message:
        while b"\0" not in self._unread:
            assert select.select([self._replies], [], [], PATIENCE)[0], "Chromium does not answer"
            more = os.read(self._replies, 1 << 20)
            assert more, "Chromium has ended"
            self._unread += more
        message, self._unread = self._unread.split(b"\0", 1)
        return dict(json.loads(message))

    def navigate(self, page: Path, scheme: str, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])
        self._events.clear()
        self.call("Page.navigate", url=page.as_uri())

    def evaluate(self, expression: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                          awaitPromise=True)
        assert "exceptionDetails" not in reply, f"{expression}: {reply['result']}"
        return reply["result"].get("value")

    def complaints(self) -> list[Message]:
        kinds = "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"
        return [event["params"] for event in self._events if event.get("method") in kinds]

    def requests(self) -> list[str]:
        return [event["params"]["request"]["url"] for event in self._events
                if event.get("method") == "Network.requestWillBeSent"
                and event["params"]["type"] != "Document"]

    def point(self, action: str, x: float, y: float) -> None:
        self.call("Input.dispatchMouseEvent", type=f"mouse{action}", clickCount=1,
                  button="none" if action == "Moved" else "left", x=x, y=y)

    def press(self, *keys: str) -> None:
        for key in keys:
            typed = "\r" if key == "Enter" else "" if key in KEY_CODES else key
            for kind in "keyDown", "keyUp":
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=typed,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))

    def screenshot(self, path: Path) -> None:
        path.write_bytes(b64decode(self.call("Page.captureScreenshot")["data"]))
