"""Which cases a run takes, and the settings that apply to each."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import asdict, replace

from pairbench.errors import NothingSelected
from pairbench.records.run import Case
from pairbench.records.settings import (
    DEFAULT_THRESHOLD,
    BenchmarkSettings,
    Direction,
    Options,
    Settings,
    Shard,
)
from pairbench.workflows.comparison.cases import Candidate

ACCEPTED = "accepted for this change"
# The units of a `track_` value that is a time or a size, and so better when lower.
_COST_UNIT = re.compile(
    r"(?i)(nano|micro|milli)?seconds?|secs?|[nuµμm]?s|minutes?|(kilo|mega|giga)?bytes?|([kmg]i?)?b"
)


def matches(patterns: Iterable[str], case: Case) -> bool:
    """As in asv, a pattern is searched in the id. It may also end at the benchmark's name."""
    return any(re.search(pattern, case.id) or re.search(pattern, case.name) for pattern in patterns)


def select(candidates: Sequence[Candidate], options: Options) -> list[Candidate]:
    """Apply --bench and --exclude. Raises NothingSelected where nothing is left."""
    chosen = [
        candidate
        for candidate in candidates
        if (not options.bench or matches(options.bench, candidate.case))
        and not matches(options.exclude, candidate.case)
    ]
    if not chosen:
        raise NothingSelected(f"no case was selected: {_why_none(candidates, options)}")
    return chosen


def _why_none(candidates: Sequence[Candidate], options: Options) -> str:
    if not candidates and options.axis:
        return (
            f'no benchmark has a parameter "{options.axis}" with two or more values; '
            "name yours with --axis"
        )
    if not candidates:
        return (
            "the suite has no benchmark; their names start with time_, peakmem_, track_ and so on"
        )
    unloaded = "".join(f"; {note}" for note in unloaded_modules(candidates, []))
    return f"--bench and --exclude leave none of the {len(candidates)}; --list shows them{unloaded}"


def unloaded_modules(candidates: Sequence[Candidate], chosen: Sequence[Candidate]) -> Iterator[str]:
    """Modules that might have held cases which --bench asks for."""
    taken = {id(candidate) for candidate in chosen}
    for candidate in candidates:
        if candidate.found is None and id(candidate) not in taken:
            yield f"{candidate.case.id} did not load ({candidate.troubles['head'].reason})"


def idle_patterns(
    candidates: Sequence[Candidate], settings: Settings, options: Options
) -> list[str]:
    """A note for each pattern that matches no case of the whole suite."""
    sources = {
        "--bench": options.bench,
        "--exclude": options.exclude,
        "--accept": options.accept,
        "The config's": settings.benchmarks,
    }
    ids = [candidate.case for candidate in candidates]
    return [
        f'{source} pattern "{pattern}" matches no case.'
        for source, patterns in sources.items()
        for pattern in patterns
        if not any(matches([pattern], case) for case in ids)
    ]


def take_shard(candidates: Sequence[Candidate], shard: Shard | None) -> list[Candidate]:
    """The same split on every machine: it depends on names alone. A group is not split."""
    if shard is None:
        return list(candidates)
    groups: dict[tuple[str, str], list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        group = candidate.found and candidate.found.group
        groups[group.name if group else candidate.case.id, candidate.case.env].append(candidate)
    loads = [0] * min(shard.count, len(groups))
    mine: set[int] = set()
    for key in sorted(groups, key=lambda key: (-len(groups[key]), key)):
        lightest = loads.index(min(loads))
        loads[lightest] += len(groups[key])
        if lightest == shard.index - 1:
            mine.update(map(id, groups[key]))
    return [candidate for candidate in candidates if id(candidate) in mine]


def settings_for(case: Case, settings: Settings, options: Options) -> BenchmarkSettings:
    """A benchmark's own setting comes first, then the flag, then the standing setting."""
    found = BenchmarkSettings(
        threshold=options.threshold or settings.threshold or DEFAULT_THRESHOLD,
        direction=_natural_direction(case),
        launch_method=options.launch_method or settings.launch_method,
    )
    for pattern, own in settings.benchmarks.items():
        if matches([pattern], case):
            found = replace(found, **{k: v for k, v in asdict(own).items() if v is not None})
    if not found.advisory and matches(options.accept, case):
        found = replace(found, advisory=ACCEPTED)
    return found


def _natural_direction(case: Case) -> Direction | None:
    is_cost = case.type in ("time", "memory", "peakmemory") or _COST_UNIT.fullmatch(case.unit)
    return "lower" if is_cost else None
