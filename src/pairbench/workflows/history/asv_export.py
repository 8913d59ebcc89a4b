"""The history in asv's format, for `asv publish` and `asv compare`."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from pairbench.records.history import PAIRED_KEY, PAIRED_VALUE, paired_name
from pairbench.records.run import Case, Side
from pairbench.records.suite import Environment
from pairbench.stats.history.chain import Node, interval
from pairbench.store.asv.writing import Archive, Measurement, stored_machine, write_results
from pairbench.workflows.comparison.commits import Listing

# A normal distribution's quartiles lie 0.674 standard errors out, and its 99% interval 2.576.
_QUARTILE_SHARE = 0.674 / 2.576


class AsvCopy:
    """Writes the results of one machine and environment."""

    def __init__(
        self, folder: Path, machine: Mapping[str, str], environment: Environment, listing: Listing
    ) -> None:
        self._environment = replace(environment, name=paired_name(environment.name))
        self._archive = Archive(
            folder,
            # asv starts a new line in its charts wherever a field differs, as after a new kernel.
            stored_machine(folder, machine["machine"]) or machine,
            listing.benchmarks,
            params={PAIRED_KEY: PAIRED_VALUE},
        )

    def write(self, commit: Side, found: Iterable[tuple[Case, Node | None]]) -> None:
        """A case without a node failed, as its commit did not build."""
        known = self._archive.benchmarks
        rows = [_measurement(case, node) for case, node in found if case.name in known]
        if rows:
            write_results(self._archive, commit, self._environment, rows)


def _measurement(case: Case, node: Node | None) -> Measurement:
    labels = tuple(case.params.values())
    if node is None or node.level is None:
        skipped = node is not None and node.entry.state == "skipped"
        return Measurement(case.name, labels, math.nan if skipped else None)
    stats = {
        **dict(zip(("ci_99_a", "ci_99_b"), interval(node.level), strict=True)),
        **dict(zip(("q_25", "q_75"), interval(node.level, _QUARTILE_SHARE), strict=True)),
        "number": node.entry.number,
        "repeat": node.entry.rounds,
    }
    return Measurement(case.name, labels, node.level.value, stats=stats)
