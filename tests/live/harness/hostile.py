"""A process whose program, functions, name and files are all named to break a careless format."""

import os
import subprocess
from pathlib import Path

from .environment import WORKLOADS
from .lab import Lab
from .puppet import Puppet

NAME = os.fsdecode(b'=<b>"a\';b,\n\x1b[2J\xff\\ (c) 7')
# As the exports and top spell it.
PLAIN = r"""=<b>"a';b,\n\x1b[2J\xff\\ (c) 7"""
COMM = os.fsdecode(b'="\n\x1b[2J;\xff\\')
PLAIN_COMM = r'="\n\x1b[2J;\xff\\'

PR_SET_NAME = 15


def program(lab: Lab) -> Path:
    return lab.directory / NAME


def start(lab: Lab) -> Puppet:
    """It writes pages in a function called NAME, in a program called NAME."""
    subprocess.run(["objcopy", "--redefine-sym", f"write_pages={NAME}", WORKLOADS / "puppet",
                    program(lab)], check=True)
    puppet = lab.channel(Puppet)
    lab.spawn(program(lab), puppet.channel)
    puppet.connect()
    puppet.step("prctl", PR_SET_NAME, COMM)
    return puppet
