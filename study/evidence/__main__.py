"""Measure how often a gate is right on public projects, and write one page about it.

  clean     gates of a commit that slows nothing, half of them beside busy processes,
            with the suite's own tool beside some
  changes   gates of commits whose authors published a measured change, and the same reversed
  alone     a long run of each side of those commits, without pairbench's engine: it is the
            truth for `changes`, and the ratios of those gates are set beside it
  affected  gates with --affected over consecutive commits, with caches kept and cold
  all       the four, in that order
  page      only writes the page again

The list gives the projects, the commits and the method. Their code is cloned, built and run
with your rights. Leave the machine alone while it measures.

Each result is saved as it comes, so the same command goes on after a stop. A trial that breaks
stays in the records, and the next command tries it again. The page is written beside the records.
"""

import argparse
from pathlib import Path

from study.evidence import listing, page
from study.evidence.plan import STUDIES
from study.evidence.subject import Evidence
from study.trials import running
from study.trials.records import StudyError

RECORDS = Path("reports/study/evidence.jsonl.gz")


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m study.evidence",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("study", choices=[*STUDIES, "all", "page"])
    add("--work", type=Path, metavar="FOLDER", help="for the clones and builds")
    add("--list", type=Path, required=True, help="in the form of study/evidence/example.toml")
    add("--project", action="append", default=[], help="only this project's trials")
    running.add_options(parser, RECORDS)
    return parser.parse_args()


def _measure(listed: listing.Listing, arguments: argparse.Namespace) -> None:
    if not arguments.work:
        raise StudyError("name a folder for the clones and builds with --work")
    if unknown := set(arguments.project) - set(listed.projects):
        raise StudyError(f"the list has no project {', '.join(sorted(unknown))}")
    entries = {
        trial: entry
        for name, planned in STUDIES.items()
        if arguments.study in (name, "all")
        for trial, entry in planned(listed)
        if trial.suite in (arguments.project or listed.projects)
    }
    running.run(Evidence(listed, arguments.work.resolve(), entries), list(entries), arguments)


def main() -> None:
    arguments = _parse()
    listed = listing.read(arguments.list)
    try:
        if arguments.study != "page":
            _measure(listed, arguments)
    finally:
        if arguments.records.exists() or arguments.study == "page":
            print(f"Wrote {page.publish(listed, arguments.records)}")


if __name__ == "__main__":
    running.exit_on_error(main)
