import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pairbench.render.exports.markdown import render_markdown
from pairbench.render.wording.text import visible
from tests.support.sample_runs import awkward_run, bare, every_verdict, measured, run_of

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
GITHUB_LIMIT = 65_536


def inline(text, kind):
    tokens = [child for token in PARSER.parse(text) for child in token.children or []]
    return [token.content for token in tokens if token.type == kind]


def test_verdicts_come_first_and_the_unchanged_are_folded():
    text = render_markdown(every_verdict())
    shown, folded = text.split("<details>", 1)
    assert text.startswith("### pairbench: 3 worse (1 advisory), 1 failed, ")
    row = (
        "| **worse** | `suite.Sort.time_sort(1000)` | 1.052 | 1.031 to 1.073 | 1.00 ms | 1.05 ms |"
    )
    assert f"--:|\n{row}\n" in shown
    assert "| same |" in folded
    assert "| same |" not in shown
    assert r"pairbench gate -b '^suite\.Sort\.time_sort\(1000\)$'" in shown
    assert "ValueError: no rows\n```" in shown
    assert "15.0 MB on head" in shown


def test_users_text_makes_no_markup_mention_or_link():
    text = render_markdown(awkward_run())
    tags = set(re.findall(r"<(\w+)", PARSER.render(text)))
    ours = "h3 p blockquote table thead tbody tr th td ul li strong code pre details summary br"
    assert tags <= set(ours.split())
    assert not re.search(r"@|#\d|://|www\.|:\w+:|\$", " ".join(inline(text, "text")))


@settings(derandomize=True, deadline=None)
@given(st.text("`|\\*_<>&[]! \n@a", max_size=12))
def test_any_label_reads_back_as_it_was(label):
    case = measured("a.time_x", "worse", 1.2, params={"p": label}, rounds=0)
    assert visible(case.id) in inline(render_markdown(run_of(case)), "code_inline")


def test_unchanged_cases_make_way_in_a_large_suite():
    cases = [measured(f"a.time_{n}", rounds=0) for n in range(2000)]
    worse = [measured(f"z.time_{n}", "worse", 1.2, rounds=0) for n in range(200)]
    text = render_markdown(run_of(*cases, *worse))
    assert len(text.encode()) < GITHUB_LIMIT
    assert text.count("**worse**") == 200
    missing = 2000 - text.count("| same |")
    assert f"{missing:,} more did not fit" in text
    assert text.endswith("</details>\n")


@pytest.mark.parametrize("count", [1, 1500])
def test_nothing_outgrows_a_comment(count):
    huge = "é" * (100_000 // count)
    cases = [
        bare(f"a.time_{n}{huge}", "failed", failures={"head": f"{n}{huge}"}) for n in range(count)
    ]
    slow = measured(f"b.time_{huge}", "worse", 2.0)
    text = render_markdown(run_of(*cases, slow, notes=[huge] * 99, errors=[f"a\n{huge}"] * 99))
    assert len(text.encode()) < GITHUB_LIMIT
    assert "**worse**" in text
