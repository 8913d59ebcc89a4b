"""`--affected` with the real engine: doubts, kept traces, and what a reviewer is told."""

import gzip
import shutil
import subprocess

import pytest
from msgspec.structs import replace

from pairbench.records.impact import Difference
from pairbench.records.run import Run
from pairbench.records.suite import Source
from pairbench.render.wording import impact as wording
from pairbench.workflows.comparison import affected
from tests.support.traced_builds import Subject, write

SUITE = "import lib\ndef time_one(): lib.one()\ndef time_two(): lib.two()\n"


def library(one="1", two="2", spare="3"):
    functions = {"one": one, "two": two, "spare": spare}
    return {
        "lib/__init__.py": "".join(f"def {n}():\n    return {v}\n" for n, v in functions.items())
    }


def dependency(version):
    record = f"dep.py,sha256={version},1\n"
    return {"dep.py": "", f"dep-{version}.dist-info/RECORD": record}


@pytest.fixture
def subject(tmp_path, monkeypatch):
    monkeypatch.setattr(affected, "_LARGE_RATIO", float("inf"))
    return Subject(tmp_path, {"cases.py": SUITE})


def test_builds_that_are_the_same_run_nothing(subject):
    cases = subject.cases(library(), subject.build(library(), ASV_COMMIT="other"))

    assert {(case.verdict, case.reason) for case in cases.values()} == {
        ("untouched", affected.SAME_BUILDS)
    }
    assert subject.traced == 0
    run = Run(kind="gate", cases=list(cases.values()))
    assert wording.saving(run) == "No case needed measuring: the two builds are the same."


def test_a_new_benchmark_that_raises_fails_although_the_package_is_the_same(subject):
    assert subject.measured(library(spare="4"), library()) == set()
    write(subject.root / "benchmarks", {"cases.py": SUITE + "def time_new(): 1 / 0\n"})
    write(subject.root, {"base/README": "", "head/README": ""})
    build = subject.build(library())
    run = subject.gate(*(replace(build, checkout=str(subject.root / s)) for s in ("base", "head")))

    assert [case.verdict for case in run.cases] == ["failed", "untouched", "untouched"]


def test_a_kept_trace_holds_until_its_case_reaches_a_change(subject):
    assert subject.measured(library(), library(spare="4")) == set()
    assert subject.traced == 2
    assert subject.measured(library(spare="4"), library(spare="5")) == set()
    assert subject.traced == 0
    # A commit that no run saw has made `one` call `spare`.
    assert subject.measured(library("spare()"), library("spare()", spare="6")) == {"one"}
    assert subject.traced == 1


def test_a_kept_trace_does_not_outlive_an_edit_to_the_suite(subject):
    helper = "import lib\ndef work(): lib.%s()\n"
    suite = {"cases.py": "from .helper import work\ndef time_one(): work()\n"}
    write(subject.root / "benchmarks", suite | {"helper.py": helper % "one"})
    assert subject.measured(library(), library(two="0")) == set()
    write(subject.root / "benchmarks", {"helper.py": helper % "two"})
    assert subject.measured(library(), library(two="0")) == {"one"}


def test_a_kept_trace_does_not_outlive_a_variable_that_it_read(subject):
    one = "__import__('os').getenv('MODE') and spare()"
    for variables, expected in (({}, set()), ({"RUN": "2"}, set()), ({"MODE": "on"}, {"one"})):
        sides = [subject.build(library(one, spare=value), **variables) for value in "34"]
        assert subject.measured(*sides) == expected
        assert subject.traced == (len(expected) if variables else 2)


@pytest.mark.parametrize(
    ("read", "expected"),
    [
        ("dict(%s, LC_ALL='C')", set()),
        ("{**%s}", set()),
        ("%s.copy()", set()),
        ("list(%s.items())", set()),
        ("%s['ASV_COMMIT']", {"one"}),
        ("[dict(e := %s), e.get('ASV_COMMIT')]", {"one"}),
    ],
)
def test_the_commit_reaches_a_case_that_asks_for_it_but_no_copy_does(subject, read, expected):
    one = read % "__import__('os').environ"
    sides = [subject.build(library(one, spare=value), ASV_COMMIT=value) for value in "34"]

    assert subject.measured(*sides) == expected


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda _: b"", lambda _: gzip.compress(b"[]")]
)
def test_a_damaged_file_of_traces_only_costs_time(subject, damage):
    subject.measured(library(), library(spare="4"))
    (file,) = (subject.root / "state/traces").iterdir()
    file.write_bytes(damage(file.read_bytes()))

    assert subject.measured(library(), library(one="0")) == {"one"}
    assert subject.traced == 2


def test_a_case_in_doubt_is_measured_and_says_why(subject):
    suite = """
        import multiprocessing, os, subprocess, sys, lib
        def time_child(): subprocess.run(["true"])
        def time_pool():
            child = multiprocessing.get_context("fork").Process(target=lib.spare)
            child.start(); child.join()
        def timeraw_import(): return "import lib"
        def time_tracer(): sys.settrace(None)
        def time_broken(): raise ValueError("no")
        def time_plain(): pass
        class Served:
            def setup_cache(self): os.system(f"touch {os.environ['LOG']}")
            def time_served(self): pass
    """
    write(subject.root / "benchmarks", {"cases.py": suite})
    log = subject.root / "log"
    cases = subject.cases(*(subject.build(library(spare=v), LOG=str(log)) for v in "34"))

    assert cases.pop("plain").verdict == "untouched"
    assert {(case.verdict, case.touched) for case in cases.values()} == {("unmeasured", None)}
    assert cases["child"].notes == ["It is measured because it starts another process."]
    assert "ValueError: no" in cases["broken"].notes[0]
    assert not log.exists()


def test_a_module_that_cannot_fork_is_traced_in_fresh_processes(subject):
    start = "import threading, time\nthreading.Thread(target=time.sleep, args=[99], daemon=True).start()\n"  # noqa: E501
    write(subject.root / "benchmarks", {"cases.py": start + SUITE})

    assert subject.measured(library(), library(two="0")) == {"two"}


def test_a_new_version_of_a_dependency_reaches_the_cases_that_import_it(subject):
    own = library(one="__import__('dep')")
    cases = subject.cases(own | dependency("1.0"), own | dependency("1.1"))

    assert cases["one"].touched == [Difference(kind="dependency", name="dep 1.0 -> 1.1")]
    assert cases["two"].verdict == "untouched"
    assert subject.measured(own | dependency("1.0"), own | dependency("1.0") | {"x-1.dist-info/RECORD": "x.py,,"}) == {"one", "two"}  # fmt: skip  # noqa: E501


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_library_that_is_rebuilt_differs_only_if_its_code_does(subject):
    def compiled(name, source):
        write(subject.root, {f"{name}.c": source})
        command = ["cc", "-g", "-shared", "-fPIC", f"{name}.c", "-o", f"{name}.so"]
        subprocess.run(command, cwd=subject.root, check=True)
        return library() | {"lib/native.so": (subject.root / f"{name}.so").read_bytes()}

    first = compiled("a", "int f(void) { return 1; }")
    assert subject.measured(first, compiled("b", "\n\nint f(void) { return 1; }")) == set()
    assert subject.measured(first, compiled("c", "int f(void) { return 2; }")) == {"one", "two"}


def test_compiled_code_may_read_any_data_file(subject):
    base, head = (library() | {"lib/native.so": b"", "lib/table.bin": text} for text in "ab")

    assert subject.measured(base, head) == {"one", "two"}


def test_a_change_that_no_trace_shows_is_promoted_by_its_value(subject):
    suite = """
        import gc, lib
        def track_sets(): return sum(type(each) is set for each in gc.get_objects())
        def track_one(): return 1
    """
    write(subject.root / "benchmarks", {"cases.py": suite})
    base, head, later = (
        {"lib/__init__.py": f"SPARE = [set() for _ in range({n})]"} for n in (1, 2, 10**4)
    )
    assert subject.measured(base, head) == set()
    # The traces are kept from that run, and vouch for nothing that an import does to the heap.
    cases = subject.cases(head, later)
    assert (subject.traced, cases["one"].verdict) == (0, "untouched")
    assert cases["sets"].notes == ["It is measured because one run on each side differed widely."]


@pytest.mark.parametrize("flag", [True, False])
def test_a_gate_names_what_a_worse_case_runs_and_what_none_runs(subject, flag):
    suite = "import lib\ndef track_one(): return lib.one()\ndef track_two(): return lib.two()\n"
    write(subject.root / "benchmarks", {"cases.py": suite + "track_one.unit = 'bytes'\n"})
    run = subject.gate(library(), library(one="2", spare="4"), affected=flag)
    one, two = run.cases

    assert (one.verdict, two.verdict) == ("worse", "untouched" if flag else "same")
    assert wording.reaches(one) == "It reaches these changes: lib.one (lib/__init__.py:1)."
    assert wording.saving(run) is None
    assert subject.traced == (2 if flag else 1)
    unrun = "No selected benchmark runs 1 changed function: lib.spare (lib/__init__.py:5)."
    unrun += " Give --tests PATH to time the ordinary tests that run that code."
    assert wording.unbenchmarked(run) == (unrun if flag else None)


@pytest.mark.parametrize(
    "unknown",
    [
        "def time_it(): lib.spare(); 1 / 0",
        "def time_it(): __import__('subprocess').run(['true'])",
        "assert lib.spare() == 3\ndef time_it(): lib.spare()",
    ],
    ids=["fails", "starts a process", "does not load on head"],
)
def test_no_function_is_called_unbenchmarked_beside_a_case_that_might_run_it(subject, unknown):
    write(subject.root / "benchmarks", {"other.py": f"import lib\n{unknown}\n"})

    assert subject.gate(library(), library(spare="4"), quick=True).unbenchmarked is None


def test_a_plain_gate_that_finds_no_change_traces_nothing(subject):
    write(subject.root / "benchmarks", {"cases.py": "import lib\ndef track_it(): return lib.one()"})
    [case] = subject.gate(library(), library(spare="4"), affected=False).cases
    assert (case.verdict, subject.traced) == ("same", 0)


PYTEST = """
    import pytest, lib

    @pytest.fixture
    def made():
        return lib.spare()

    def test_one(benchmark): benchmark(lib.one)
    def test_two(benchmark, made): benchmark(lib.two)
"""
PYPERF = """
    import pyperf, lib

    if __name__ == "__main__":
        runner = pyperf.Runner()
        made = lib.spare()
        runner.bench_func("bench_one", lib.one)
        runner.bench_func("bench_two", lambda _: lib.two(), made)
"""


@pytest.mark.parametrize(
    ("adapter", "text"), [("pytest", PYTEST), ("pyperf", PYPERF)], ids=["pytest", "pyperf"]
)
def test_other_kinds_of_suite_are_traced_too(tmp_path, subject, adapter, text):
    subject = Subject(tmp_path / adapter, {"test_it.py": text}, (Source(adapter, "test_it.py"),))

    def measured(head):
        cases = subject.cases(library(), head).values()
        return {case.id[-3:] for case in cases if case.verdict != "untouched"}

    assert measured(library(two="0")) == {"two"}
    assert "two" in measured(library(spare="0"))


def test_tracing_does_not_make_a_setup_cache_run_again(subject):
    suite = """
        import os, lib
        class Cached:
            def setup_cache(self):
                with open(os.environ["LOG"], "a") as log:
                    print(lib.one(), file=log)
            def time_nothing(self): pass
    """
    write(subject.root / "benchmarks", {"cases.py": suite})
    log = subject.root / "log"
    sides = [subject.build(library(one=value), LOG=str(log)) for value in "12"]
    (case,) = subject.gate(*sides, quick=True).cases

    assert [each.name for each in case.touched] == ["lib.one"]
    assert sorted(log.read_text().split()) == ["1", "2"]


def test_modules_share_the_import_of_the_project_unless_they_steer_it(subject):
    steered = "import os\nos.environ['MODE'] = 'on'\nimport lib\ndef time_three(): lib.chosen()\n"
    other = "import lib\ndef time_four(): lib.chosen()\n"
    write(subject.root / "benchmarks", {"steered.py": steered, "other.py": other})
    end = "import os\nchosen = spare if os.getenv('MODE') else one\n"
    end += "with open(os.environ['LOG'], 'a') as log: log.write(__file__)\n"
    log = subject.root / "log"
    files = [{"lib/__init__.py": library(spare=v)["lib/__init__.py"] + end} for v in "34"]
    sides = [subject.build(each, LOG=str(log)) for each in files]

    assert subject.measured(*sides) == {"three"}
    # For discovery, for the two modules that share it, and for the one that steers it.
    assert log.read_text().count(sides[1].install_root) == 3
