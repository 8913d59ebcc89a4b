import functools
import importlib
import inspect
import operator
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import pairbench
from pairbench.records.run import Case, Run
from pairbench.store.runs import save_run

PAGE = (Path(__file__).parents[2] / "docs/api.md").read_text()

SUBJECTS = """\
import time

def idle(*args, **kwargs):
    pass

def work(size, *, times):
    return sum(range(size * times))

def take(items):
    items.pop()

def broken():
    raise ValueError("no good")

def hang():
    time.sleep(60)

def lazy():
    yield
"""


@pytest.fixture
def subjects(tmp_path, monkeypatch):
    """A module that only this process's sys.path leads to."""
    (tmp_path / "subjects.py").write_text(SUBJECTS)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("subjects")
    del sys.modules["subjects"]


def python(code, cwd):
    return subprocess.run([sys.executable, "-c", code], cwd=cwd, capture_output=True, text=True)


def documented(heading):
    """The names in the first column of the table under a heading."""
    section = PAGE.split(f"# {heading}\n")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", section, re.M)
    return {name for cell in cells for name in re.findall(r"`(\w+)`", cell)}


def test_the_page_names_what_is_public():
    assert documented("The Python API") == set(pairbench.__all__) == set(dir(pairbench))
    assert all(getattr(pairbench, name) for name in pairbench.__all__)
    assert {"cases"} < documented("Run") <= set(Run.__struct_fields__)
    assert {"ratio"} < documented("Case") <= set(Case.__struct_fields__)
    keywords = set(inspect.signature(pairbench.compare_callables).parameters) - {"base", "head"}
    assert documented("Compare two callables") == keywords
    assert not hasattr(pairbench, "save_run")


def test_the_examples_run(tmp_path):
    case = Case(
        id="s.time_a", name="s.time_a", params={}, env="e", verdict="worse", ratio=1.5, base=2.0
    )
    save_run(Run(kind="gate", cases=[case]), tmp_path / "run.json")
    examples = re.findall(r"```python\n(.*?)```", PAGE, re.S)
    done = python("\n".join(examples), tmp_path)
    assert done.stderr == ""
    first, header, row, last = done.stdout.splitlines()
    assert first == "s.time_a 1.5 None"
    assert dict(zip(header.split(), row.split()[1:], strict=True))["ratio"] == "1.5"
    assert last.startswith("better: head takes 0.")


def test_heavy_libraries_load_only_when_needed(tmp_path):
    done = python(
        "import sys, pairbench\n"
        "print('msgspec' in sys.modules)\n"
        "pairbench.load_run\n"
        "print({'numpy', 'pandas', 'asv', 'distributed'} & set(sys.modules))",
        tmp_path,
    )
    assert done.stdout == "False\nset()\n"


def test_a_bad_file_or_a_path_for_a_run_is_named(tmp_path):
    (tmp_path / "cut.json").write_text('{"format": 1, "cas')
    with pytest.raises(pairbench.UserError, match=r"cut\.json is cut off"):
        pairbench.load_run(str(tmp_path / "cut.json"))
    with pytest.raises(pairbench.UserError, match="use load_run first"):
        pairbench.to_dataframe("run.json")


def test_a_slower_head_is_worse(subjects):
    head = functools.partial(subjects.work, times=1)
    run = pairbench.compare_callables(subjects.idle, head, args=(2000,), kwargs={"times": 2})
    (case,) = run.cases
    assert (case.verdict, case.blocking) == ("worse", True)
    assert (run.base.label, run.head.label) == ("subjects.idle", "subjects.work")
    assert pairbench.to_dataframe(run).ratio.tolist() == [case.ratio]


@pytest.mark.parametrize("side", ["base", "head"])
def test_calls_get_new_arguments_if_either_side_changes_them(subjects, side):
    sides = {"base": subjects.idle, "head": subjects.idle, side: subjects.take}
    (case,) = pairbench.compare_callables(**sides, args=([1],), budget=1.5).cases
    assert "each call got a new copy of its arguments" in case.notes


def test_an_object_that_a_method_changes_is_an_argument(subjects):
    (case,) = pairbench.compare_callables([1].pop, [2].pop, budget=1.5).cases
    assert case.rounds


@pytest.mark.parametrize("fresh", [False, True])
def test_other_calls_share_them_unless_fresh(subjects, fresh):
    run = pairbench.compare_callables(len, len, args=([1],), budget=1.5, fresh_args=fresh)
    assert ("each call got a new copy of its arguments" in run.cases[0].notes) == fresh


@pytest.mark.parametrize("side", ["base", "head"])
def test_a_side_that_raises_is_an_error(subjects, side):
    sides = {"base": subjects.idle, "head": subjects.idle, side: subjects.broken}
    with pytest.raises(pairbench.PairbenchError, match=rf"(?s){side} \(subjects.broken.*no good"):
        pairbench.compare_callables(**sides)


def test_a_side_that_hangs_or_is_not_on_disk_is_an_error(subjects):
    with pytest.raises(pairbench.PairbenchError, match=r"head \(subjects.hang"):
        pairbench.compare_callables(subjects.idle, subjects.hang, timeout=2)
    Path(subjects.__file__).unlink()
    with pytest.raises(pairbench.PairbenchError, match="No module named 'subjects'"):
        pairbench.compare_callables(subjects.idle, time.time)


def test_what_cannot_be_imported_is_refused(subjects):
    def local():
        pass

    for head, cause in [
        (lambda: None, "a lambda has no name"),
        (local, "local is defined inside a function"),
        (functools.partial(local), "local is defined inside a function"),
        (subjects.lazy, "only makes a generator"),
        (3, "pass the function itself"),
    ]:
        with pytest.raises(pairbench.UserError, match=f"head.*{cause}"):
            pairbench.compare_callables(len, head)


def test_a_function_of_the_script_is_refused(tmp_path):
    done = python("import pairbench\ndef f(): pass\npairbench.compare_callables(f, f)", tmp_path)
    assert (
        "UserError: base (__main__.f) cannot reach a fresh process: f is defined in a script"
        in (done.stderr)
    )


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"args": [1, 2]}, "give a tuple"),
        ({"args": (threading.Lock(),)}, "an argument cannot reach"),
        ({"threshold": 5}, 'write "5%" or "500%"'),
        ({"threshold": "0%"}, "above 0"),
        ({"threshold": float("nan")}, "above 0"),
        ({"budget": -1}, "not a length of time"),
    ],
)
def test_bad_keywords_are_refused(keywords, message):
    with pytest.raises(pairbench.UserError, match=message):
        pairbench.compare_callables(operator.neg, operator.pos, **keywords)
