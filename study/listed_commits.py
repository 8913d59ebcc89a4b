"""For the Makefile: the commits in benchmarks/commits.json, as other commands take them."""

import json
import subprocess
import sys
from pathlib import Path

LISTED: dict[str, dict[str, str]] = json.loads(
    (Path(__file__).parents[1] / "benchmarks/commits.json").read_text()
)


def _exists(commit: str) -> bool:
    return subprocess.run(["git", "cat-file", "-e", commit], capture_output=True).returncode == 0


def prepare(machine: str, hashfile: str) -> None:
    """Write the commits to a file, and tell asv about this machine under a neutral name."""
    from asv.machine import Machine, MachineCollection

    commits = [commit for pair in LISTED.values() for commit in pair.values()]
    if not all(map(_exists, commits)):
        sys.exit("This clone lacks the commits to measure; run `git fetch --unshallow` first.")
    Path(hashfile).parent.mkdir(exist_ok=True)
    Path(hashfile).write_text("\n".join(commits) + "\n")
    MachineCollection.save(machine, Machine.get_defaults() | {"machine": machine})


def marks() -> None:
    for pair, commits in LISTED.items():
        print(f"--mark={pair}.Default={commits['after']}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["prepare", machine, hashfile]:
            prepare(machine, hashfile)
        case ["marks"]:
            marks()
        case _:
            sys.exit("usage: python -m study.listed_commits (prepare MACHINE HASHFILE | marks)")
