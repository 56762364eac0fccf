"""The guest kernel's own NFS server, on loopback.

What rpc.mountd would answer is put in the kernel's caches beforehand, so no daemon is needed.
"""

import time
from pathlib import Path

from .lab import Lab
from .storage import load_modules, mount

INSECURE_PORT, NO_SUBTREE_CHECK, HAS_FSID = 0x2, 0x400, 0x2000


def write_settings(directory: Path, settings: dict[str, str]) -> None:
    for name, value in settings.items():
        (directory / name).write_text(value)


def export(directory: Path) -> None:
    expiry = int(time.time()) + 3600
    flags = INSECURE_PORT | NO_SUBTREE_CHECK | HAS_FSID
    write_settings(Path("/proc/net/rpc"), {
        "auth.unix.ip/channel": f"nfsd 127.0.0.1 {expiry} test\n",
        "nfsd.export/channel": f"test {directory} {expiry} {flags} 0 0 0\n",
        "nfsd.fh/channel": f"test 1 \\x00000000 {expiry} {directory}\n"})


def mount_over_nfs(lab: Lab, directory: Path) -> Path:
    load_modules("nfsd", "nfsv4")
    control = mount(lab, "-t", "nfsd", "nfsd")
    export(directory)
    write_settings(control, {"versions": "-3 +4\n", "nfsv4gracetime": "10\n",
                             "portlist": "tcp 2049\n", "threads": "2\n"})
    lab.callback((control / "threads").write_text, "0\n")
    return mount(lab, "--internal-only", "-t", "nfs4", "-o",
                 "vers=4.2,addr=127.0.0.1,clientaddr=127.0.0.1", "127.0.0.1:/")
