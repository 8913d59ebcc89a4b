"""Splitting a run's cases between machines."""

from collections import defaultdict
from collections.abc import Sequence

from pairbench.records.settings import Shard
from pairbench.workflows.comparison.cases import Candidate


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
