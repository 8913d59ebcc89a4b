"""The patterns that name cases: regular expressions, or ids as `--list` prints them."""

import re
import warnings
from collections.abc import Iterable, Iterator
from functools import cache

from pairbench.records.run import Case
from pairbench.records.suite import MEMORY
from pairbench.render.wording.text import log_line

# What "$ONE|$OTHER" becomes where a variable is unset.
_EMPTY_CHOICE = re.compile(r"^\s*(\||$)|(?<!\\)\|\s*(\||$)")


class Patterns:
    """Matches among the cases of one suite."""

    def __init__(self, cases: Iterable[Case]) -> None:
        # As a regular expression, such an id would miss its own case and could match another.
        odd = (case for case in cases if case.id != case.name or case.is_peak)
        self._ids = {text for case in odd for text in _spellings(case)}

    def match(self, patterns: Iterable[str], case: Case) -> bool:
        return any(self._matches(pattern, case) for pattern in patterns)

    def _matches(self, pattern: str, case: Case) -> bool:
        """A regular expression is searched in the id. It may also end at the benchmark's name."""
        if pattern.strip() in _spellings(case) or (case.is_peak and pattern + MEMORY == case.id):
            return True
        regex = None if pattern.strip() in self._ids else _compiled(pattern)
        # The bare name would pass a pattern that rules out some parameters.
        texts = [case.id] if "(?!" in pattern else [case.id, case.name]
        if case.is_peak:  # It goes with its timed case.
            texts += [text.removesuffix(MEMORY) for text in texts]
        return isinstance(regex, re.Pattern) and any(map(regex.search, texts))


def matches(patterns: Iterable[str], case: Case) -> bool:
    """For a case whose suite is not at hand."""
    return Patterns([case]).match(patterns, case)


def as_regexes(pattern: str) -> Iterator[str]:
    """Between them, they match every id that `pattern` could stand for."""
    if isinstance(_compiled(pattern), re.Pattern):
        yield pattern
    if _may_be_id(pattern):
        yield re.escape(re.split(r" ?[(\[]", pattern.strip())[0])


def _may_be_id(pattern: str) -> bool:
    """Of a case with parameters, or with its environment."""
    return bool(re.fullmatch(r"[^([|\\^]+[(\[].*[)\]]", pattern.strip(), re.DOTALL))


def pattern_problem(pattern: str, permissive: bool = False) -> str | None:
    """What can be told before the suite is known. A `permissive` one lets its cases pass."""
    if isinstance(error := _compiled(pattern), re.error) and not _may_be_id(pattern):
        return f"is no regular expression: {error}; write \\( for a bracket"
    if permissive and _EMPTY_CHOICE.search(pattern) and _matches_empty_text(pattern):
        return 'has an empty choice, which matches every case; if you mean that, write "."'
    return None


def _matches_empty_text(pattern: str) -> bool:
    regex = _compiled(pattern.strip())
    return isinstance(regex, re.Pattern) and bool(regex.search(""))


def _spellings(case: Case) -> tuple[str, ...]:
    return _spellings_of(case.id, case.env)


@cache
def _spellings_of(id_: str, env: str) -> tuple[str, ...]:
    return id_, log_line(id_), log_line(f"{id_} [{env}]")


@cache
def _compiled(pattern: str) -> re.Pattern[str] | re.error:
    # A list among an id's parameters looks like a nested set, of which Python warns.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        try:
            return re.compile(pattern)
        except re.error as error:
            return error
