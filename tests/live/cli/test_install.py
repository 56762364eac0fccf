"""What make install puts in place. scripts/check-packages checks the .deb and the static build."""

import os
import pty
import re
import select
import shlex
import subprocess

import pytest

from harness.environment import PATIENCE, REPOSITORY
from harness.vmbpf import run

pytestmark = pytest.mark.host_only

COMPLETIONS = [
    ("vmbpf rep", "replay"),
    ("vmbpf --dump", "--dump-rss"),
    ("vmbpf replay a --fr", "--from"),
    ("vmbpf --view maps,gro", "maps,growth"),
    ("vmbpf replay a --at peak-r", "peak-rss"),
    ("vmbpf --stacks sa", "sampled"),
    ("vmbpf --user nobo", "nobody"),
    ("vmbpf replay /etc/os-rel", "/etc/os-release"),
    ("vmbpf -f -- sha512s", "sha512sum"),
]


def make(target, root):
    subprocess.run(["make", "-s", target, f"DESTDIR={root}", "PREFIX=/opt/v"], cwd=REPOSITORY,
                   check=True, stdout=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def prefix(module_lab):
    root = module_lab.path("a root")
    make("install", root)
    return root / "opt/v"


def listed_options():
    return set(re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", run("--help-all").stdout.decode(), re.M))


def test_the_installed_program_traces_and_replays(prefix, lab):
    program, log = ["env", "-C", "/", prefix / "bin/vmbpf"], lab.path("log")
    live = run("--json", "-o", log, "--", "true", program=program)
    assert live.row("summary")["comm"] == "true"
    assert run("replay", log, "--json", program=program).stdout == live.stdout


def test_systemd_accepts_the_unit(lab):
    subprocess.run(["make", "-s", "install", f"PREFIX={lab.directory}"], cwd=REPOSITORY, check=True)
    [unit] = lab.directory.rglob("vmbpf@.service")
    verdict = subprocess.run(["systemd-analyze", "verify", "--man=no", f"{unit}:vmbpf@db.service"],
                             capture_output=True, text=True)
    assert (verdict.returncode, verdict.stderr) == (0, "")


def test_uninstall_leaves_no_file(lab):
    make("install", lab.directory)
    assert (lab.directory / "opt/v/share/doc/vmbpf/docs/reference/usage.md").exists()
    make("uninstall", lab.directory)
    assert not [path for path in lab.directory.rglob("*") if not path.is_dir()]


def test_the_manual_is_true_to_the_program(prefix):
    typeset = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou",
                              prefix / "share/man/man8/vmbpf.8"], capture_output=True, text=True)
    assert typeset.stderr == ""
    sections = dict(re.findall(r"^([A-Z ]+)\n((?: .*\n|\n)+)", typeset.stdout, re.M))
    assert set(re.findall(r"--[a-z][\w-]*", typeset.stdout)) == listed_options()
    assert run("--version").stdout.decode().strip() in typeset.stdout
    assert "vmbpf doctor" in sections["SYNOPSIS"] and "growth" in sections["VIEWS"]

    text = run("-i", 0.05, "--view", "summary", "--", "sleep", 0.2).stdout.decode()
    headings = {word for line in text.splitlines() if " COMM " in line for word in line.split()}
    assert "RSS" in headings
    assert headings - {"TIME", "PID", "COMM"} <= set(re.findall(r"[\w/-]+", sections["FIELDS"]))


def bash_offers(prefix, line):
    script = f"""source {shlex.quote(str(prefix))}/share/bash-completion/completions/vmbpf
        COMP_WORDS=({line}) && COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _vmbpf; printf '%s\\n' "${{COMPREPLY[@]}}" """
    return set(subprocess.check_output(["bash", "-c", script], text=True).split())


def test_bash_completes(prefix):
    for line, word in COMPLETIONS:
        assert bash_offers(prefix, line) == {word}
    assert bash_offers(prefix, "vmbpf --format = js") == {"json"}
    assert bash_offers(prefix, "vmbpf --fr") == set()
    commands = ["", *bash_offers(prefix, "vmbpf ''")]
    assert set().union(*(bash_offers(prefix, f"vmbpf {command} --") for command in commands)) == \
        listed_options()


def test_zsh_completes(prefix, lab):
    (lab.directory / ".zshrc").write_text(f"""
        fpath+=({shlex.quote(str(prefix))}/share/zsh/site-functions)
        autoload compinit && compinit -u -D
        show() {{ print -r -- "<<$BUFFER>>"; BUFFER= }}
        zle -N show && bindkey -e && bindkey '^T' show
        PS1='ready '""")
    ours, theirs = pty.openpty()
    lab.callback(os.close, ours)
    lab.spawn("zsh", "-d", "-i", stdin=theirs, stdout=theirs, stderr=theirs,
              env={"ZDOTDIR": lab.directory, "TERM": "xterm", "PATH": "/usr/bin"})
    os.close(theirs)

    def await_output(pattern):
        seen = b""
        while not (found := re.search(pattern, seen)):
            assert select.select([ours], [], [], PATIENCE)[0], seen
            seen += os.read(ours, 4096)
        return found

    await_output(rb"ready ")
    for line, word in COMPLETIONS:
        os.write(ours, line.encode() + b"\t\x14")
        assert await_output(rb"<<(.*)>>")[1].decode().split()[-1].rstrip("=,") == word
