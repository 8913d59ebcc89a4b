"""Real workers under the profilers. These assert on counts and on sleeps, never on speed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import asv_runner
import pytest
from msgspec.structs import replace

from pairbench.measure.engine import Job, Workload
from pairbench.measure.profiling import perf
from pairbench.measure.profiling.profiler import ProcessProfilingEngine
from pairbench.records.suite import Build, Environment, Suite
from pairbench.stats.profiles.changes import compare_profiles
from pairbench.workflows.comparison.cases import Listed, match_builds

#: The profilers differ by version, so others can be named here, as in PATH.
PYTHONS = [sys.executable, *filter(None, os.environ.get("PAIRBENCH_TEST_PYTHONS", "").split(":"))]
CALL = "import demo\ndef time_it():\n    demo.work()\n"


@pytest.fixture(params=PYTHONS, ids=lambda path: Path(path).parts[-3])
def opened(request, tmp_path):
    """Gives the profiler and the job of a suite with one case, for two versions of `demo`."""

    def build(side, source):
        (tmp_path / side / "demo").mkdir(parents=True)
        (tmp_path / side / "demo" / "__init__.py").write_text(dedent(source))
        (tmp_path / side / "asv_runner").symlink_to(Path(asv_runner.__file__).parent)
        variables = {"PYTHONPATH": str(tmp_path / side)}
        environment = Environment(name="here", python="3")
        return Build(environment=environment, executable=request.param, variables=variables)

    def open_case(base, head, suite=CALL):
        (tmp_path / "benchmarks" / "__init__.py").write_text(dedent(suite))
        files = Suite(folder=tmp_path / "benchmarks")
        builds = {"base": build("base", base), "head": build("head", head)}
        [case] = match_builds(
            *(Listed(b, files, profiler.discover(b, files, side)) for side, b in builds.items())
        )
        return profiler, Job(key=0, environment="here", targets=case.targets)

    (tmp_path / "benchmarks").mkdir()
    with ProcessProfilingEngine().open(Workload()) as profiler:
        yield open_case


def functions(profiler, job, rounds=1):
    taken = [outcome for seed in range(rounds) for outcome in profiler.profile([job], seed)]
    assert [outcome.troubles for outcome in taken] == [{}] * rounds
    return compare_profiles([taken[-1].round], 0.03).functions


def test_functions_match_across_folders_and_moved_lines(opened):
    source = """
        class A:
            def run(self): return 1
        class B:
            def run(self): return 2
        def work():
            sorted(range(3), key=lambda x: -x)
            sorted(range(COUNT), key=lambda x: x % 2)
            A().run(), B().run(), "".join(())
        COUNT = {}
    """
    found = functions(*opened(source.format(5), "\n\n" + source.format(9).replace("2\n", "3\n")))
    assert {(f.name, f.file, f.line, f.base_calls, f.head_calls, f.edited) for f in found} == {
        ("time_it", "benchmarks/__init__.py", 2, 1, 1, False),
        ("A.run", "demo/__init__.py", 5, 1, 1, False),
        ("B.run", "demo/__init__.py", 7, 1, 1, True),
        ("work", "demo/__init__.py", 8, 1, 1, False),
        ("work.<lambda>", "demo/__init__.py", 9, 3, 3, False),
        ("work.<lambda>", "demo/__init__.py", 10, 5, 9, False),
        ("sorted", None, None, 2, 2, False),
        ("str.join", None, None, 1, 1, False),
    }


def test_each_call_sees_fresh_setup_which_is_not_profiled(opened):
    suite = """
        import demo
        class Suite:
            number = 3
            def setup_cache(self): return [1]
            def setup(self, cached): self.items = demo.prepare(cached)
            def teardown(self, cached): demo.prepare(cached)
            def time_it(self, cached): self.items.pop()
    """
    source = "def prepare(items): return list(items)"
    found = functions(*opened(source, source, suite))
    assert {f.name: f.head_calls for f in found} == {"Suite.time_it": 1, "list.pop": 1}


def test_a_wait_is_charged_to_the_c_function(opened):
    source = "import time\ndef work(): time.sleep({})"
    first = functions(*opened(source.format(0.001), source.format(0.05)))[0]
    assert first.name == "time.sleep"
    assert first.change > 0.025


@pytest.mark.parametrize(
    "work",
    [
        "POOL.submit(task).result()",
        "thread = Thread(target=task); thread.start(); thread.join()",
    ],
)
def test_work_in_threads_is_followed(opened, work):
    source = f"""
        from concurrent.futures import ThreadPoolExecutor
        from threading import Thread
        POOL = ThreadPoolExecutor(1)
        def step(): return sum(range(100_000))
        def task():
            for _ in range(STEPS): step()
        def work():
            {work}
        STEPS = {{}}
    """
    found = functions(*opened(source.format(1), source.format(8)), rounds=3)
    by_name = {function.name: function for function in found}
    assert (by_name["step"].base_calls, by_name["step"].head_calls) == (1, 8)
    assert by_name["sum"].change > abs(by_name["lock.acquire"].change)
    assert not any("pairbench" in (function.file or "") for function in found)


def test_a_failure_under_the_profiler_names_its_side(opened):
    head = "import sys\ndef work():\n    assert calls.pop()\ncalls = [0] + [1] * 2"
    suite = f"{CALL}time_it.number = time_it.repeat = 1\n"
    profiler, job = opened("def work(): pass", head, suite)
    [outcome] = profiler.profile([job], 0)
    assert {side: t.reason for side, t in outcome.troubles.items()} == {"head": "AssertionError"}
    assert outcome.round.base == []


def test_a_timed_round_loads_no_profiler(opened):
    source = "import sys\ndef work(): assert not [m for m in sys.modules if 'profiling' in m]"
    profiler, job = opened(source, source)
    [outcome] = profiler.round([job], 0)
    assert outcome.troubles == {}


SPIN = """
void spin(long n) { for (volatile long i = 0; i < n; i++); }
void prepare(long n) { for (volatile long i = 0; i < n; i++); }
"""


def test_compiled_code_is_sampled_without_the_setup(opened, tmp_path):
    try:
        with perf.recording([os.getpid()], 1, tmp_path / "perf.data", callers=False):
            compiler = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "spin.so"]
            subprocess.run(compiler, input=SPIN, text=True, check=True)
    except (perf.Unavailable, FileNotFoundError) as error:
        pytest.skip(str(error))
    suite = "import demo\ndef setup(): demo.c.prepare(10**6)\ndef time_it(): demo.work()\n"
    source = f"import ctypes\nc = ctypes.CDLL({str(tmp_path / 'spin.so')!r})\ndef work(): "
    profiler, job = opened(source + "sum(range(10**5))", source + "c.spin(10**6)", suite)
    # A round has no samples if a busy machine made perf lose some.
    rounds = (each.round for seed in range(5) for each in profiler.profile([job], seed, True))
    sampled = next(round_.sampled for round_ in rounds if round_.sampled)
    names = [[f.name for f in side.functions if f.file == "spin.so"] for side in sampled]
    assert names == [[], ["spin"]]


def test_only_a_case_with_compiled_code_misses_perf(opened, monkeypatch):
    profiler, job = opened("def work(): pass", "def work(): pass")
    monkeypatch.setattr(perf.shutil, "which", lambda name: None)
    [plain] = profiler.profile([job], 0)
    [native] = profiler.profile([replace(job, key=1)], 0, native=True)
    assert plain.round.unsampled is None
    assert "`perf` is not on PATH; install it" in native.round.unsampled
    assert native.round.base


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
def test_instructions_are_those_of_the_calls_alone(opened):
    suite = "import demo\ndef setup(): demo.prepare()\ndef time_it(): demo.work()\n"
    # No integer is allocated, as the allocator's instructions depend on the layout of the heap.
    source = "def prepare(): sum(bytes({}))\ndef work(): sum(bytes({}))\n"
    profiler, job = opened(source.format(30_000, 10_000), source.format(0, 20_000), suite)
    counts = profiler.count(job, seconds=0.005)
    # With its setup, base would count twice as many as head.
    assert counts.head / counts.base == pytest.approx(2, rel=0.1)
