"""Both sides as forks of one interpreter, and the interpreters that are kept for the screen."""

import os
import sys
import venv
from pathlib import Path

import asv_runner
import pytest

from pairbench.measure.engine import SIDES
from pairbench.records.suite import Build, Environment
from tests.support.suites import measure, write_suite

LOGGED = "import os\nopen(os.environ['LOG'], 'a').write('{} ')\n"


@pytest.fixture
def builds(tmp_path):
    def make(**modules):
        """Each module's source is a text, or one for each side."""
        made = []
        for position, side in enumerate(SIDES):
            venv.create(root := tmp_path / side, symlinks=True)
            [site] = root.glob("lib/*/site-packages")
            (site / "asv_runner").symlink_to(Path(asv_runner.__file__).parent)
            for name, text in modules.items():
                (site / f"{name}.py").write_text(text if isinstance(text, str) else text[position])
            made.append(
                Build(
                    environment=Environment(name="test", python="3"),
                    executable=str(root / "bin/python"),
                    variables={"SIDE": side, "LOG": str(tmp_path / "log"), "PATH": os.defpath},
                    packages=("project",),
                    install_root=str(root),
                )
            )
        return made

    return make


def values(case):
    return {(*each.base, *each.head) for each in case.rounds}


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_the_sides_have_one_layout_and_their_own_environments(tmp_path, builds):
    write_suite(
        tmp_path,
        a="""
        import multiprocessing.spawn, sys, sysconfig, library, project
        def track_layout(): return id(None)
        def track_own():
            paths = [sys.prefix, sys.executable, sysconfig.get_path("purelib"), project.__file__]
            paths += [library.__file__, os.fsdecode(multiprocessing.spawn.get_executable())]
            assert all(f"/{os.environ['SIDE']}/" in f"{path}/" for path in paths), paths
            return project.VALUE
        """,
    )
    sides = builds(library=LOGGED.format("library"), project=("VALUE = 1", "VALUE = 2"))
    cases = measure(tmp_path, builds=sides)
    assert values(cases["a.track_own"]) == {(1, 2)}
    assert all(base == head for base, head in values(cases["a.track_layout"]))
    # On each side for discovery and for each confirming round, and once for the trace.
    imports = len((tmp_path / "log").read_text().split())
    assert imports == 2 * (1 + len(cases["a.track_own"].rounds)) + 1


@pytest.mark.parametrize(
    ("suite", "modules"),
    [
        ("import library", {"library": ("VALUE = 1", "VALUE = 2"), "project": ""}),
        (
            "import library",
            {"library": "from project import VALUE", "project": ("VALUE = 1", "VALUE = 2")},
        ),
        (
            "import project, library",
            {
                "library": "import os; VALUE = int(os.environ.get('THREADS', 1))",
                "project": ("", "import os; os.environ['THREADS'] = '2'"),
            },
        ),
        (
            "import project\nproject.VALUE = 1 + HEAD\nimport library",
            {"library": "from project import VALUE", "project": "VALUE = 0"},
        ),
    ],
    ids=["it differs", "it imports the project", "a variable steers it", "the suite steers it"],
)
def test_a_library_sees_its_own_side(tmp_path, builds, suite, modules):
    write_suite(tmp_path, a=f"{suite}\ndef track_it(): return library.VALUE")
    case = measure(tmp_path, builds=builds(**modules))["a.track_it"]
    assert values(case) == {(1, 2)}
    assert len(case.rounds) > 3


def test_a_clean_run_imports_the_project_once_on_each_side(tmp_path, builds):
    write_suite(tmp_path, **dict.fromkeys("ab", "import project\ndef track_it(): return 1"))
    cases = measure(tmp_path, builds=builds(project=LOGGED.format("project")))
    assert [case.verdict for case in cases.values()] == ["same", "same"]
    assert (tmp_path / "log").read_text().split() == ["project"] * 2


def test_a_confirmation_imports_the_project_once_for_all_modules(tmp_path, builds):
    write_suite(tmp_path, **dict.fromkeys("ab", "import project\ndef track_it(): return 1"))
    cases = measure(tmp_path, builds=builds(project=LOGGED.format("project")), screen=False)
    assert [len(case.rounds) for case in cases.values()] == [3, 3]
    assert len((tmp_path / "log").read_text().split()) == 2 * (1 + 3)


def test_a_case_that_fails_beside_another_module_gets_an_interpreter_of_its_own(tmp_path, builds):
    write_suite(
        tmp_path,
        a="import colorsys\ndef track_it(): return 1",
        b="import sys\ndef track_it(): assert 'colorsys' not in sys.modules; return 1",
    )
    cases = measure(tmp_path, builds=builds(project=""))
    assert [case.verdict for case in cases.values()] == ["same", "same"]
