"""Run pairbench beside pytest-benchmark, pytest-codspeed and pyperf, on the same commits.

The counts of a pytest part are those of pairbench, pytest-benchmark and pytest-codspeed, as in
pytest-clean=5/5/1. Those of a pyperf part are pairbench's and pyperf's. Results are added to the
records as they come, so the same command goes on after a stop. The tables are written beside them.
"""

import argparse
from pathlib import Path

from study.suites.parts import PARTS, RECORDS, Suites
from study.suites.tables import publish
from study.trials import running
from study.verdicts import subject

# One kind from each of the project's three modules: pyperf takes half a minute for each.
_SHORT_KINDS = ("arithmetic", "sorting", "numpy_in_cache")
_SHORT = "pytest-clean=10/10/2 pytest-five=4/4/1 pyperf-clean=3/1 pyperf-five=2"
_FULL = (
    "pytest-clean=20/20/5 pytest-five=6/6/2 pyperf-clean=10/2 pyperf-five=4/1 "
    "pytest-clean@busy=10/10/2 pytest-five@busy=4/4/2"
)


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m study.suites", description=__doc__)
    running.add_arguments(parser, PARTS, RECORDS)
    parser.add_argument("--short", action="store_true", help=f"{_SHORT}, on three cases of the ten")
    parser.add_argument("--kind", action="append", choices=subject.KINDS, help="only these cases")
    parser.add_argument(
        "--work", type=Path, default=Path(".asv/study-suites"), help="for the project's builds"
    )
    return parser.parse_intermixed_args()


def main() -> None:
    arguments = _parse()
    usual = (_SHORT if arguments.short else _FULL).split()
    counts = running.read_counts(arguments.counts or usual, PARTS)
    kinds = arguments.kind or (_SHORT_KINDS if arguments.short else subject.KINDS)
    root = arguments.work.resolve() / "subject"
    subject.create(root)
    trials = running.plan(
        ", ".join(kinds), counts, lambda part: PARTS[part].changes, lambda part: PARTS[part].tools
    )
    running.run(Suites(root, kinds), trials, arguments)
    if not arguments.builds_only:
        print(publish(arguments.records))


if __name__ == "__main__":
    running.exit_on_error(main)
