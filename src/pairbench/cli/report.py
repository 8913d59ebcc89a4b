"""`pairbench report`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pairbench.cli.options import Flags, Repo, checked_patterns
from pairbench.errors import UserError
from pairbench.render.wording.profiles import unmatched_profiles
from pairbench.render.wording.runs import is_web_address
from pairbench.render.wording.text import log_text
from pairbench.workflows.report.command import PAGE, write_report
from pairbench.workflows.report.inputs import ReportRequest, read_report
from pairbench.workflows.report.marks import Mark


def command(
    out: Annotated[
        Path, Option("-o", "--output", metavar="DIR", help="Where index.html and the charts go.")
    ],
    inputs: Annotated[
        list[Path] | None,
        Argument(
            metavar="[INPUT]...",
            help="Run files, `explain` files, folders of asv's or pytest-benchmark's results, or "
            "two pyperf files (base, then head).  "
            "[default: the project's last run and its results_dir]",
            show_default=False,
        ),
    ] = None,
    config: Annotated[
        Path | None,
        Option(metavar="FILE", help="The project's config, for commit links, subjects and tags."),
    ] = None,
    repo: Repo = None,
    threshold: Annotated[
        str | None,
        Option(metavar="PERCENT", help="For results folders and pyperf files.  [default: 3%]"),
    ] = None,
    pairs: Annotated[
        Path | None,
        Option(metavar="DIR", help="Has MODULE/before.py and after.py, for each pair's diff."),
    ] = None,
    docs: Annotated[
        Path | None, Option(metavar="DIR", help="Has MODULE.md, which describes each pair.")
    ] = None,
    mark: Annotated[
        list[str] | None,
        Option(metavar="REGEX=COMMIT", help="Show how far this commit moved the cases that match."),
    ] = None,
    site_url: Annotated[
        str | None,
        Option(metavar="URL", help="Where the output folder is served, for the feed's links."),
    ] = None,
) -> None:
    """Make one HTML file that opens from disk, with charts and a README beside it.

    \b
    Example:
      pairbench report run.json results/ -o report
    """
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file; give -o a folder")
    for flag, folder in (("--pairs", pairs), ("--docs", docs)):
        if folder and not folder.is_dir():
            raise UserError(f"{flag}: {folder} is not a folder")
    if site_url and not is_web_address(site_url):
        raise UserError(f'--site-url "{site_url}" is no web address; start it with https://')
    marks = [_parse_mark(text) for text in mark or ()]
    percent = Flags(threshold=threshold, repo=repo).options().threshold
    report = read_report(ReportRequest(inputs or (), config, percent, pairs, docs, marks, repo))
    notes = [note for folder in report.folders for note in folder.history.notes]
    notes += [note for run in report.runs if not run.paired for note in run.notes]
    notes += unmatched_profiles(report)
    for warning in notes + write_report(report, out, site_url or ""):
        print(log_text(warning), file=sys.stderr)
    print(log_text(str(out / PAGE)))


def _parse_mark(text: str) -> Mark:
    pattern, equals, commit = text.rpartition("=")
    if not (equals and commit):
        raise UserError(f'--mark "{text}" names no commit; write it as in time_sort=1a2b3c4d')
    checked_patterns("--mark", [pattern])
    return Mark(pattern, commit)
