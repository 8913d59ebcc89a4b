"""Run pairbench, asv and pyperf on a throwaway project whose commits have known effects.

Results are added to the records as they come, so the same command goes on after a stop. The tables
are written beside the records; `python -m study.verdicts.tables` writes them again.
"""

import argparse
from pathlib import Path

from study.trials import running
from study.verdicts import subject
from study.verdicts.parts import PARTS, RECORDS, Synthetic

_SHORT = "clean=10/2 clean@busy=3/1 five=4/1 mixed=1/1 fine=4 one=1 setup=1/1 long=1/1"
_FULL = (
    "clean=50/10/1 five=6/2 mixed=6/6/1 clean@busy=30/3 five@busy=4/2 clean@bursty=20/3 "
    "five@bursty=4/2 fine=10 one=10 setup=5/2 long=3/3 many=3/1"
)


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m study.verdicts", description=__doc__)
    running.add_arguments(parser, PARTS, RECORDS)
    parser.add_argument("--short", action="store_true", help=f"{_SHORT}, in at most 15 minutes")
    parser.add_argument(
        "--work", type=Path, default=Path(".asv/study"), help="for the project and its builds"
    )
    return parser.parse_intermixed_args()


def main() -> None:
    arguments = _parse()
    if arguments.short:
        arguments.minutes = min(arguments.minutes, 15)
    usual = (_SHORT if arguments.short else _FULL).split()
    counts = running.read_counts(arguments.counts or usual, PARTS)
    root = arguments.work.resolve() / "subject"
    subject.create(root)
    trials = running.plan("synthetic", counts, lambda part: PARTS[part].changes)
    running.run(Synthetic(root), trials, arguments)
    if not arguments.builds_only:
        from study.verdicts.tables import publish

        print(publish(arguments.records))


if __name__ == "__main__":
    running.exit_on_error(main)
