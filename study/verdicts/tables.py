"""The synthetic study's tables and chart: `python -m study.verdicts.tables [RECORDS]`."""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from pairbench.files import write_atomically
from study.trials import records
from study.trials.figures import (
    LOADS,
    TIME_RATIOS,
    any_worse,
    called_worse,
    covered,
    on_the_same_commits,
    outcomes,
    provenance,
    seconds,
    share,
    table,
    time_ratios,
    typical,
    undecided,
    where,
    where_time_went,
)
from study.trials.records import Result, StudyError
from study.trials.running import exit_on_error
from study.verdicts import chart
from study.verdicts.parts import RECORDS
from study.verdicts.subject import SIZES

#: The parts that run the suite of ten at the defaults.
_ORDINARY = ("clean", "five", "mixed", "one")
_TIMED = {"clean": "ten cases", "long": "a call of about 1 s"}
_OPENING = """\
pairbench's constants were tuned on this project; [the evidence](evidence.md) has real suites.
[docs/study.md](../../docs/study.md) has the method. Brackets hold 95% intervals. Times are medians
with builds cached, and asv's leave out its installing each side again for every round."""


def render(results: Sequence[Result]) -> str:
    ordinary = where(results, part=_ORDINARY)
    ours = {
        f"Beside {beside}": own
        for load, beside in LOADS.items()
        if (own := where(ordinary, tool="pairbench", load=load))
    }
    blocks = [
        "# pairbench, asv and pyperf on a synthetic project",
        f"Written by `python -m study.verdicts`. {provenance(results)}",
        _OPENING,
        "## pairbench, in all its runs of the ten cases",
        _verdicts(ours),
        "## Each tool on the same commits",
    ]
    if _compared(results):
        blocks.append("![Slowdowns caught, false alarms and wall time of each tool](verdicts.png)")
    for beside, tools in _compared(results).items():
        blocks += [f"### Beside {beside}", _verdicts(tools)]
    with_pyperf = on_the_same_commits(ordinary, "pairbench", "asv", "pyperf")
    if with_pyperf["pyperf"]:
        blocks += ["### On the commits that pyperf ran too", _verdicts(with_pyperf)]
    times = ["Suite", "Beside", "pairbench", "asv", *TIME_RATIOS, "Cases `unsure`"]
    setup = ["Beside", "pairbench: `worse`", "Within asv's time", "Time", "asv: `worse`", "Time"]
    one = ["Threshold", "Beside", "Verdicts on the 1% cases", "Called `worse`", "Others `worse`"]
    blocks += [
        "## The time of a clean run",
        table(times, _times(results)),
        "## A slowdown of 20% behind a setup of 1 s",
        table(setup, _slow_setup(results)),
        "## A slowdown of 1% in one case of ten",
        "At the default threshold of 3%, `same` is the right verdict.",
        table([*one, "Time", "Over asv's clean run"], _one_percent(results)),
        "## Large suites, on a clean commit",
        table(
            ["Cases", "Tool", "Time", "A case", "Own memory", "`worse`", "`unsure`"], _many(results)
        ),
        "## Where the time of pairbench's clean runs went",
        where_time_went(
            {
                name: where(results, tool="pairbench", part=part, load="quiet")
                for part, name in _TIMED.items()
            }
        ),
    ]
    return "\n\n".join(blocks) + "\n"


def _compared(results: Sequence[Result]) -> dict[str, dict[str, list[Result]]]:
    found = {
        beside: on_the_same_commits(where(results, part=_ORDINARY, load=load), "pairbench", "asv")
        for load, beside in LOADS.items()
    }
    return {beside: tools for beside, tools in found.items() if tools["asv"]}


def _verdicts(columns: dict[str, list[Result]]) -> str:
    def cells(own: list[Result]) -> dict[str, object]:
        clean = where(own, part="clean")
        return {
            "Runs": len(own),
            "Clean runs with any `worse`": any_worse(clean),
            "Clean cases left `unsure`": undecided(where(clean, tool="pairbench")),
            "Unchanged cases called `worse`": called_worse(own, 0),
            **{f"{size}% called `worse`": called_worse(own, size) for size in SIZES},
            "99% intervals that hold the planted ratio": covered(own),
            "The time of a clean run": seconds(clean),
        }

    found = list(map(cells, columns.values()))
    rows = [[name, *(str(each[name]) for each in found)] for name in (found[0] if found else ())]
    return table(["", *columns], [row for row in rows if any(row[1:])])


def _times(results: Sequence[Result]) -> Iterator[list[object]]:
    for part, name in _TIMED.items():
        for load, beside in LOADS.items():
            ours, theirs = _both(results, part, load)
            if ours:
                times = [seconds(ours), seconds(theirs), *time_ratios(ours, theirs)]
                yield [name, beside, *times, undecided(ours)]


def _slow_setup(results: Sequence[Result]) -> Iterator[list[object]]:
    for load, beside in LOADS.items():
        ours, theirs = _both(results, "setup", load)
        if ours:
            soon = share(
                any_worse([run]).hits > 0 and run.seconds <= typical(theirs)
                for run in (ours if theirs else ())
            )
            asv = [called_worse(theirs, 20), seconds(theirs)]
            yield [beside, called_worse(ours, 20), soon, seconds(ours), *asv]


def _one_percent(results: Sequence[Result]) -> Iterator[list[object]]:
    for part, threshold in ("fine", "0.5%"), ("one", "3%"):
        for load, beside in LOADS.items():
            if ours := _both(results, part, load)[0]:
                verdicts = Counter(each.verdict for each in outcomes(ours) if each.truth != 1)
                said = ", ".join(f"{n} `{verdict}`" for verdict, n in verdicts.most_common())
                ratio = time_ratios(ours, _both(results, "clean", load)[1])[0]
                counts = [called_worse(ours, 1), called_worse(ours, 0)]
                yield [threshold, beside, said, *counts, seconds(ours), ratio]


def _many(results: Sequence[Result]) -> Iterator[list[object]]:
    for run in sorted(where(results, part="many"), key=lambda run: len(run.cases)):
        yield [
            f"{len(run.cases):,}",
            run.trial.tool,
            seconds([run]),
            f"{run.seconds / len(run.cases):.2f} s",
            f"{run.memory / 1e6:.0f} MB" if run.memory else "",
            called_worse([run], 0).hits,
            undecided([run]).hits,
        ]


def _both(results: Sequence[Result], part: str, load: str) -> tuple[list[Result], list[Result]]:
    own = where(results, part=part, load=load)
    return where(own, tool="pairbench"), where(own, tool="asv")


def publish(path: Path) -> str:
    """Beside the records. Returns the tables."""
    if not (results := records.read(path)):
        raise StudyError(f"{path} has no records; run `python -m study.verdicts` first")
    text = render(results)
    write_atomically(path.with_name("verdicts.md"), text)
    if compared := _compared(results):
        chart.draw(compared, path.with_name("verdicts.png"))
    return text


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m study.verdicts.tables", description=__doc__)
    parser.add_argument("records", type=Path, nargs="?", default=RECORDS)
    print(publish(parser.parse_args().records))


if __name__ == "__main__":
    exit_on_error(main)
