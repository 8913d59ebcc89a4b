"""A made-up project of any size: its asv results, and one gate run of the same cases."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from pairbench.records.run import Case, Round, Run
from pairbench.store.runs import save_run

SIZES = ("10", "100", "1000", "10000")
_ENV = "virtualenv-py3.12"
_COLUMNS = [
    "result",
    "params",
    "version",
    "started_at",
    "duration",
    "stats_ci_99_a",
    "stats_ci_99_b",
]
_DAY = 86_400_000
#: About the length of a benchmark with its setup in a large suite.
_SOURCE = """class Suite{number}:
    def time_work(self, size):
        # Group by the first column, and total the second.
        self.frame.groupby("key", sort=False)["value"].sum()

    def setup(self, size):
        random = np.random.default_rng({number})
        keys = random.integers(0, size // 10 + 1, size)
        self.frame = DataFrame({{"key": keys, "value": random.normal(0.0, 1.0, size)}})
"""


def suite(cases: int) -> dict[str, dict[str, Any]]:
    """The entries of benchmarks.json."""
    return {
        f"module{number // 20}.Suite{number}.time_work": {
            "code": _SOURCE.format(number=number),
            "params": [list(SIZES)],
            "param_names": ["size"],
            "type": "time",
            "unit": "seconds",
            "version": "1",
        }
        for number in range(cases // len(SIZES))
    }


def write_results(folder: Path, cases: int, commits: int) -> None:
    """Results with 3% noise and an interval each. One case in ten has a step."""
    random = np.random.default_rng(0)
    benchmarks = suite(cases)
    levels = 10 ** random.uniform(-6, -1, (cases, 1))
    steps = np.where(random.random((cases, 1)) < 0.1, random.choice([0.7, 1.25], (cases, 1)), 1)
    after = np.arange(commits) >= random.integers(1, commits, (cases, 1))
    values = levels * np.where(after, steps, 1) * random.lognormal(0, 0.03, (cases, commits))
    low, high = (values * (1 + side * random.uniform(0, 0.05, values.shape)) for side in (-1, 1))

    (folder / "runner").mkdir(parents=True)
    (folder / "benchmarks.json").write_text(json.dumps({**benchmarks, "version": 2}))
    for index in range(commits):
        commit, date = hashlib.sha1(bytes(index)).hexdigest(), 1_700_000_000_000 + index * _DAY
        columns = (a[:, index].reshape(-1, len(SIZES)).tolist() for a in (values, low, high))
        document = {
            "version": 2,
            "commit_hash": commit,
            "date": date,
            "env_name": _ENV,
            "params": {"machine": "runner"},
            "result_columns": _COLUMNS,
            "results": {
                name: [result, [SIZES], "1", date, 1.0, lows, highs]
                for name, result, lows, highs in zip(benchmarks, *columns, strict=True)
            },
        }
        (folder / "runner" / f"{commit[:8]}-{_ENV}.json").write_text(json.dumps(document))


def write_run(path: Path, cases: int, rounds: int = 15, each: int = 12) -> None:
    """One case in fifty is worse."""
    random = np.random.default_rng(1)
    benchmarks = suite(cases)

    def case(name: str, size: str) -> Case:
        worse = random.random() < 0.02
        ratio = 1.2 if worse else random.lognormal(0, 0.005)
        samples = 1e-3 * random.lognormal(0, 0.05, (rounds, 2, each)) * [[1], [ratio]]
        return Case(
            id=f"{name}({size})",
            name=name,
            params={"size": size},
            env=_ENV,
            verdict="worse" if worse else "same",
            ratio=ratio,
            interval=(ratio * 0.98, ratio * 1.02),
            base=1e-3,
            head=1e-3 * ratio,
            reproduce=f"pairbench gate -b '^{name}\\({size}\\)$'",
            rounds=[
                Round(base=a.tolist(), head=b.tolist(), value=float(np.median(np.log(b / a))))
                for a, b in samples
            ],
        )

    found = [case(name, size) for name in benchmarks for size in SIZES]
    save_run(Run(kind="gate", cases=found, benchmarks=benchmarks), path)
