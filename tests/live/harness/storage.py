"""Devices and filesystems for a test in a guest. Each goes when the test ends."""

from pathlib import Path

from .environment import IN_GUEST
from .io_puppet import command
from .lab import Lab
from .vmbpf import Word

KERNEL_TREE = "/run/kernel"


def load_modules(*names: str) -> None:
    assert IN_GUEST, "a test that loads a module must be guest_only"
    command("modprobe", "--dirname", KERNEL_TREE, "--all", *names)


def mount(lab: Lab, *arguments: Word) -> Path:
    """Runs mount with these arguments and a new directory, which it returns."""
    directory = lab.path("mount")
    directory.mkdir()
    command("mount", *arguments, directory)
    lab.callback(command, "umount", directory)
    return directory


def loop_device(lab: Lab, size: int) -> Path:
    image = lab.disk / lab.path("image").name
    with image.open("wb") as file:
        file.truncate(size)
    device = command("losetup", "--find", "--show", image)
    lab.callback(command, "losetup", "--detach", device)
    return Path(device)


def swap_on(lab: Lab, path: Path) -> None:
    command("mkswap", "--quiet", path)
    command("swapon", path)
    lab.callback(command, "swapoff", path)
