"""The page that `make draw` writes, against the run file that it is drawn from."""

import gzip
import json
from collections import Counter
from pathlib import Path

import pytest

from pairbench.cli.main import run as pairbench
from pairbench.store.documents import write_document
from pairbench.store.runs import save_run
from study.listed_commits import LISTED
from tests.support.sample_profiles import explanations
from tests.support.sample_reports import pairs_run

expect = pytest.importorskip("playwright.sync_api").expect

ROOT = Path(__file__).parents[3]
ROWS = """rows => rows.map(row => ({
    id: row.querySelector("td.case > a").textContent,
    verdict: row.querySelector(".verdict").textContent,
    ratio: row.querySelector(".ratio b").textContent,
}))"""


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    """The page, and the cases of its run and of its profiles. Made up where none are kept."""
    out = tmp_path_factory.mktemp("own")
    files = [ROOT / "reports/pairs.json.gz", ROOT / "reports/explain.json.gz"]
    if not files[0].exists():
        run, files = pairs_run(), [out / file.name for file in files]
        save_run(run, files[0])
        write_document(explanations(run.cases[0].id, run.cases[0].env, axis="variant"), files[1])
    marks = [f"--mark={pair}.Default={commits['after']}" for pair, commits in LISTED.items()]
    flags = ["--pairs", ROOT / "impl", "--docs", ROOT / "docs/pairs", *marks, "-o", out]
    assert pairbench(["report", *map(str, [*files, ROOT / "reports/results", *flags])]) == 0
    cases, profiles = (json.loads(gzip.decompress(file.read_bytes()))["cases"] for file in files)
    return out / "index.html", cases, profiles


def test_the_overview_counts_what_the_run_holds(visit, drawn):
    path, cases, _ = drawn
    summary = visit(path).locator(".summary").first
    passed = not any(c["blocking"] or c["verdict"] in ("failed", "unmeasured") for c in cases)
    expect(summary.locator(".conclusion")).to_contain_text("Passed" if passed else "Did not pass")
    for parts in (".tile", ".counts .badge"):
        shown = Counter()
        for count, verdict in map(str.split, summary.locator(parts).all_inner_texts()):
            shown[verdict] += int(count)
        assert shown == Counter(case["verdict"] for case in cases), parts


def test_every_case_is_listed_with_its_verdict_and_ratio(visit, drawn):
    path, cases, _ = drawn
    page = visit(path, f"cases?show={len(cases)}")
    expect(page.locator("tbody tr")).to_have_count(len(cases))
    rows = {row["id"]: row for row in page.locator("tbody tr").evaluate_all(ROWS)}
    for case in cases:
        row = rows[case["id"]]
        assert row["verdict"] == case["verdict"]
        if case["ratio"]:
            assert float(row["ratio"].replace(",", "")) == pytest.approx(case["ratio"], rel=0.006)


def test_every_pair_draws_its_charts_and_profiles_under_titles_of_their_own(visit, drawn):
    path, cases, profiles = drawn
    page = visit(path, "pair")
    for name in dict.fromkeys(case["name"].partition(".")[0] for case in cases):
        page.get_by_role("navigation", name="Pairs").get_by_text(name, exact=True).click()
        expect(page.locator("h1")).to_have_text(name)
        expect(page.locator("canvas")).to_have_count(page.locator(".plot").count())
        own = [each for each in profiles if each["name"].startswith(f"{name}.") and each["frames"]]
        expect(page.locator(".flames")).to_have_count(len(own))
        titles = page.locator(".card > header h2").all_text_contents()
        assert len(titles) == len(set(titles))
