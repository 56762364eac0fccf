"""A terminal of the test's own, in which a command runs, takes keys and has its screen read."""

import os
import re
import shlex
import subprocess
from pathlib import Path

from .environment import wait_for
from .lab import Lab
from .vmbpf import Word

# The shell outlives the command, so that what the command left behind can be seen.
SCRIPT = """
trap : INT QUIT; ulimit -c 0; stty -g >{directory}/before; echo ready
{before} sh -c 'echo $$ >{directory}/pid; exec "$@"' sh {command}
status=$?; stty -g >{directory}/after; echo "status $status"; read -r never
"""


class Tmux:
    def __init__(self, lab: Lab, *command: Word, before: str = "", locale: str = "C.UTF-8") -> None:
        """The screen is 80 by 24. `before` is shell text, such as the start of a pipeline."""
        self._directory = lab.path("tmux")
        self._directory.mkdir()
        self._socket = lab.public / self._directory.name
        self._environment = {"PATH": os.environ["PATH"], "SHELL": "/bin/sh", "LC_ALL": locale}
        script = SCRIPT.format(directory=self._directory, before=before,
                               command=shlex.join(map(str, command)))
        self._call("new-session", "-d", "-x", "80", "-y", "24", script)
        lab.callback(self._call, "kill-server")

    def press(self, *keys: str) -> None:
        self._call("send-keys", *keys)

    def resize(self, columns: int, lines: int) -> None:
        self._call("resize-window", "-x", str(columns), "-y", str(lines))

    def screen(self) -> str:
        return self._call("capture-pane", "-p")

    def unwrapped_screen(self) -> str:
        """The screen with the lines that the terminal broke joined again."""
        return self._call("capture-pane", "-p", "-J")

    def expect(self, pattern: str) -> "re.Match[str]":
        """Waits until the screen matches; ^ and $ are the ends of a line."""
        try:
            return wait_for(lambda: re.search(pattern, self.screen(), re.MULTILINE), pattern)
        except AssertionError:
            print(self.screen())
            raise

    def pid(self) -> int:
        return int(self._file("pid").read_text())

    def expect_restored(self, status: int) -> None:
        """Waits for the command's end, and checks that it left the terminal as it found it."""
        assert int(self.expect(r"^status (\d+)$")[1]) == status
        assert self.screen().startswith("ready\n")
        assert self._file("after").read_text() == self._file("before").read_text()
        modes = "#{alternate_on} #{keypad_cursor_flag} #{cursor_flag}"
        assert self._call("display-message", "-p", modes) == "0 0 1\n"

    def _file(self, name: str) -> Path:
        return self._directory / name

    def _call(self, *arguments: str) -> str:
        return subprocess.check_output(
            ["tmux", "-u", "-f", "/dev/null", "-S", str(self._socket), *arguments],
            env=self._environment).decode()
