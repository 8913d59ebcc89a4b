"""Putting the commits of stored results in the repository's order, with subjects and tags."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pairbench.project.git.command import git
from pairbench.project.git.revisions import Repository
from pairbench.records.changes import Commit

_HASH = re.compile(r"[0-9a-f]{40,64}")


class Ordering(NamedTuple):
    commits: list[Commit]
    #: How many of them the repository lacks.
    unknown: int


def order_commits(by_date: Sequence[Commit], repository: Repository) -> Ordering:
    """Parents come before children. A commit that is not there follows the one dated before it."""
    if repository.is_remote:
        repository.commits("-1 --all")  # brings the mirror up to date
    hashes = "".join(f"{commit.hash}\n" for commit in by_date if _HASH.fullmatch(commit.hash))
    walk = ["rev-list", "--ignore-missing", "--topo-order", "--reverse", "--format=%H %P:%s"]
    # rev-list puts a line "commit HASH" before each entry.
    lines = git(repository.path, *walk, "--stdin", stdin=hashes).split("\n")[1::2] if hashes else []
    known: dict[str, Commit] = {}
    for line in lines:
        relatives, _, subject = line.partition(":")
        name, *parents = relatives.split()
        parent = parents[0] if parents else None
        depth = (known[parent].depth or 0) + 1 if parent in known else 0
        known[name] = Commit(hash=name, subject=_readable(subject), parent=parent, depth=depth)
    ranks = {name: rank for rank, name in enumerate(known)}
    tags = _tags(repository)
    ranked, rank = [], -1
    for commit in by_date:
        rank = ranks.get(commit.hash, rank)
        described = replace(
            known.get(commit.hash, commit), date=commit.date, tags=tuple(tags[commit.hash])
        )
        ranked.append((rank, described))
    ranked.sort(key=lambda pair: pair[0])
    unknown = sum(commit.hash not in ranks for commit in by_date)
    return Ordering([commit for _, commit in ranked], unknown)


def _tags(repository: Repository) -> dict[str, list[str]]:
    fields = "--format=%(objectname) %(*objectname) %(refname:lstrip=2)"
    tags = defaultdict(list)
    for line in filter(None, git(repository.path, "for-each-ref", fields, "refs/tags").split("\n")):
        # An annotated tag is an object of its own, which points at the commit.
        target, peeled, name = line.split(" ", 2)
        tags[peeled or target].append(_readable(name))
    return tags


def _readable(text: str) -> str:
    return text.encode(errors="replace").decode()
