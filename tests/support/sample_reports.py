"""Made-up inputs for the report: a `pairs` run with its files, and a folder of asv results."""

import hashlib
import json
import math
import random

from pairbench.records.history import paired_name
from pairbench.records.settings import Options
from tests.support.sample_runs import ENV, measured, run_of

COMMITS = [hashlib.sha1(bytes(index)).hexdigest() for index in range(40)]
#: In `write_results`, time_sort(1000) gets 50% slower here, and time_join twice as fast.
SLOWER_AT, FASTER_AT = 20, 30
PAGE = """# cache

It keeps the *answer*. See [the method](../method.md).

## Porting choices

<img src="https://example.org/a.png" onerror="alert(1)"> ![a plan](https://example.org/b.png)
[x](javascript:alert(1))

## Why it gains

A lookup is cheaper than the work.

## Benchmarks

Two of them.
"""


def pairs_run():
    def case(name, verdict, ratio, variant="after", **params):
        found = measured(name, verdict, ratio, params={**params, "variant": repr(variant)})
        for round_ in found.rounds:
            round_.value = math.log(round_.head[0] / round_.base[0])
        return found

    run = run_of(
        case("cache.Get.time_get", "same", 1.0, n="1"),
        case("cache.Get.time_get", "better", 0.5, n="100"),
        case("cache.Get.time_get", "better", 0.25, "tuned", n="100"),
        case("cache.time_fill", "worse", 1.25),
        case("scan.time_scan", "same", 1.01),
        kind="pairs",
        options=Options(axis="variant"),
    )
    for entry in run.benchmarks.values():
        entry["params"][-1].insert(0, "'before'")
    return run


def write_pair_files(root):
    """Returns the flags that name them."""
    (root / "impl" / "cache").mkdir(parents=True)
    (root / "impl/cache/before.py").write_text('def get(key):\n    return work("</script>")\n')
    (root / "impl/cache/after.py").write_text("def get(key):\n    return known[key]\n")
    (root / "docs" / "pairs").mkdir(parents=True)
    (root / "docs/pairs/cache.md").write_text(PAGE)
    return ["--pairs", root / "impl", "--docs", root / "docs/pairs"]


def write_results(folder, commits=COMMITS, machine="runner", sort="suite.time_sort", **params):
    """Six cases with 1% noise. time_parse fails at the last commit."""
    noise = random.Random(machine)
    (folder / machine).mkdir(parents=True, exist_ok=True)
    entry = {"code": "def time_sort(n): ...", "params": [["10", "1000"]], "param_names": ["n"]}
    (folder / "benchmarks.json").write_text(json.dumps({sort: entry, "version": 2}))
    for index, commit in enumerate(commits):
        levels = {
            sort: [1e-5, 1.5e-3 if index >= SLOWER_AT else 1e-3],
            "suite.time_join": [0.1 if index >= FASTER_AT else 0.2],
            "suite.time_parse": [0.03],
            "suite.time_read": [0.04],
            "suite.time_write": [0.05],
        }
        results = {}
        for name, each in levels.items():
            values = [level * noise.lognormvariate(0, 0.01) for level in each]
            bounds = ([value * factor for value in values] for factor in (0.99, 1.01))
            results[name] = [values, entry["params"] if name == sort else [], *bounds]
        if commit == commits[-1]:
            results["suite.time_parse"] = [[None], []]
        document = {
            "version": 2,
            "commit_hash": commit,
            "date": 1_700_000_000_000 + index * 86_400_000,
            "env_name": ENV,
            "params": {"machine": machine, **params},
            "result_columns": ["result", "params", "stats_ci_99_a", "stats_ci_99_b"],
            "results": results,
        }
        (folder / machine / f"{commit[:8]}-{len(params)}.json").write_text(json.dumps(document))
    return folder


def write_series(folder, series, machine="runner", unit="seconds", paired=False):
    """`series` has a list of exact values for each name. None is a failure, and NaN a skip."""
    (folder / machine).mkdir(parents=True, exist_ok=True)
    index = folder / "benchmarks.json"
    known = json.loads(index.read_text()) if index.exists() else {"version": 2}
    entries = {name: {"code": "pass", "unit": unit, "params": []} for name in series}
    index.write_text(json.dumps(known | entries))
    env = paired_name(ENV) if paired else ENV
    for position, values in enumerate(zip(*series.values(), strict=True)):
        document = {
            "version": 2,
            "commit_hash": COMMITS[position],
            "date": 1_700_000_000_000 + position * 86_400_000,
            "env_name": env,
            "params": {"machine": machine} | ({"pairbench": "paired"} if paired else {}),
            "result_columns": ["result", "params"],
            "results": {name: [[value], []] for name, value in zip(series, values, strict=True)},
        }
        (folder / machine / f"{COMMITS[position][:8]}-{env}.json").write_text(json.dumps(document))
    return folder
