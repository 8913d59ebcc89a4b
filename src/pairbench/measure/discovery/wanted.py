"""Which modules can hold the cases that a run asks for, told without loading them."""

import re
from collections.abc import Sequence

# The attribute by which a benchmark can take a name that does not begin with its module's.
_RENAMES = re.compile(r"\bbenchmark_name\b")
_WORD = re.compile(r"(?<![\\\w])[A-Za-z_]\w+")


class Wanted:
    """For modules whose cases' ids begin with the module's name."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self.patterns = patterns

    def matches(self, *names: str) -> bool:
        return any(
            pattern == name or _search(pattern, name) for pattern in self.patterns for name in names
        )

    def is_possible(self, module: str, source: str) -> bool:
        """False only where every pattern is tied to the start of some other id."""
        import regex  # The standard library has no partial matches.

        try:
            partial = (regex.search(each, f"{module}.", partial=True) for each in self.patterns)
            return bool(_RENAMES.search(source)) or any(partial) or self._names(module)
        except regex.error:
            return True

    def is_likely(self, module: str, source: str) -> bool:
        """Whether the module's name and source hold all the words of some pattern's branch."""
        text = f"{module}\n{source}"
        branches = (branch for pattern in self.patterns for branch in pattern.split("|"))
        worded = any(all(word in text for word in _WORD.findall(each)) for each in branches)
        return (worded or self._names(module)) and self.is_possible(module, source)

    def _names(self, module: str) -> bool:
        return any(re.sub(r"[\\^]", "", each).startswith(f"{module}.") for each in self.patterns)


def _search(pattern: str, name: str) -> bool:
    try:
        return bool(re.search(pattern, name))
    except re.error:  # An id that was pasted.
        return False
