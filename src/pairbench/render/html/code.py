"""Source and diffs as lists of tokens, from which code.js makes text nodes."""

import difflib
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String

#: Plain text, or a class of code.css and its text.
Token = str | tuple[str, str]

_CLASSES = (
    (Comment, "c"),
    (String.Doc, "c"),
    (String, "s"),
    (Number, "n"),
    (Keyword, "k"),
    (Operator.Word, "k"),
    (Name.Function, "f"),
    (Name.Class, "f"),
)
#: Enough to see the method that a changed line is in.
_CONTEXT_LINES = 6
_LEXER = PythonLexer(stripnl=False, ensurenl=False)


def describe_benchmarks(entries: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """The title and source of each entry of asv's benchmarks.json, as asv's site picks them."""
    return {
        name: {
            "title": str(entry.get("pretty_name") or ""),
            "source": highlight(str(entry.get("pretty_source") or entry.get("code") or "").strip()),
        }
        for name, entry in entries.items()
    }


def highlight(source: str) -> list[Token]:
    return [(style, text) if style else text for style, text in _runs(source)]


def diff_lines(before: str, after: str) -> list[dict[str, Any]]:
    """A unified diff. The sign is a space, a plus, a minus, or "@" between hunks."""
    old, new = _highlighted_lines(before), _highlighted_lines(after)
    matcher = difflib.SequenceMatcher(None, before.split("\n"), after.split("\n"), autojunk=False)
    lines: list[dict[str, Any]] = []
    for hunk in matcher.get_grouped_opcodes(_CONTEXT_LINES):
        lines += [{"sign": "@", "tokens": []}] if lines else []
        for operation, old_start, old_end, new_start, new_end in hunk:
            olds, news = range(old_start, old_end), range(new_start, new_end)
            if operation == "equal":
                lines += [
                    {"sign": " ", "before": i + 1, "after": j + 1, "tokens": old[i]}
                    for i, j in zip(olds, news, strict=True)
                ]
            else:
                lines += [{"sign": "-", "before": i + 1, "tokens": old[i]} for i in olds]
                lines += [{"sign": "+", "after": j + 1, "tokens": new[j]} for j in news]
    return lines


def _runs(source: str) -> Iterator[tuple[str, str]]:
    def style(token: tuple[int, Any, str]) -> str:
        return next((name for kind, name in _CLASSES if token[1] in kind), "")

    for name, tokens in groupby(_LEXER.get_tokens_unprocessed(source), style):
        yield name, "".join(text for _, _, text in tokens)


def _highlighted_lines(source: str) -> list[list[Token]]:
    """The file is read whole, since a line alone may be the middle of a string."""
    lines: list[list[Token]] = [[]]
    for style, text in _runs(source):
        for index, piece in enumerate(text.split("\n")):
            lines += [[]] if index else []
            lines[-1].append((style, piece) if style else piece)
    return lines
