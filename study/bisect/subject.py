"""The throwaway project: 32 commits of unrelated code, and a slowdown for each benchmark."""

import json
import random
import shutil
import sys
from pathlib import Path

from study.git import git

COMMITS = 32
TRIALS = 20
SLOWDOWN_PERCENT = 8
#: For each benchmark, the commit (from 1) that slows it down. No two share one.
CULPRITS = random.Random(0).sample(range(1, COMMITS + 1), TRIALS)

# One unit of work each. A benchmark does 100 units, and 108 from its culprit on.
_KINDS = (
    "sum(n * n for n in range(120))",
    "{n: str(n) for n in range(60)}",
    "sorted(NUMBERS)",
    "[word.upper() for word in TEXT.split()]",
)
# asv runs only the programs of its environment, which has no `cp`.
_SHUTIL = "python -S -c 'import shutil, sys; shutil"
_HEADER = """\
from subject import unrelated

NUMBERS = [n * 7919 % 211 for n in range(150)]
TEXT = "the quick brown fox jumps " * 20
"""


def benchmark_of(trial: int) -> str:
    return f"suite.time_work_{trial:02}"


def create(root: Path) -> list[str]:
    """The hashes of the good commit and of the 32 after it. A whole project is left as it is."""
    config = root / "asv.conf.json"
    if not config.exists():
        shutil.rmtree(root, ignore_errors=True)
        for folder in ("subject", "benchmarks"):
            (root / folder).mkdir(parents=True)
            (root / folder / "__init__.py").touch()
        (root / "benchmarks/suite.py").write_text(
            "from subject import work\n"
            + "".join(f"def time_work_{n:02}():\n    work.work_{n}()\n" for n in range(TRIALS))
        )
        git(root, "init", "--initial-branch=main")
        for position in range(COMMITS + 1):
            _commit(root, position)
        config.write_text(json.dumps(_config()))
    return git(root, "rev-list", "--reverse", "main").split()


def _config() -> dict[str, object]:
    """Installing is a copy, so that both tools spend their time on measuring."""
    version = "{}.{}".format(*sys.version_info)
    target = f"{{env_dir}}/lib/python{version}/site-packages/subject"
    return {
        "version": 1,
        "project": "subject",
        "repo": ".",
        "branches": ["main"],
        "environment_type": "virtualenv",
        "build_command": [],
        "install_command": [f"{_SHUTIL}.copytree(*sys.argv[1:])' {{build_dir}}/subject {target}"],
        "uninstall_command": [f"{_SHUTIL}.rmtree(sys.argv[1], True)' {target}"],
        "build_cache_size": COMMITS + 1,
    }


def _commit(root: Path, position: int) -> None:
    functions = [
        f"def work_{trial}():\n"
        f"    for _ in range({100 + SLOWDOWN_PERCENT * (position >= culprit)}):\n"
        f"        {_KINDS[trial % len(_KINDS)]}\n"
        for trial, culprit in enumerate(CULPRITS)
    ]
    (root / "subject/work.py").write_text(_HEADER + "".join(functions))
    draw = random.Random(position)
    with (root / "subject/unrelated.py").open("a") as unrelated:
        for n in range(draw.randrange(1, 6)):
            name = f"{position}_{n}"
            unrelated.write(f"TABLE_{name} = list(range({draw.randrange(300)}))\n")
            unrelated.write(f"def helper_{name}(value):\n    return TABLE_{name}[value]\n")
    git(root, "add", "--all")
    git(root, "commit", "--message", f"Commit {position}")
