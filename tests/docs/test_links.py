"""Every link between the manual's pages leads to a file, and to a heading that it has."""

import re
from collections import Counter
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest

from tests.support.manual import ROOT, tokens_of

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def anchors(page):
    """As GitHub makes them: lower case, no punctuation, and a number on each repeat."""
    seen = Counter()
    for opening, heading in pairwise(tokens_of(page)):
        if opening.type == "heading_open":
            text = "".join(child.content for child in heading.children)
            name = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            yield f"{name}-{seen[name]}" if seen[name] else name
            seen[name] += 1


def links(page):
    for block in tokens_of(page):
        for token in block.children or ():
            if target := token.attrs.get("href") or token.attrs.get("src"):
                yield target


def broken_links(page):
    for link in links(page):
        url = urlsplit(link)
        if url.scheme:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        to_heading = url.fragment and target.suffix == ".md"
        if not target.exists() or (to_heading and unquote(url.fragment) not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    assert list(broken_links(page)) == []


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# It is `unsure`, again\n# Two\n# Two\n"
        "[a](#it-is-unsure-again) [b](page.md#two-1) [c](#three) ![d](gone.png) `[e](code.md)`"
    )
    assert list(broken_links(page)) == ["#three", "gone.png"]


def test_the_readme_leads_to_every_page():
    linked = {(ROOT / urlsplit(link).path) for link in links(ROOT / "README.md")}
    assert [page.name for page in ROOT.glob("docs/*.md") if page not in linked] == []
