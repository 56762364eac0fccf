"""One trace that gives each test a new process: loading the probes takes seconds in a guest."""

from .lab import Lab
from .puppet import Puppet


class Nursery:
    """The tracer prints `maps` and `summary` at every interval."""

    def __init__(self, lab: Lab, *options: str) -> None:
        self.lab = lab
        self._parent = lab.puppet()
        self.tracer = lab.attach(self._parent, "-f", "--live", "summary,maps", *options)

    def new_puppet(self, test_lab: Lab) -> Puppet:
        """A traced process that ends with `test_lab`."""
        child = self._parent.spawn("fork", test_lab.channel(Puppet))
        return child.spawn("exec", test_lab.channel(Puppet))
