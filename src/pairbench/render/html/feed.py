"""An Atom feed of the commits that made a case worse, or made it fail."""

import uuid
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import urlencode

from pairbench.records.changes import Change, FailureChange
from pairbench.records.report import Folder, Report
from pairbench.render.html.page import template
from pairbench.render.wording import folders, history, units
from pairbench.render.wording.text import visible


class _FeedEntry(NamedTuple):
    updated: str
    id: str
    title: str
    link: str
    content: str


def render_feed(report: Report, site_url: str, page: str, feed: str) -> str:
    """`page` and `feed` are file names in the folder at `site_url`, which may be empty."""
    site = site_url and site_url.removesuffix(page).rstrip("/") + "/"
    found = (
        entry
        for index, folder in enumerate(report.folders)
        for entry in _entries(folder, f"{site}{page}#/changes?folder={index}")
    )
    entries = sorted(found, reverse=True)
    return template("changes.xml").render(
        id=_urn(report.title),
        title=visible(report.title),
        updated=entries[0].updated if entries else _timestamp(None),
        links={"self": site + feed, "alternate": site + page} if site else {},
        entries=entries,
    )


def _entries(folder: Folder, view: str) -> Iterator[_FeedEntry]:
    commits = {commit.hash: commit for commit in folder.history.commits}

    def entry(
        where: history.CommitGroup | FailureChange,
        rows: Sequence[Change | FailureChange],
        what: str,
        key: str,
    ) -> _FeedEntry:
        old, new = where.commit_range
        cases = units.format_count(len({row.id for row in rows}), "case")
        machines = ", ".join(dict.fromkeys(row.machine for row in rows))
        named = where.suspects == 1 or old == new
        subject = f": {commits[new].subject}" if named and commits[new].subject else ""
        place = f"{'at' if named else 'somewhere in'} {history.blame(where)}"
        return _FeedEntry(
            updated=_timestamp(commits[where.commit].date),
            id=_urn(f"{folder.name} {where.commit}{key}"),
            title=visible(f"{cases} {what} on {machines} {place}{subject}"),
            link=f"{view}&{urlencode({'q': where.commit})}",
            content="\n".join(map(_line, rows)),
        )

    worse = [change for change in folders.distinct_changes(folder) if change.verdict == "worse"]
    for group in history.by_commit(folder.changes, worse):
        yield entry(group, group.changes, "got worse", "")
    for rows in folders.standing_failures(folder):
        yield entry(rows[0], rows, "began to fail", f" failing after {rows[0].commit_range[0]}")


def _line(row: Change | FailureChange) -> str:
    said = folders.step_text(row) if isinstance(row, Change) else history.failure_text(row)
    return visible(f"{row.id} on {row.machine} [{row.env}]: {said}")


def _urn(name: str) -> str:
    """The same from one report to the next, so that a reader shows an entry once."""
    return uuid.uuid5(uuid.NAMESPACE_URL, f"pairbench:{visible(name)}").urn


def _timestamp(milliseconds: int | None) -> str:
    return datetime.fromtimestamp((milliseconds or 0) // 1000, UTC).isoformat()
