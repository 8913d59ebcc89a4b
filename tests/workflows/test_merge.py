import pytest
from msgspec.structs import replace

from pairbench.errors import UserError
from pairbench.records.run import Rule
from pairbench.records.settings import Options, Settings
from pairbench.store.runs import save_run
from pairbench.workflows.merge import merge
from tests.support.sample_runs import HEAD, every_verdict, measured, shards_of


@pytest.fixture
def merged(tmp_path):
    def merged(runs):
        paths = [tmp_path / f"part{number}.json" for number in range(1, len(runs) + 1)]
        for run, path in zip(runs, paths, strict=True):
            save_run(run, path)
        return merge(paths)

    return merged


@pytest.fixture
def shards():
    return shards_of(every_verdict(), 3)


def test_the_shards_make_the_whole_in_any_order(merged, shards):
    whole, joined = every_verdict(), merged(shards)
    assert {case.id: case for case in joined.cases} == {case.id: case for case in whole.cases}
    assert joined.options.shard is None
    assert (joined.rule, joined.benchmarks) == (whole.rule, whole.benchmarks)
    assert joined.elapsed == 3 * whole.elapsed
    assert merged(shards[::-1]) == joined


def test_missing_and_repeated_shards_are_all_named(merged, shards):
    expected = (
        r"1/3 is given more than once, in .*part1.json and .*part2.json.*2/3, 3/3 are missing"
    )
    with pytest.raises(UserError, match=expected):
        merged([shards[0], shards[0]])


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"head": replace(HEAD, commit="f" * 40)}, "the head is ffffffffffff, not 5e6f7a8b5e6f"),
        ({"suite": "d" * 40}, "the suite's hash"),
        ({"kind": "pairs"}, "the command is pairs, not gate"),
        ({"settings": Settings(threshold=0.05)}, "the setting threshold is 0.05"),
        ({"rule": Rule(family=4)}, "the number of cases in all is 4, not 12"),
        ({"options": Options()}, "the number of shards is 1, not 3"),
    ],
)
def test_the_odd_shard_is_named_with_what_differs(merged, shards, change, named):
    shards[0] = replace(shards[0], **change)
    with pytest.raises(UserError, match=f"part1.json is not from the same run as .*{named}"):
        merged(shards)


def test_other_flags_are_a_mismatch(merged, shards):
    shards[2].options = replace(shards[2].options, fail_above=0.1)
    with pytest.raises(UserError, match=r"--fail-above is 0\.1, not unset"):
        merged(shards)


def test_a_case_in_two_shards_is_refused(merged, shards):
    for shard in shards[:2]:
        shard.cases.append(measured("a.time_twice"))
    with pytest.raises(UserError, match=r"both hold a\.time_twice"):
        merged(shards)


def test_whole_runs_are_not_shards(merged):
    assert merged([every_verdict()]).rule.family == 12
    with pytest.raises(UserError, match="are whole runs"):
        merged([every_verdict(), every_verdict()])


def test_an_unfinished_shard_leaves_the_whole_unfinished(merged, shards):
    shards[1].state = "running"
    joined = merged(shards)
    assert joined.state == "running"
    assert joined.notes == ["Shard 2/3 did not finish: resume that shard, then merge again."]


def test_a_failed_build_on_one_machine_is_reported_with_the_rest(merged, shards):
    shards[0] = replace(shards[0], cases=[], suite="", rule=Rule(), errors=["head did not build"])
    joined = merged(shards)
    assert joined.errors == ["head did not build"]
    assert (len(joined.cases), joined.rule.family) == (8, 12)


def test_different_cpus_are_noted(merged, shards):
    shards[1].machine = {"cpu": "Other"}
    assert "different CPUs" in merged(shards).notes[0]
