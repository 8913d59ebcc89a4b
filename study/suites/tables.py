"""The study's tables: false alarms, slowdowns caught and time, for each tool."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pairbench.files import write_atomically
from study.suites.parts import RUNNERS
from study.trials import records
from study.trials.figures import (
    LOADS,
    any_worse,
    called_worse,
    provenance,
    seconds,
    table,
    typical,
    undecided,
    where,
)
from study.trials.records import Result, StudyError
from study.trials.rivals import CHECK

_OPENING = f"""\
The commits and the work are those of [the synthetic study](verdicts.md), which pairbench's
constants were tuned on. Every tool measures at its defaults, and takes the commits in the same
order. pytest-benchmark judges with `--benchmark-compare-fail={CHECK}`, and pyperf with
`compare_to`. pytest-codspeed runs in its wall-time mode. Its verdicts need its service, so its
least times get the same check as pytest-benchmark's. Brackets hold 95% intervals. A time is the
median for the whole commands of both sides, with builds cached."""
_HEADER = (
    "Suite",
    "Tool",
    "Clean runs with any `worse`",
    "Clean cases called `worse`",
    "Clean cases left `unsure`",
    "5% called `worse`",
    "The time of a clean run",
    "pairbench's time over this",
)


def render(results: Sequence[Result]) -> str:
    blocks = [
        "# pytest and pyperf suites, beside their own tools",
        f"Written by `python -m study.suites`. {provenance(results)}",
        _OPENING,
    ]
    for suite in dict.fromkeys(result.trial.suite for result in results):
        for load, beside in LOADS.items():
            if own := where(results, suite=suite, load=load):
                blocks += [f"## Beside {beside}", f"Cases: {suite}.", table(_HEADER, _rows(own))]
    return "\n\n".join(blocks) + "\n"


def _rows(results: Sequence[Result]) -> Iterator[list[object]]:
    for runner, (_, tools) in RUNNERS.items():
        ours = where(results, part=f"{runner}-clean", tool="pairbench")
        for tool in tools:
            clean = where(results, part=f"{runner}-clean", tool=tool)
            five = where(results, part=f"{runner}-five", tool=tool)
            if not (clean or five):
                continue
            rival = tool != "pairbench"
            yield [
                runner,
                tool,
                any_worse(clean),
                called_worse(clean, 0),
                "" if rival else undecided(clean),
                called_worse(five, 5),
                seconds(clean),
                f"{typical(ours) / typical(clean):.2f}" if rival and ours and clean else "",
            ]


def publish(path: Path) -> str:
    """Beside the records. Returns the tables."""
    if not (results := records.read(path)):
        raise StudyError(f"{path} has no records; give the study more runs or more minutes")
    text = render(results)
    write_atomically(path.with_name("suites.md"), text)
    return text
