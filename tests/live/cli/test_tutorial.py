"""The tutorial's commands work as typed, and print the words that it shows."""

import os
import re
import subprocess

import pytest

from harness.environment import PATIENCE, REPOSITORY, VMBPF

pytestmark = pytest.mark.host_only

END_OF_STEP = "-- end of step --"
# The suite is root and has built vmbpf, and it installs nothing: make only says what it would do.
PRELUDE = f"""
set -e
exec 2>&1
sudo() {{ "$@"; }}
make() {{ command make --dry-run -C '{REPOSITORY}' "$@" >/dev/null; }}
"""


def steps():
    """Each command, with the lines shown below it."""
    page = (REPOSITORY / "docs/tutorial.md").read_text()
    typed = "".join(re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    return [step.splitlines() for step in re.split(r"^\$ ", typed, flags=re.MULTILINE)[1:]]


def wording(line):
    """Figures differ from run to run, but for the numbers of source lines and the exit status."""
    if re.match(r"\d+[-:]|status", line):
        return line.split()
    return [word for word in line.split()
            if re.search(r"\.c:\d", word) or not re.search(r"\d|^[-*…]$", word)]


def first_missing(printed, shown):
    """A run may say more, and where it breaks a long line depends on the figures in it."""
    words = iter(printed.split())
    return next((line for line in shown if not all(word in words for word in wording(line))), None)


def test_the_tutorial_finds_the_leak(lab):
    for name in "scripts", "examples":
        (lab.disk / name).symlink_to(REPOSITORY / name)
    script = PRELUDE + "".join(f"{step[0]}\necho '{END_OF_STEP}'\n" for step in steps())
    shell = lab.spawn("bash", "-c", script, cwd=lab.disk, stdout=subprocess.PIPE, text=True,
                      env=os.environ | {"PATH": f"{VMBPF.parent}:{os.environ['PATH']}"})
    output = shell.communicate(timeout=PATIENCE)[0]
    assert shell.returncode == 0, output

    assert len(steps()) > 10
    for (command, *shown), printed in zip(steps(), output.split(END_OF_STEP)):
        line = first_missing(printed, shown)
        assert line is None, f"{command} did not print {line!r}, but:\n{printed}"
