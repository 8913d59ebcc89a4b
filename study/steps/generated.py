"""Made-up suites whose truth is known, in memory or as a folder of asv results."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pairbench.records.changes import Commit
from pairbench.records.history import Floats, History, Series, Timeline

MACHINE, ENV = "runner", "virtualenv-py3.11"
NOISES = ("quiet", "heavy tails", "mixed runners", "runner spells", "wandering")
_START, _HOUR = 1_700_000_000_000, 3_600_000
_COLUMNS = [
    *("result", "params", "version", "started_at", "duration", "stats_ci_99_a", "stats_ci_99_b"),
    *("stats_q_25", "stats_q_75", "stats_number", "stats_repeat", "samples", "profile"),
]


def commit_hash(position: int) -> str:
    return hashlib.sha1(str(position).encode()).hexdigest()


def case_name(row: int) -> str:
    return f"suite.time_{row:04}"


def timings(noise: str, cases: int, commits: int, rng: np.random.Generator) -> Floats:
    """Unchanged code, in seconds, with 1-3% of noise in each case and more of the named kind."""
    own = rng.uniform(0.01, 0.03, (cases, 1))
    logs = own * rng.normal(size=(cases, commits))
    if noise == "heavy tails":
        logs += (rng.random(logs.shape) < 0.05) * rng.exponential(0.2, logs.shape)
    elif noise in ("mixed runners", "runner spells"):
        # Three kinds of hardware, which cases feel differently, and a load that they all feel.
        speeds = np.array([0, 0.25, -0.2]) * rng.uniform(0.6, 1.4, (cases, 3))
        spell = max(commits // 15, 1) if noise == "runner spells" else 1
        logs += speeds[:, np.repeat(rng.integers(3, size=commits), spell)[:commits]]
        logs += rng.uniform(0.7, 1.3, (cases, 1)) * rng.normal(0, 0.03, commits)
    elif noise == "wandering":
        for position in range(1, commits):
            logs[:, position] = 0.5 * logs[:, position - 1] + 0.87 * logs[:, position]
    return np.asarray(10 ** rng.uniform(-6, -2, (cases, 1)) * np.exp(logs))


def history_of(values: Floats) -> History:
    """One timeline with a case for each row."""
    count = values.shape[1]
    series = [
        Series(
            id=case_name(i),
            name=case_name(i),
            params={},
            values=row,
            low=row * 0.99,
            high=row * 1.01,
            failed=np.zeros(count, dtype=bool),
        )
        for i, row in enumerate(values)
    ]
    timeline = Timeline(
        machine=MACHINE, env=ENV, commits=np.arange(count), params=[{}] * count, series=series
    )
    return History(
        commits=[Commit(hash=commit_hash(i)) for i in range(count)], timelines=[timeline]
    )


def result_path(folder: Path, position: int) -> Path:
    return folder / MACHINE / f"{commit_hash(position)[:8]}-{ENV}.json"


def write_folder(
    folder: Path,
    values: Floats,
    names: Sequence[str] = (),
    params: Sequence[dict[str, str]] = (),
    half_width: float = 0.01,
    samples: int = 0,
) -> Path:
    """Write what `asv run` would have. `params` adds to each commit's machine fields."""
    names = names or [case_name(i) for i in range(len(values))]
    (folder / MACHINE).mkdir(parents=True)
    (folder / MACHINE / "machine.json").write_text(json.dumps({"machine": MACHINE, "version": 1}))
    (folder / "benchmarks.json").write_text(json.dumps({"version": 2}))
    for position, column in enumerate(values.T.tolist()):
        date = _START + position * _HOUR
        document = {
            "version": 2,
            "commit_hash": commit_hash(position),
            "env_name": ENV,
            "date": date,
            "params": {
                "machine": MACHINE,
                "python": "3.11",
                **(params[position] if params else {}),
            },
            "python": "3.11",
            "requirements": {},
            "env_vars": {},
            "result_columns": _COLUMNS,
            "results": {
                name: _row(value, date, half_width, samples)
                for name, value in zip(names, column, strict=True)
            },
        }
        result_path(folder, position).write_text(json.dumps(document))
    return folder


def _row(value: float, date: int, half_width: float, samples: int) -> list[object]:
    low, high = ([float(f"{value + side * half_width * abs(value):.5g}")] for side in (-1, 1))
    number = max(1, round(0.011 / value)) if value > 0 else 1
    row: list[object] = [[value], [], "0" * 64, date, 0.5, low, high, low, high, [number], [10]]
    return [*row, [[value] * samples]] if samples else row
