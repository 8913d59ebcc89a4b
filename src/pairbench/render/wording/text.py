"""Keeping users' text as text, where a terminal or a CI runner would obey it."""

import re

#: GitHub obeys a line that starts with `::`, and `##[` anywhere; Azure Pipelines obeys `##vso[`.
_RUNNER_COMMAND = re.compile(r"^\s*:(?=:)|##(?:vso)?(?=\[)")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def visible(text: str) -> str:
    """One line, with control and direction characters spelled as Python would escape them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def visible_lines(text: str) -> list[str]:
    """The lines of a program's output, without its colours."""
    return [visible(line.expandtabs()) for line in _COLOUR.sub("", text).rstrip().splitlines()]


def log_line(text: str) -> str:
    """One line that neither a terminal nor a CI runner takes for a command."""
    return _RUNNER_COMMAND.sub(r"\g<0>\\", visible(text))


def log_text(text: str) -> str:
    """`log_line`, for text that may have several lines."""
    return "\n".join(map(log_line, visible_lines(text)))
