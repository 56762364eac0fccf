"""The check of the tree's layers, on small trees that break each rule."""

import subprocess
import sys

import pytest

from harness.environment import REPOSITORY

pytestmark = pytest.mark.host_only


@pytest.mark.parametrize("files, complaint", [
    ({"user/view/a.c": "model/b.h", "user/model/b.h": "event/c.h"}, ""),
    ({"user/model/b.c": "view/a.h"}, "model/ may use only"),
    ({"user/model/a.c": "model/b.h", "user/model/b.c": "model/a.h"}, "a circle"),
    ({"user/model/x/a.c": "model/y/b.h", "user/model/y/c.c": "model/x/d.h"}, "a circle"),
    ({"user/new/a.c": "base/b.h"}, "no row"),
])
def test_includes_run_one_way(tmp_path, files, complaint):
    for name, header in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f'#include "{header}"\n')
    done = subprocess.run([sys.executable, REPOSITORY / "scripts/lib/layers.py", tmp_path],
                          capture_output=True, text=True)
    assert complaint in done.stdout and done.returncode == bool(complaint)
