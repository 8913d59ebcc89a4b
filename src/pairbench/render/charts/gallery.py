"""Which charts a report gets, and their file names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pairbench.records.report import Folder, Report
from pairbench.records.run import Case, Run
from pairbench.render.charts.history import choose_panels, draw_history
from pairbench.render.charts.ratios import draw_ratios, has_ratios
from pairbench.render.charts.speed_up import draw_speed_ups
from pairbench.render.wording import summary
from pairbench.render.wording.pairs import pairs_of
from pairbench.render.wording.runs import headline


class Chart(NamedTuple):
    file_name: str
    description: str
    svg: str
    #: The run or folder that it shows, and the pair if it shows only one.
    source: Run | Folder
    pair: str | None = None


def draw_charts(report: Report) -> list[Chart]:
    charts = [chart for run in report.runs for chart in _of_run(run, report)]
    charts += [chart for folder in report.folders for chart in _of_folder(folder)]
    return list(_named_apart(charts))


def _of_run(run: Run, report: Report) -> Iterator[Chart]:
    several = len(summary.environments(run)) > 1
    pairs = pairs_of(run, report.pairs)

    def name(case: Case) -> str:
        return summary.case_name(case, with_env=several)

    if has_ratios(run.cases):
        cases = run.cases if pairs else summary.by_attention(run.cases)
        svg = draw_ratios(headline(run), run, cases, name)
        yield Chart("ratios", "Every ratio with its interval", svg, run)
    for pair in pairs:
        if pair.speed_ups:
            svg = draw_speed_ups(run, pair)
            yield Chart(f"speed-up-{pair.name}", "Speed-up against size", svg, run, pair.name)


def _of_folder(folder: Folder) -> Iterator[Chart]:
    if panels := choose_panels(folder):
        total = sum(len(timeline.series) for timeline in folder.history.timelines)
        which = "the marked cases" if folder.marked else "the cases that moved most"
        title = f"Across commits: {which}" if len(panels) < total else "Across commits"
        yield Chart(
            "history", "The history with its steps", draw_history(title, folder, panels), folder
        )


def _named_apart(charts: list[Chart]) -> Iterator[Chart]:
    """Names that are safe on any file system, and numbered where they would collide."""
    taken: set[str] = set()
    for chart in charts:
        name = stem = re.sub(r"[^a-z0-9_-]", "_", chart.file_name.lower())[:80]
        number = 1
        while name in taken:
            number += 1
            name = f"{stem}-{number}"
        taken.add(name)
        yield chart._replace(file_name=f"charts/{name}.svg")
