"""Each side must run its own build, by every route that could lead to the working tree."""

import pytest

from tests.support.checkouts import logged, measure, write

TEST = """
import subprocess, sys
from pathlib import Path
sys.path[:0] = [str(Path(__file__).resolve().parents[{depth}] / "{root}"), {checkout!r}]
import shop.stock, loose
from {helper} import HELPER

def test_a(benchmark):
    benchmark(int)
    code = "import shop.stock; print(shop.stock.WHOSE)"
    child = subprocess.check_output([sys.executable, "-c", code], text=True).strip()
    log(shop.stock.WHOSE, child, loose.WHOSE, HELPER)
"""


@pytest.mark.parametrize(
    ("root", "folder", "mode"),
    [
        ("", "tests", "prepend"),
        ("", "shop/tests", "prepend"),
        ("", "shop/tests", "importlib"),
        ("src", "src/shop", "prepend"),
    ],
)
def test_each_side_imports_its_own_build(tmp_path, root, folder, mode):
    checkout = tmp_path / "checkout"
    beside = folder == "src/shop"
    helper = "shop.conftest" if beside else f"{folder.replace('/', '.')}.helper"
    depth = folder.count("/") + 1
    test = TEST.format(depth=depth, root=root, checkout=str(checkout / root), helper=helper)
    test = test.replace(
        "import shop.stock, loose", "import shop.stock; del sys.path[1]; import loose"
    )

    def project(whose):
        return {
            "shop/__init__.py": "",
            "shop/stock.py": f"WHOSE = {whose!r}",
            helper.replace(".", "/") + ".py": f"HELPER = {whose!r}",
        }

    write(checkout / root, project("tree") | {"loose.py": "WHOSE = 'tree'"})
    write(checkout, {f"{folder}/__init__.py": "", f"{folder}/test_a.py": test, ".git/HEAD": ""})
    for side in ("base", "head"):
        stale = {f"{folder.removeprefix('src/')}/test_a.py": "raise SystemExit"}
        write(tmp_path / side / "site", project(side) | stale)
        write(tmp_path / side / "project" / root, project(side) | {"loose.py": f"WHOSE = {side!r}"})
    before = set(checkout.rglob("*"))
    arguments = [f"--import-mode={mode}"]
    (case,) = measure(tmp_path, folder, packages=("shop",), pytest_args=arguments).values()
    assert case.verdict == "unsure", (case.reason, case.failures)
    assert logged(tmp_path, "base") == ["base base base tree"]
    assert logged(tmp_path, "head") == ["head head head tree"]
    assert set(checkout.rglob("*")) == before


def test_a_module_that_only_head_has_is_not_lent_to_base(tmp_path):
    test = "import shop.fresh\ndef test_a(benchmark): benchmark(int)"
    files = {"shop/__init__.py": "", "shop/fresh.py": ""}
    write(tmp_path / "checkout", files | {"shop/tests/test_a.py": test, "conftest.py": ""})
    write(tmp_path / "head/site", files)
    write(tmp_path / "base/site", {"shop/__init__.py": ""})
    (case,) = measure(tmp_path, packages=("shop",)).values()
    assert case.verdict == "new"


def test_a_script_in_no_project_gets_links_to_the_folders_beside_its_own(tmp_path):
    test = "def test_a(benchmark):\n    benchmark(log, os.path.islink('big'), os.path.islink('a'))"
    write(tmp_path / "checkout", {"a/test_a.py": test, "big/file": ""})
    measure(tmp_path)
    assert set(logged(tmp_path)) == {"True False"}
