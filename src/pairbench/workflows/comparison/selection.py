"""Which cases of a suite a run takes."""

import re
from collections.abc import Iterator, Sequence

from pairbench.errors import NothingSelected
from pairbench.records.settings import Options, Settings
from pairbench.workflows.comparison.cases import Candidate
from pairbench.workflows.comparison.patterns import Patterns


class Selection:
    """Raises NothingSelected where no case is left."""

    def __init__(
        self,
        everything: Sequence[Candidate],
        settings: Settings,
        options: Options,
        whole: bool = True,
    ) -> None:
        """`everything` is not `whole` where discovery left some modules unread."""
        self._whole = whole
        self._everything = everything
        self._settings = settings
        self._options = options
        self._ids = set(options.ids)
        self.patterns = Patterns(candidate.case for candidate in everything)
        self.chosen = list(filter(self._takes, everything))
        if not self.chosen:
            raise NothingSelected(f"no case was selected: {self._why_none()}")

    @property
    def notes(self) -> list[str]:
        return [*self._idle_patterns(), *(f"{note}." for note in self._unloaded())]

    def _takes(self, candidate: Candidate) -> bool:
        bench, case = self._options.bench, candidate.case
        if self._ids:
            return case.id in self._ids or self._may_hold_an_id(candidate)
        return (not bench or self.patterns.match(bench, case)) and not self._is_excluded(candidate)

    def _is_excluded(self, candidate: Candidate) -> bool:
        patterns = (*self._options.exclude, *self._settings.exclude)
        return self.patterns.match(patterns, candidate.case)

    def _may_hold_an_id(self, candidate: Candidate) -> bool:
        """Whether it stands for something that did not load, and that would have had one."""
        if candidate.found is not None:
            return False
        start = re.compile(re.escape(candidate.case.id) + r"\W")
        return len(self._everything) == 1 or any(map(start.match, self._ids))

    def _why_none(self) -> str:
        unloaded = "".join(f"; {note}" for note in self._unloaded())
        if not self._whole and not self._options.axis:
            return f"the filters leave none; --list without --bench shows all cases{unloaded}"
        if not self._everything and (axis := self._options.axis):
            return (
                f'no benchmark has a parameter "{axis}" with two or more values; '
                "name yours with --axis"
            )
        if not self._everything:
            return (
                "the suite has no benchmark; asv's start with time_, peakmem_, track_ and so on, "
                "and pytest's take the `benchmark` fixture"
            )
        filters = '--bench, --exclude and the setting "exclude"'
        filters = filters if self._settings.exclude else "--bench and --exclude"
        return f"{filters} leave none of the {len(self._everything)}; --list shows them{unloaded}"

    def _unloaded(self) -> list[str]:
        """Modules that might have held cases which --bench asks for, once for all environments."""
        notes = (
            f"{each.case.id} did not load ({each.troubles['head'].reason})"
            for each in self._everything
            if each.found is None and not (self._takes(each) or self._is_excluded(each))
        )
        return list(dict.fromkeys(notes))

    def _idle_patterns(self) -> Iterator[str]:
        sources = {"--bench": self._options.bench}
        if self._whole:
            sources["--exclude"] = self._options.exclude
            sources["--accept"] = self._options.accept
        # The config also serves the gate, which has the benchmarks that are no pairs.
        if self._whole and not self._options.axis:
            sources["The config's"] = (*self._settings.benchmarks, *self._settings.exclude)
        for source, patterns in sources.items():
            for pattern in patterns:
                if not any(self.patterns.match([pattern], c.case) for c in self._everything):
                    yield f'{source} pattern "{pattern}" matches no case.'
