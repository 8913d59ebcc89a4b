"""asv's attributes and hooks keep their meaning. No test here depends on the machine's speed."""

import re
import sys
from collections import Counter

import pytest

from pairbench.records.settings import BenchmarkSettings, Settings
from tests.support.suites import clocked_suite as suite
from tests.support.suites import measure, verdicts, write_suite


def test_every_type_of_benchmark_gets_a_value(tmp_path):
    suite(
        tmp_path,
        """
        def time_it(): spend(0.002 if HEAD else 0.001)
        def mem_it(): return [0] * (2000 if HEAD else 1000)
        def track_it(): return 7
        def timeraw_it(): return "value + 1", "value = 1"
        def peakmem_it(): pass
        """,
    )
    cases = measure(tmp_path, quick=True)
    assert (cases["a.time_it"].base, cases["a.time_it"].head) == pytest.approx((0.001, 0.002))
    assert cases["a.mem_it"].head - cases["a.mem_it"].base == 8000
    assert cases["a.track_it"].head == 7
    assert 0 < cases["a.timeraw_it"].head < 1
    assert cases["a.peakmem_it"].unit == "bytes"
    assert cases["a.peakmem_it"].head > 1e6


def test_a_slow_first_call_is_left_out(tmp_path):
    suite(
        tmp_path,
        """
        def time_jit():
            spend(50e-6 if NOW[0] else 1.0 + HEAD)
        """,
    )
    case = measure(tmp_path)["a.time_jit"]
    assert (case.verdict, case.head) == ("same", pytest.approx(50e-6))


@pytest.mark.parametrize("number", [0, 3])
def test_every_call_sees_a_fresh_setup(tmp_path, number):
    suite(
        tmp_path,
        f"""
        class Fresh:
            number = {number}
            def setup(self): self.items = []; HEAD and log("S")
            def teardown(self): HEAD and log("T")
            def time_append(self):
                assert not self.items
                self.items.append(1); HEAD and log("c"); spend(1)
        """,
    )
    case = measure(tmp_path)["a.Fresh.time_append"]
    assert (case.verdict, case.head) == ("same", 1)
    assert re.fullmatch("(ScT)+", (tmp_path / "log").read_text())


def test_no_side_takes_two_samples_in_a_row(tmp_path):
    suite(
        tmp_path,
        """
        number, repeat, warmup_time = 1, 4, 0
        def time_it():
            log("H" if HEAD else "B")
            spend(1)
        """,
    )
    case = measure(tmp_path)["a.time_it"]
    turns = [("HB" if each.head_first else "BH") * len(each.base) for each in case.rounds]
    assert (tmp_path / "log").read_text() == "".join(turns)
    assert max(map(len, turns)) == 8


def test_a_benchmark_can_ask_for_one_cold_call_a_process(tmp_path):
    suite(
        tmp_path,
        """
        number, repeat, warmup_time = 1, 1, 0
        def time_cold():
            assert not NOW[0]
            spend(2 if HEAD else 1)
        """,
    )
    case = measure(tmp_path)["a.time_cold"]
    assert (case.verdict, case.ratio) == ("worse", pytest.approx(2))


def test_setup_cache_runs_once_a_side(tmp_path):
    suite(
        tmp_path,
        """
        class Cached:
            params = range(5)
            def setup_cache(self):
                log("head " if HEAD else "base ")
                open("file", "w").write("3")
                return 2
            def time_it(self, cache, n):
                spend(cache * int(open("file").read()))
        """,
    )
    cases = measure(tmp_path)
    assert [(case.verdict, case.head) for case in cases.values()] == [("same", 6)] * 5
    assert sorted((tmp_path / "log").read_text().split()) == ["base", "head"]


def test_a_value_tracked_in_setup_cache_is_drawn_again_before_it_counts(tmp_path):
    suite(
        tmp_path,
        """
        unit = "seconds"
        def setup_cache():
            log("h" if HEAD else "b")
            return 2 if HEAD and open(os.environ["LOG"]).read().count("h") == 1 else 1
        def track_it(cache): return cache
        """,
    )
    assert measure(tmp_path, threshold=0.3)["a.track_it"].verdict == "same"


def test_caches_that_write_beside_the_suite_do_not_see_each_other(tmp_path):
    template = """
class {0}:
    def setup_cache(self):
        shutil.rmtree(DATA, ignore_errors=True)
        os.mkdir(DATA)
        open(f"{{DATA}}/{0}{{HEAD}}", "w").close()
    def track_files(self):
        assert os.listdir(DATA) == [f"{0}{{HEAD}}"]
        return int(open(f"{{DATA}}/../../outside").read())
"""
    source = "import shutil\nDATA = os.path.dirname(__file__) + '/data'\n"
    folder = write_suite(tmp_path, a=source + template.format("A") + template.format("B"))
    (tmp_path / "outside").write_text("5")
    assert [(case.verdict, case.head) for case in measure(tmp_path).values()] == [("same", 5)] * 2
    assert sorted(path.name for path in folder.iterdir()) == ["__init__.py", "a.py"]


def test_a_module_is_imported_alone_and_only_while_it_has_work(tmp_path):
    write_suite(
        tmp_path,
        a="import colorsys\ndef track_it(): return 1 + HEAD\n",
        first="""
        import sys
        assert "colorsys" not in sys.modules
        open(os.environ["LOG"], "a").write("x")
        def track_it(): return 1
        """,
    )
    cases = measure(tmp_path)
    assert verdicts(cases) == {"a.track_it": "changed", "first.track_it": "same"}
    rounds = len(cases["first.track_it"].rounds)
    assert rounds < len(cases["a.track_it"].rounds)
    assert len((tmp_path / "log").read_text()) == 2 * (1 + rounds)


def test_both_sides_get_the_same_random_input_and_the_same_case(tmp_path):
    write_suite(
        tmp_path,
        a="""
        import random
        import numpy as np
        AT_IMPORT = random.random() + np.random.rand() + np.random.default_rng().random()
        WORDS = {"a", "bb", "ccc", "dddd"}
        def track_random():
            return AT_IMPORT + random.random() + np.random.rand() + np.random.default_rng().random()
        def track_word(word): return len(word)
        track_word.params = list(WORDS)
        def track_nested(value): return len(value)
        track_nested.params = [[WORDS, [object()]]]
        """,
    )
    cases = measure(tmp_path)
    rounds = cases["a.track_random"].rounds
    assert all(each.base == each.head for each in rounds)
    assert len({each.base[0] for each in rounds}) == len(rounds)
    for word in ("a", "bb", "ccc", "dddd"):
        assert {each.head[0] for each in cases[f"a.track_word('{word}')"].rounds} == {len(word)}
    assert cases["a.track_nested({'a', 'bb', 'ccc', 'dddd'})"].head == 4
    assert cases["a.track_nested([<object object>])"].head == 1


@pytest.mark.parametrize("alone", [True, False])
def test_one_side_is_alive_at_a_time_by_a_setting_or_by_need(tmp_path, alone):
    suite(
        tmp_path,
        """
        import fcntl
        class Server:
            def setup(self):
                self.port = open(os.environ["LOG"], "w")
                fcntl.flock(self.port, fcntl.LOCK_EX | fcntl.LOCK_NB)
            def teardown(self): self.port.close()
            def time_request(self): spend(1)
        """,
    )
    settings = Settings(benchmarks={"Server": BenchmarkSettings(one_side_alive=alone)})
    case = measure(tmp_path, settings)["a.Server.time_request"]
    assert case.verdict == "same"
    assert all(each.apart for each in case.rounds)
    assert any("measured alone" in note for note in case.notes) != alone


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's counters")
def test_peak_memory_shows_the_bodys_own_share(tmp_path):
    write_suite(
        tmp_path,
        a="""
        class Peak:
            def setup(self): self.held = b"x" * 200_000_000
            def peakmem_body(self): b"y" * (15_000_000 if HEAD else 5_000_000)
        """,
    )
    case = measure(tmp_path, quick=True)["a.Peak.peakmem_body"]
    assert 215e6 < case.head < 300e6
    assert case.own == pytest.approx((5e6, 15e6), abs=1e6)


def test_tracked_values_of_any_sign_go_the_right_way(tmp_path):
    write_suite(
        tmp_path,
        a="""
        unit = "bytes"
        def track_zero(): return 0
        def track_from_zero(): return 4 * HEAD
        def track_negative(): return -20 if HEAD else -10
        def track_nan(): return float("nan")
        def track_text(): return "fast"
        def track_score(): return 5 if HEAD else 10
        """,
    )
    settings = Settings(benchmarks={"score": BenchmarkSettings(direction="higher")})
    cases = measure(tmp_path, settings)
    assert verdicts(cases) == {
        "a.track_zero": "same",
        "a.track_from_zero": "worse",
        "a.track_negative": "better",
        "a.track_nan": "skipped",
        "a.track_text": "failed",
        "a.track_score": "worse",
    }
    assert (cases["a.track_negative"].ratio, cases["a.track_negative"].difference) == (None, -10)


def test_a_coroutine_is_awaited(tmp_path):
    suite(
        tmp_path,
        """
        import asyncio
        class Waits:
            async def setup(self): self.loop = asyncio.get_running_loop()
            async def time_it(self):
                assert asyncio.get_running_loop() is self.loop
                await asyncio.sleep(0)
                spend(3)
        """,
    )
    case = measure(tmp_path, quick=True)["a.Waits.time_it"]
    assert case.head == 3
    assert "asv would only" in case.notes[0]


def test_a_thread_started_on_import_is_there_for_the_benchmark(tmp_path):
    write_suite(
        tmp_path,
        a="""
        from concurrent.futures import ThreadPoolExecutor
        POOL = ThreadPoolExecutor(1)
        POOL.submit(int).result()
        def track_it(): return POOL.submit(int, "4").result(timeout=5)
        """,
    )
    assert measure(tmp_path)["a.track_it"].head == 4


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's affinity")
def test_a_sample_has_every_cpu_and_the_other_sides_threads_stand_still(tmp_path):
    suite(
        tmp_path,
        """
        import threading
        CPUS = os.sched_getaffinity(0)
        def chatter():
            while True:
                log("h" if HEAD else "b"); time.sleep(0.001)
        def setup():
            if threading.active_count() == 1:
                threading.Thread(target=chatter, daemon=True).start()
        def time_it():
            assert os.sched_getaffinity(0) == CPUS
            time.sleep(0.05); log("("); time.sleep(0.3); log(")"); spend(1)
        """,
    )
    assert measure(tmp_path, quick=True)["a.time_it"].head == 1
    samples = re.findall(r"\((.*?)\)", (tmp_path / "log").read_text())
    assert sorted("".join(set(sample)) for sample in samples) == ["b", "h"]


def test_skips_are_no_failures(tmp_path):
    write_suite(
        tmp_path,
        a="""
        from asv_runner.benchmarks.mark import SkipNotImplemented, skip_benchmark, skip_for_params
        class Some:
            params = ["none", "both", "base", "head", "listed", "body"]
            def setup(self, where):
                if where in ("both", os.environ["SIDE"]): raise NotImplementedError
            @skip_for_params([("listed",)])
            def track_it(self, where):
                if where == "body": raise SkipNotImplemented("no GPU")
                return 1
        @skip_benchmark
        def track_never(): return 1
        """,
    )
    cases = measure(tmp_path)
    assert Counter(verdicts(cases).values()) == {"same": 1, "skipped": 4, "new": 1}
    assert cases["a.Some.track_it('base')"].verdict == "new"
    assert cases["a.Some.track_it('body')"].reason == "no GPU"
    assert not any(case.failures for case in cases.values())


def test_a_setup_can_say_why_it_skips(tmp_path):
    write_suite(tmp_path, a="def setup(): raise NotImplementedError('no GPU')\ndef time_it(): pass")
    assert measure(tmp_path)["a.time_it"].reason == "no GPU"
