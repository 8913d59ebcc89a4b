"""`pairbench report`: its inputs, and the files that it writes beside the page."""

import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import pyperf
import pytest
from markdown_it import MarkdownIt

from pairbench.cli.main import run as pairbench
from pairbench.store.runs import save_run
from tests.support.projects import make_project
from tests.support.sample_reports import (
    COMMITS,
    SLOWER_AT,
    pairs_run,
    write_pair_files,
    write_results,
    write_series,
)
from tests.support.sample_runs import AWKWARD, ENV, awkward_run, every_verdict, measured, run_of

TIMES = "\N{MULTIPLICATION SIGN}"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def report(*arguments):
    return pairbench(["report", *map(str, arguments), "-o", "out"])


def saved(run, tmp_path):
    save_run(run, tmp_path / "run.json")
    return "run.json"


def page_data(out):
    page = (out / "index.html").read_text()
    return json.loads(re.search('<script id="data".*?>(.*?)</script>', page)[1])


def chart_text(path):
    texts = ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")
    return " ".join(text.text for text in texts)


def test_a_pair_gets_its_description_its_gains_and_losses_and_why(tmp_path, out):
    assert report(saved(pairs_run(), tmp_path), *write_pair_files(tmp_path)) == 0
    readme = (out / "README.md").read_text()
    assert "It keeps the *answer*. See [the method](../docs/pairs/../method.md)." in readme
    assert (
        f"| `cache` | `after` | 0.80{TIMES} to 2.00{TIMES} | 1 better, 1 worse, 1 same |" in readme
    )
    assert f"| `cache` | `tuned` | 4.00{TIMES} | 1 better |" in readme
    assert f"At best 2.00{TIMES} faster, in `Get.time_get(n=100)`. At worst 1.25{TIMES}" in readme
    assert f"- `tuned`: 1 better. At best 4.00{TIMES} faster" in readme
    assert "| `Get.time_get(n=1)` | 1.00 ms | 1.000 (0.980 to 1.020) same |  |" in readme
    assert "### Why it gains\n\nA lookup is cheaper than the work.\n\nMore in" in readme
    images = re.findall(r"!\[.*\]\((.*)\)", readme)
    assert images == ["charts/speed-up-cache.svg", "charts/ratios.svg"]
    assert "variant=tuned" in chart_text(out / images[0])
    assert "0.250 (0.245 to 0.255)  better" in chart_text(out / images[1])


def test_a_marked_commit_says_whether_its_step_is_within_the_noise(tmp_path, out, capsys):
    marks = [f"--mark=time_(sort|write)={COMMITS[SLOWER_AT][:8]}", "--mark=time_read=0000000"]
    assert report(write_results(tmp_path / "results"), *marks) == 0
    said = dict(re.findall(r"- `(.*)` at `\w+`: (.*)", (out / "README.md").read_text()))
    assert re.search(r"is 1\.[45]\d\d .* larger than asv's noise", said["suite.time_sort(1000)"])
    assert "smaller than asv's noise" in said["suite.time_write"]
    assert "smaller than asv's noise" in chart_text(out / "charts/history.svg")
    assert "The mark time_read=0000000 is not shown" in capsys.readouterr().err


def test_paired_results_keep_their_steps_apart_from_asvs_own(tmp_path, out):
    write_results(tmp_path / "results", COMMITS[:SLOWER_AT])
    assert report(write_results(tmp_path / "results", pairbench="paired")) == 0
    (history,) = page_data(out)["histories"]
    labels = [line["label"] for line in history["timelines"] for _ in line["series"]]
    assert len(set(labels)) == 2
    assert {labels[change["series"]] for change in history["changes"]} == {f"{ENV} / paired"}


def test_the_feed_names_the_machine_and_the_range_and_links_to_the_site(tmp_path, out):
    def entries(part):
        return ElementTree.parse(out / "changes.xml").findall(f"{{*}}entry/{{*}}{part}")

    results = write_series(tmp_path / "results", {"a.time_x": [1.0] * 10 + [2.0] * 10})
    assert report(results) == 0
    blame = f"{COMMITS[9][:8]}..{COMMITS[10][:8]}"
    assert [e.text for e in entries("title")] == [
        f"1 case got worse on runner somewhere in {blame}"
    ]
    assert blame in (out / "README.md").read_text()
    assert blame in chart_text(out / "charts/history.svg")
    view = f"index.html#/changes?folder=0&q={COMMITS[10]}"
    assert entries("link")[0].get("href") == view
    assert report(results, "--site-url", "https://example.org/speed") == 0
    assert entries("link")[0].get("href") == f"https://example.org/speed/{view}"


def test_a_pair_of_pytest_tests_is_named_by_its_file(tmp_path, out):
    run = pairs_run()
    for case in run.cases:
        case.name = "benches/{}.py::{}".format(*case.name.split(".", 1))
    assert report(saved(run, tmp_path), *write_pair_files(tmp_path)) == 0
    readme = (out / "README.md").read_text()
    assert "## `cache`\n\nIt keeps the *answer*." in readme
    assert "faster, in `Get.time_get(n=100)`" in readme


def test_two_pyperf_files_are_said_to_be_unpaired(out, capsys):
    for name, level in (("old.json", 1.0), ("new.json", 2.0)):
        metadata = {"name": "work", "unit": "second"}
        runs = [pyperf.Run([level + i / 100], None, metadata, False) for i in range(10)]
        pyperf.Benchmark(runs).dump(name)
    assert report("old.json", "new.json") == 0
    assert page_data(out)["runs"][0]["headline"] == "1 case got worse (not paired)"
    assert "not paired" in capsys.readouterr().err
    assert "not paired" in (out / "README.md").read_text()
    assert "not paired" in chart_text(out / "charts/ratios.svg")
    assert report("old.json") == 2
    assert "two at a time" in capsys.readouterr().err


def test_with_no_input_it_takes_the_last_run_and_the_results(tmp_path, out, capsys):
    make_project(tmp_path)
    assert report() == 2
    assert "nothing to report" in capsys.readouterr().err
    save_run(every_verdict(), tmp_path / "env/pairbench/last-run.json")
    write_results(tmp_path / "results")
    assert report() == 0
    data = page_data(out)
    assert (data["title"], len(data["runs"]), len(data["histories"])) == ("demo", 1, 1)


def test_it_blames_the_commit_that_changes_does(tmp_path, out):
    project = make_project(tmp_path)
    commits = [project.commit(f"Change {index}") for index in range(SLOWER_AT + 6)]
    write_results(tmp_path / "results", commits)
    assert report("results") == 0
    assert pairbench(["changes", "results", "--json", "found.json"]) == 0
    (found,) = json.loads((tmp_path / "found.json").read_text())["changes"]
    (drawn,) = page_data(out)["histories"][0]["changes"]
    assert drawn["blame"] == found["commit"][:8] == commits[SLOWER_AT][:8]


def test_a_nearby_config_is_used_only_for_its_own_results(tmp_path, out):
    make_project(tmp_path, show_commit_url="https://example.org/")
    for folder, linked in (("results", True), ("foreign", False)):
        assert report(write_results(tmp_path / folder, COMMITS[:3])) == 0
        assert bool(page_data(out)["histories"][0]["commits"][0]["url"]) == linked


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.json"], "missing.json does not exist"),
        (["cut.json"], "cut.json is cut off"),
        (["empty"], "no asv results in empty"),
        (["run.json", "--pairs", "nowhere"], "--pairs: nowhere is not a folder"),
        (["run.json", "--mark", "abc"], "names no commit"),
        (["run.json", "--mark", "(=abc"], "no regular expression"),
        (["run.json", "--mark", "a=abc"], "--mark needs a folder of results"),
        (["run.json", "--site-url", "example.org"], "start it with https://"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, out, capsys, arguments, cause):
    saved(every_verdict(), tmp_path)
    (tmp_path / "cut.json").write_bytes((tmp_path / "run.json").read_bytes()[:500])
    (tmp_path / "empty").mkdir()
    assert report(*arguments) == 2
    assert cause in capsys.readouterr().err
    assert not out.exists()


def test_it_removes_its_own_stale_charts_and_keeps_what_others_wrote(tmp_path, out, capsys):
    assert report(saved(pairs_run(), tmp_path)) == 0
    (out / "charts/logo.svg").write_text("<svg/>")
    (out / "README.md").write_text("Mine")
    assert report(saved(every_verdict(), tmp_path)) == 0
    assert {path.name for path in (out / "charts").iterdir()} == {"logo.svg", "ratios.svg"}
    assert (out / "README.md").read_text() == "Mine"
    assert "README.md was not written by pairbench" in capsys.readouterr().err


def test_the_same_input_gives_the_same_files(tmp_path, out):
    def written():
        assert report(saved(every_verdict(), tmp_path)) == 0
        return {path: path.read_bytes() for path in out.rglob("*.*")}

    assert written() == written()


def test_names_stay_text_in_the_charts_and_the_readme(tmp_path, out):
    run = awkward_run()
    run.cases.append(measured("$\\bad{$ 名", "worse", 2))
    assert report(saved(run, tmp_path)) == 0
    assert "$\\bad{$ 名" in chart_text(out / "charts/ratios.svg")
    html = MarkdownIt("gfm-like", {"linkify": False}).render((out / "README.md").read_text())
    assert re.findall('<(?:script|a |img src="x|s>)', html) == []
    assert html.count("<td>") == 2 * (html.count("<tr>") - 1)
    assert page_data(out)["runs"][0]["notes"] == AWKWARD


def test_a_run_too_long_to_name_still_has_every_ratio_drawn(tmp_path, out):
    cases = [measured(f"time_{i}", rounds=0) for i in range(130)]
    assert report(saved(run_of(*cases, measured("time_slow", "worse", 2)), tmp_path)) == 0
    text = chart_text(out / "charts/ratios.svg")
    assert "All 131 ratios" in text
    assert "time_slow" in text


def test_a_run_without_cases_has_a_page_and_no_chart(tmp_path, out):
    assert report(saved(run_of(errors=["pip failed"]), tmp_path)) == 0
    assert page_data(out)["runs"][0]["headline"] == "A build failed"
    assert not (out / "charts").exists()


def test_the_html_flag_does_without_matplotlib():
    code = "import sys, pairbench.workflows.report.command; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
