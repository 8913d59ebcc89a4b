"""The throwaway project: one base commit, and children of it whose extra cost is known."""

import json
import random
import shutil
import zlib
from pathlib import Path

from study.git import git

KINDS = (
    "arithmetic",
    "methods",
    "dicts",
    "allocation",
    "sorting",
    "parsing",
    "extension",
    "threads",
    "numpy_in_cache",
    "memory_bound",
)
SIZES = (1, 2, 3, 5, 10, 20)
SUITES = ("benchmarks", "many", "setups", "slow")
CLEAN_COMMITS = 10
FIVE_COMMITS = 2

#: For each branch, the extra cost of each kind, in percent. Every one also adds unrelated code.
PLANTED: dict[str, dict[str, int]] = {
    **{f"clean-{n}": {} for n in range(CLEAN_COMMITS)},
    # Between them, these give every kind every size.
    **{
        f"mixed-{n}": {kind: SIZES[(n + k) % len(SIZES)] for k, kind in enumerate(KINDS)}
        for n in range(len(SIZES))
    },
    **{f"five-{n}": dict.fromkeys(KINDS, 5) for n in range(FIVE_COMMITS)},
    **{f"one-{n}": {kind: 1} for n, kind in enumerate(KINDS)},
    "twenty-0": dict.fromkeys(KINDS, 20),
}


def config_of(root: Path, suite: str) -> Path:
    return root / f"{suite}.conf.json"


def create(root: Path) -> None:
    """Does nothing where the project is already whole, and made from these sources."""
    template = Path(__file__).with_name("template")
    sources = [Path(__file__), *sorted(template.rglob("*.py")), *template.glob("*.c")]
    made = root / ".git" / f"made-{zlib.crc32(b''.join(map(Path.read_bytes, sources))):x}"
    if made.exists():
        return
    shutil.rmtree(root, ignore_errors=True)
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(template, root, ignore=ignore)
    git(root, "init", "--initial-branch=main")
    _commit(root, "main", {})
    for branch, planted in PLANTED.items():
        git(root, "switch", "--create", branch, "main")
        _commit(root, branch, planted)
    git(root, "switch", "main")
    for suite in SUITES:
        config_of(root, suite).write_text(json.dumps(_config(suite)))
    made.touch()


def _config(suite: str) -> dict[str, object]:
    """The quickest ordinary way for asv to switch between commits."""
    return {
        "version": 1,
        "project": "subject",
        "repo": ".",
        "branches": ["main"],
        "environment_type": "virtualenv",
        "matrix": {"req": {name: [""] for name in ("numpy", "pandas", "pyperf", "setuptools")}},
        "build_command": [
            "python -m pip wheel --no-deps --no-build-isolation -w {build_cache_dir} {build_dir}"
        ],
        "install_command": ["in-dir={env_dir} python -m pip install --no-deps {wheel_file}"],
        "build_cache_size": len(PLANTED) + 1,
        "benchmark_dir": suite,
    }


def _commit(root: Path, branch: str, planted: dict[str, int]) -> None:
    draw = random.Random(branch)
    count = 0 if branch == "main" else draw.randrange(1, 40)
    units = {kind: 100 + planted.get(kind, 0) for kind in KINDS}
    (root / "subject/units.py").write_text(f"UNITS = {units}\n")
    (root / "subject/unrelated.py").write_text(
        "".join(
            f"TABLE_{n} = list(range({draw.randrange(300)}))\n"
            f"def helper_{n}(value):\n    return TABLE_{n}[value] + {n}\n"
            for n in range(count)
        )
    )
    (root / "unrelated.h").write_text(
        "".join(
            f"long helper_{n}(long x) {{ return {' + '.join(f'x / {d}' for d in divisors)}; }}\n"
            for n in range(count)
            for divisors in [range(3, draw.randrange(4, 12))]
        )
    )
    git(root, "add", "--all")
    git(root, "commit", "--message", branch)
