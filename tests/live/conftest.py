"""The fixtures and markers of the live tests; docs/contributing/testing.md describes them."""

import os
import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

pytest.register_assert_rewrite("harness")

from harness.environment import IN_CI, IN_GUEST, IS_THOROUGH  # noqa: E402
from harness.io_puppet import IoPuppet, SharedTrace  # noqa: E402
from harness.lab import Lab  # noqa: E402
from harness.nursery import Nursery  # noqa: E402
from harness.puppet import Puppet  # noqa: E402


def kernel_series() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))


def belongs_here(item: pytest.Item) -> bool:
    if item.get_closest_marker("host_only" if IN_GUEST else "guest_only"):
        return False
    if any(kernel_series() < mark.args for mark in item.iter_markers("since_kernel")):
        return False
    return IS_THOROUGH or is_for_every_change(item)


def is_for_every_change(item: pytest.Item) -> bool:
    """In a guest. The many tests that share a nursery have one mode on each of CI's kernels."""
    if thorough := item.get_closest_marker("thorough"):
        return kernel_series() == thorough.kwargs.get("always_on")
    if isinstance(item, pytest.Function) and "nursery" in item.fixturenames:
        return bool(item.callspec.params["mode"]) == (kernel_series() > (6, 1))
    return True


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Deselects the tests that belong elsewhere, so that a skip always means a gap."""
    config.hook.pytest_deselected(items=[item for item in items if not belongs_here(item)])
    items[:] = filter(belongs_here, items)


@pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
def pytest_runtest_makereport() -> Generator[None, Any, None]:
    report = (yield).get_result()
    if IN_CI and report.skipped:
        report.outcome = "failed"
        report.longrepr = f"a live test may not be skipped in CI: {report.longrepr}"
        vars(report).pop("wasxfail", None)


def open_lab(directory: Path) -> Iterator[Lab]:
    if os.geteuid() != 0:
        pytest.exit("the live tests load BPF programs; run them as root", returncode=1)
    with Lab(directory) as opened:
        yield opened


@pytest.fixture
def lab(tmp_path: Path) -> Iterator[Lab]:
    yield from open_lab(tmp_path)


@pytest.fixture(scope="module")
def module_lab(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Lab]:
    yield from open_lab(tmp_path_factory.mktemp("module"))


@pytest.fixture(scope="module", params=[(), ("--light",)], ids=["full", "light"])
def mode(request: pytest.FixtureRequest) -> tuple[str, ...]:
    """The options for each of the two ways of following a map."""
    return tuple(request.param)


@pytest.fixture(scope="module")
def nursery(module_lab: Lab, mode: tuple[str, ...]) -> Iterator[Nursery]:
    opened = Nursery(module_lab, *mode)
    yield opened
    opened.tracer.stop()


@pytest.fixture
def puppet(nursery: Nursery, lab: Lab) -> Puppet:
    """A new process that nursery.tracer is tracing."""
    return nursery.new_puppet(lab)


@pytest.fixture(scope="module")
def shared(module_lab: Lab) -> SharedTrace:
    return SharedTrace(module_lab, IoPuppet.start(module_lab))


@pytest.fixture
def trace(shared: SharedTrace) -> SharedTrace:
    """The file's shared trace of I/O, from the start of the test."""
    shared.restart()
    return shared


@pytest.fixture
def io_puppet(lab: Lab, trace: SharedTrace) -> Iterator[Puppet]:
    """A new process in that trace."""
    child = trace.puppet.spawn("fork", lab.channel(IoPuppet))
    yield child
    child.exit()
