"""The list of projects and commits, and the rule that selects their cases."""

import hashlib
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from study.trials.records import StudyError

EXAMPLE = Path(__file__).with_name("example.toml")
Commit = Annotated[str, Meta(pattern="^[0-9a-f]{40}$")]
Count = Annotated[int, Meta(ge=1)]


class _Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The comments in example.toml say what each key means."""


class Settings(_Table, frozen=True, kw_only=True):
    python: str
    clean_runs: Count
    own_tool_runs: Count
    clean_cases: Count
    covered_cases: Count
    other_cases: Count
    alone_seconds: Count
    consecutive_commits: Count
    affected_cases: Count
    asv_runs: Count


class Project(_Table, frozen=True, kw_only=True):
    url: str
    tool: Literal["asv", "pytest-benchmark", "pytest-codspeed", "pyperf"]
    known: Literal["tuned on", "measured before", "new"]
    suite: str
    requires: tuple[str, ...] = ()


class Selection(_Table, frozen=True, kw_only=True):
    project: str
    commit: Commit
    modules: tuple[str, ...] = ()
    among: str = ""


class Change(Selection, frozen=True, kw_only=True):
    suite_at: Commit | None = None
    direction: Literal["better", "worse"]
    stated: str
    source: str
    covered: str

    def covers(self, case: str) -> bool:
        return bool(re.search(self.covered, case))


class Listing(_Table, frozen=True, kw_only=True):
    settings: Settings
    projects: dict[str, Project]
    clean: tuple[Selection, ...] = ()
    changes: tuple[Change, ...] = ()
    affected: tuple[Selection, ...] = ()


def read(path: Path) -> Listing:
    try:
        listing = msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8")), Listing)
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise StudyError(f"cannot read the list {path}: {error}") from error
    for each in (*listing.clean, *listing.changes, *listing.affected):
        if each.project not in listing.projects:
            raise StudyError(f"{path} has no [projects.{each.project}]")
    return listing


def first_by_hash(ids: Iterable[str], count: int) -> list[str]:
    """An order that nobody chose, and that does not depend on any result."""
    return sorted(ids, key=lambda id: hashlib.sha256(id.encode()).digest())[:count]


def cases_of_change(change: Change, ids: list[str], settings: Settings) -> list[str]:
    covered = first_by_hash(filter(change.covers, ids), settings.covered_cases)
    if not covered:
        raise StudyError(f"no case of {change.project} matches {change.covered!r}")
    others = (id for id in ids if not change.covers(id))
    return covered + first_by_hash(others, settings.other_cases)
