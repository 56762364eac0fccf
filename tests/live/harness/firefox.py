"""Drives headless Firefox through Marionette, on a port of the loopback interface."""

import json
import os
import socket
import subprocess
from itertools import count
from pathlib import Path
from shutil import which
from typing import Any

from .browser import Browser, Message
from .environment import PATIENCE, wait_for
from .lab import Lab

# Without a resolver it can reach nothing by name, such as its maker's update servers.
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.trr.mode": 5,
               "network.captive-portal-service.enabled": False,
               "network.connectivity-service.enabled": False}
KEYS = {"Tab": "\ue004", "Enter": "\ue006", "Escape": "\ue00c", "End": "\ue010", "Home": "\ue011",
        "ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}
SCHEMES = {"dark": 0, "light": 1}


class Firefox(Browser):
    def __init__(self, lab: Lab) -> None:
        profile = lab.path("firefox")
        profile.mkdir()
        (profile / "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
            for name, value in PREFERENCES.items()))
        lab.spawn(which("firefox-esr") or "firefox", "--headless", "--marionette", "--no-remote",
                  "--profile", profile, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                  env={**os.environ, "HOME": str(profile), "MOZ_REMOTE_ALLOW_SYSTEM_ACCESS": "1"})
        announced = profile / "MarionetteActivePort"
        port = wait_for(lambda: announced.read_text() if announced.exists() else None, "Firefox")
        connection = lab.enter_context(socket.create_connection(("127.0.0.1", int(port)), PATIENCE))
        self._stream = lab.enter_context(connection.makefile("rwb"))
        self._numbers = count(1)
        self._receive()
        self.call("WebDriver:NewSession")

    def call(self, command: str, **parameters: Any) -> Any:
        text = json.dumps([0, next(self._numbers), command, parameters]).encode()
        self._stream.write(b"%d:%s" % (len(text), text))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, f"{command}: {error}"
        return result

    def _receive(self) -> Any:
        digits = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        assert digits, "Firefox has ended"
        return json.loads(self._stream.read(int(digits)))

    def _ask_the_browser(self, expression: str) -> Any:
        self.call("Marionette:SetContext", value="chrome")
        value = self.evaluate(expression)
        self.call("Marionette:SetContext", value="content")
        return value

    def navigate(self, page: Path, scheme: str, width: int, height: int) -> None:
        self.call("WebDriver:SetWindowRect", width=width, height=height)
        self._ask_the_browser("Services.console.reset(), Services.prefs.setIntPref("
                              "'layout.css.prefers-color-scheme.content-override', "
                              f"{SCHEMES[scheme]})")
        self.call("WebDriver:Navigate", url=page.as_uri())

    def evaluate(self, expression: str) -> Any:
        script = f"return ({expression})"
        return self.call("WebDriver:ExecuteScript", script=script, args=[])["value"]

    def complaints(self) -> list[Message]:
        return list(self._ask_the_browser(
            "Services.console.getMessageArray().filter(each => each instanceof Ci.nsIScriptError"
            " && each.sourceName.startsWith('file:') && !(each.flags & each.warningFlag))"
            ".map(each => ({text: each.message}))"))

    def requests(self) -> list[str]:
        return list(self.evaluate("performance.getEntriesByType('resource').map(it => it.name)"))

    def point(self, action: str, x: float, y: float) -> None:
        actions: list[Message] = [{"type": "pointerMove", "x": round(x), "y": round(y)}]
        if action != "Moved":
            actions.append({"type": "pointerDown" if action == "Pressed" else "pointerUp",
                            "button": 0})
        self.call("WebDriver:PerformActions",
                  actions=[{"type": "pointer", "id": "mouse", "actions": actions}])

    def press(self, *keys: str) -> None:
        actions = [{"type": kind, "value": KEYS.get(key, key)}
                   for key in keys for kind in ("keyDown", "keyUp")]
        self.call("WebDriver:PerformActions",
                  actions=[{"type": "key", "id": "keyboard", "actions": actions}])
