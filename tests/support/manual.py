"""The manual's pages, read as a Markdown viewer reads them."""

from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def code_blocks(page):
    """Each fenced block's info string, such as "sh", and its text."""
    return [(token.info, token.content) for token in tokens_of(page) if token.type == "fence"]
