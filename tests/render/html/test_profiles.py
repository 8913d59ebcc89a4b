"""The profiles in the report, in real browsers."""

import json
import re
from itertools import pairwise

import pytest
from msgspec.structs import replace

from pairbench.cli.main import run as pairbench
from pairbench.records.profile import Frame
from pairbench.store.documents import write_document
from pairbench.store.runs import save_run
from pairbench.workflows.report.command import write_explanations_html
from tests.support.sample_profiles import PROGRAM, compare, explanations
from tests.support.sample_reports import pairs_run
from tests.support.sample_runs import every_verdict

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "</script><img src=x onerror=alert(1)> $a$ | <!--"


@pytest.fixture
def page_of(tmp_path, visit):
    def show(found, **options):
        write_explanations_html(found, tmp_path / "why.html")
        return visit(tmp_path / "why.html", **options)

    return show


def box(page, name):
    return page.locator(".flame", has_text=name)


def share(page, name):
    return box(page, name).bounding_box()["width"] / box(page, "one call").bounding_box()["width"]


def test_it_opens_on_the_causes_and_marks_only_them(page_of):
    page = page_of(explanations())
    expect(page.locator("tbody tr").first).to_contain_text("+400 µsparsedemo.py:7called more often")
    expect(page.locator(".flame:has(.mark)")).to_have_text(["parse+400 µs", "list.sort-150 µs"])
    assert share(page, "parse") == pytest.approx((490 + 890) / 2250, abs=0.005)
    page.get_by_label("base").check()
    assert share(page, "parse") == pytest.approx(0.49, abs=0.005)


def test_one_call_does_not_count_compiled_code_twice(page_of):
    found = explanations()
    case = found.cases[0]
    case.frames.append(Frame(function=len(case.functions), parent=None, base=5e-4, head=5e-4))
    case.functions.append(replace(case.functions[-1], name="inner", native=True))
    page = page_of(found)
    box(page, "one call").hover()
    expect(page.locator(".flame-detail")).to_contain_text("1 ms on base, 1.25 ms on head")


def test_zooming_by_keyboard_has_its_own_link(page_of):
    page = page_of(explanations())
    box(page, "one call").focus()
    for key in ("ArrowDown", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(box(page, "rank")).to_be_focused()
    page.reload()
    expect(page.locator(".flame-detail")).to_contain_text("500 µs on base, 350 µs on head")
    expect(box(page, "parse")).to_have_count(0)
    page.get_by_role("button", name="Zoom out").click()
    expect(box(page, "parse")).to_have_count(1)


def test_a_deep_graph_opens_on_its_cause_and_stays_on_what_is_chosen(page_of):
    chain = [None, *(f"level{depth}" for depth in range(40))]
    calls = dict.fromkeys(pairwise(chain), (1, 1)) | {("level39", "leaf"): (1, 100)}
    found = explanations()
    slower = calls | {("level39", "leaf"): (1, 300)}
    found.cases[0].functions, found.cases[0].frames = compare(calls, slower, noise=0)
    page = page_of(found)
    page.locator(".flames").evaluate("graph => graph.scrollIntoView({block: 'end'})")
    expect(box(page, "leaf")).to_be_in_viewport()
    place = box(page, "level37").bounding_box()
    page.mouse.click(place["x"] + 20, place["y"] + 10)
    expect(page).to_have_url(re.compile("zoom"))
    assert box(page, "level37").bounding_box()["y"] == place["y"]
    page.reload()
    page.locator(".flames").evaluate("graph => graph.scrollIntoView({block: 'end'})")
    expect(box(page, "level37")).to_be_in_viewport()


def test_on_a_phone_the_rows_fit_a_finger(page_of):
    page = page_of(explanations(), viewport={"width": 360, "height": 740}, has_touch=True)
    rows = page.locator(".flame").evaluate_all(
        "all => all.map(one => [one.offsetTop, one.offsetHeight])"
    )
    assert {(top % 44, height) for top, height in rows} == {(0, 44)}
    assert page.locator(".flames > div").bounding_box()["height"] == max(rows)[0] + 44
    box(page, "rank").click()
    expect(box(page, "parse")).to_have_count(0)


def test_a_narrow_box_keeps_the_method_and_then_the_triangle(page_of):
    found = explanations()
    functions = found.cases[0].functions
    functions[:] = [replace(each, name=f"SomeLongClass.{each.name}") for each in functions]
    page = page_of(found, viewport={"width": 360, "height": 740})
    parse = box(page, "SomeLongClass.parse")
    owner, triangle = parse.locator(".owner"), parse.locator(".mark")
    assert owner.bounding_box()["width"] > 0
    parse.evaluate("box => box.style.width = '100px'")
    assert owner.bounding_box()["width"] == 0
    parse.evaluate("box => box.style.width = '14px'")
    outer, inner = parse.bounding_box(), triangle.bounding_box()
    assert outer["x"] < inner["x"] < inner["x"] + inner["width"] < outer["x"] + outer["width"]


def test_a_profile_of_other_code_says_so_beside_its_case(tmp_path, visit, capsys):
    run = every_verdict()
    case, edited = run.cases[1], replace(run.head, tree="e" * 40)
    save_run(run, tmp_path / "run.json")
    write_document(explanations(case.id, case.env, base=run.base, head=edited), tmp_path / "w.json")
    inputs = map(str, tmp_path.glob("*.json"))
    assert pairbench(["report", *inputs, "-o", str(tmp_path / "out")]) == 0
    assert "held other code than the run's" in capsys.readouterr().err
    page = visit(tmp_path / "out/index.html", f"case?id={case.id}")
    expect(page.locator(".notes")).to_contain_text("held other code than the run's")
    page.get_by_role("link", name="Open it").click()
    expect(page.locator(".flames")).to_have_count(1)


def test_names_stay_text_and_fit_a_phone(page_of):
    found = explanations(MARKUP, program=PROGRAM | {("rank", MARKUP): (1, 500)})
    page = page_of(found, viewport={"width": 360, "height": 740})
    expect(box(page, MARKUP)).to_have_count(1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_graph_is_beside_its_pair_and_its_case_but_not_another_commits(tmp_path, visit):
    gate, pairs = every_verdict(), pairs_run()
    first, paired = gate.cases[0], pairs.cases[0]
    files = {
        "gate": explanations(first.id, first.env, base=gate.base, head=gate.head),
        "other": explanations(first.id, first.env, base=gate.head, head=gate.base),
        "pair": explanations(paired.id, paired.env, axis=pairs.options.axis),
    }
    for name, found in files.items():
        write_document(found, tmp_path / f"why-{name}.json")
    save_run(gate, tmp_path / "1.json")
    save_run(pairs, tmp_path / "2.json")
    inputs = sorted(map(str, tmp_path.glob("*.json")))
    assert pairbench(["report", *inputs, "-o", str(tmp_path / "out")]) == 0
    for view in (f"case?id={first.id}", f"pair?run=1&name={paired.name.split('.')[0]}"):
        page = visit(tmp_path / "out" / "index.html", view)
        expect(page.locator(".flames")).to_have_count(1)
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("td.cause")).to_have_text(["+400 µsparse and 1 other"] * 3)


def test_a_bad_file_gets_a_message(tmp_path, capsys):
    path = tmp_path / "why.json"
    write_document(replace(explanations(), format=2), path)
    assert pairbench(["report", str(path), "-o", str(tmp_path)]) == 2
    assert "upgrade pairbench" in capsys.readouterr().err
    document = json.loads(path.read_text()) | {"format": 1}
    document["cases"][0]["frames"][0]["function"] = 99
    path.write_text(json.dumps(document))
    assert pairbench(["report", str(path), "-o", str(tmp_path)]) == 2
    assert "names a function that it does not list" in capsys.readouterr().err
