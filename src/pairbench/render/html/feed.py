"""An Atom feed of the commits that made a case worse."""

import uuid
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import urlencode

from pairbench.records.changes import Change
from pairbench.records.report import Folder, Report
from pairbench.render.html.page import template
from pairbench.render.wording import units
from pairbench.render.wording.folders import change_figures
from pairbench.render.wording.text import visible


class _Entry(NamedTuple):
    updated: str
    id: str
    title: str
    link: str
    content: str


def render_feed(report: Report, page: str) -> str:
    """`page` is the name of the HTML file beside the feed."""
    folders = enumerate(report.folders)
    found = (entry for index, folder in folders for entry in _entries(folder, index, page))
    entries = sorted(found, reverse=True)
    return template("changes.xml").render(
        id=_urn(report.title),
        title=visible(report.title),
        updated=entries[0].updated if entries else _timestamp(None),
        entries=entries,
    )


def _entries(folder: Folder, index: int, page: str) -> Iterator[_Entry]:
    worse: dict[str, list[Change]] = defaultdict(list)
    for change in folder.changes.changes:
        if change.verdict == "worse":
            worse[change.commit].append(change)
    for commit in folder.history.commits:
        if changes := worse.get(commit.hash):
            title = f"{units.format_count(len(changes), 'case')} got worse at {commit.hash[:8]}"
            yield _Entry(
                updated=_timestamp(commit.date),
                id=_urn(f"{folder.name} {commit.hash}"),
                title=visible(f"{title}: {commit.subject}" if commit.subject else title),
                link=f"{page}#/changes?{urlencode({'folder': index, 'q': commit.hash})}",
                content="\n".join(map(_line, changes)),
            )


def _line(change: Change) -> str:
    figures = change_figures(change)
    return visible(f"{change.id} [{change.env}]: {figures.change} ({figures.interval})")


def _urn(name: str) -> str:
    """The same from one report to the next, so that a reader shows an entry once."""
    return uuid.uuid5(uuid.NAMESPACE_URL, f"pairbench:{name}").urn


def _timestamp(milliseconds: int | None) -> str:
    return datetime.fromtimestamp((milliseconds or 0) // 1000, UTC).isoformat()
