"""The hash of what a ready-made interpreter can import."""

import json
import os
import venv

import pytest

from pairbench.project.builds.interpreters import ready_made
from pairbench.workflows.comparison.fingerprints import hash_installed


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv.create(tmp_path / "env", symlinks=True)
    return next(tmp_path.glob("env/lib/*/site-packages"))


@pytest.mark.parametrize("how", ["copied", "recorded", "path file", "import hook"])
def test_it_follows_the_code_however_that_was_installed(tmp_path, site, how):
    folder = site if how in ("copied", "recorded") else tmp_path / "my source"
    code, info = folder / "lib" / "__init__.py", site / "lib-1.dist-info"
    code.parent.mkdir(parents=True)
    info.mkdir()
    code.write_text("N = 1")
    if how == "recorded":
        (info / "RECORD").write_text("lib/__init__.py,sha256=as-installed,5\n")
    elif how == "path file":
        (site / "lib.pth").write_text(str(folder))
    elif how == "import hook":
        origin = {"url": folder.as_uri(), "dir_info": {"editable": True}}
        (info / "direct_url.json").write_text(json.dumps(origin))
    build = ready_made(str(tmp_path / "env"))
    before = hash_installed(build)
    (folder / "run.json").write_text("{}")
    assert hash_installed(build) == before
    code.write_text("N = 2")
    os.utime(code, (0, code.stat().st_mtime + 1))
    assert hash_installed(build) not in (before, None)
