"""The history in asv's format, for `asv publish` and `asv compare`."""

import math
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from pairbench.project.config.project import Project
from pairbench.records.history import PAIRED_KEY, PAIRED_VALUE, paired_name
from pairbench.records.run import Case, Side
from pairbench.stats.history.chain import Node, interval
from pairbench.store.asv.writing import Archive, Measurement, stored_machine, write_results
from pairbench.workflows.comparison.commits import Listing

# A normal distribution's quartiles lie 0.674 standard errors out, and its 99% interval 2.576.
_QUARTILE_SHARE = 0.674 / 2.576


def export_commit(
    project: Project,
    machine: Mapping[str, str],
    listing: Listing,
    commit: Side,
    found: Iterable[tuple[Case, Node | None]],
) -> None:
    """Only for an asv suite. A case without a node failed, as its commit did not build."""
    known = ((case, node) for case, node in found if case.id in listing.found and not case.is_peak)
    rows = [_measurement(case, node) for case, node in known]
    if not rows or any(source.adapter != "asv" for source in project.suite.sources):
        return
    # asv starts a new line in its charts wherever a field differs, as after a new kernel.
    described = stored_machine(project.results_dir, machine["machine"]) or machine
    archive = Archive(
        project.results_dir, described, listing.benchmarks, params={PAIRED_KEY: PAIRED_VALUE}
    )
    environment = replace(listing.environment, name=paired_name(listing.environment.name))
    write_results(archive, commit, environment, rows)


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
