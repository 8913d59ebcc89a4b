"""Made-up runs, for the tests of what reads and draws them."""

import math
import random
import re
import shlex

from msgspec.structs import replace

from pairbench.records.run import Case, Cost, Round, Rule, Run, Side
from pairbench.records.settings import Options, Shard
from pairbench.records.suite import Environment

ENV = "virtualenv-py3.11"
BASE = Side(label="main", commit="1a2b3c4d" * 5, tree="a" * 40, date=1_700_000_000_000)
HEAD = Side(label="topic", commit="5e6f7a8b" * 5, tree="b" * 40, date=1_700_000_600_000)
TRACEBACK = 'Traceback (most recent call last):\n  File "suite.py", line 9\nValueError: no rows'


def measured(name, verdict="same", ratio=1.0, *, params=None, base=0.001, rounds=8, **fields):
    """A case whose rounds scatter by 1% around `ratio`."""
    noise = random.Random(name)

    def samples(level):
        return [level * math.exp(noise.gauss(0, 0.01)) for _ in range(4)]

    defaults = {
        "ratio": ratio,
        "interval": (ratio * 0.98, ratio * 1.02),
        "base": base,
        "head": base * ratio,
        "blocking": verdict == "worse" and not fields.get("advisory"),
        "rounds": [Round(base=samples(base), head=samples(base * ratio)) for _ in range(rounds)],
    }
    case = bare(name, verdict, params=params, **{**defaults, **fields})
    case.reproduce = shlex.join(["pairbench", "gate", "-b", f"^{re.escape(case.id)}$"])
    return case


def bare(name, verdict, *, params=None, **fields):
    """A case with no figures."""
    id_ = f"{name}({', '.join(params.values())})" if params else name
    fields.setdefault("env", ENV)
    return Case(id=id_, name=name, params=params or {}, verdict=verdict, **fields)


def run_of(*cases, **fields):
    benchmarks = {}
    for case in cases:
        entry = benchmarks.setdefault(
            case.name,
            {
                "name": case.name,
                "code": "pass",
                "version": "1",
                "type": case.type,
                "unit": case.unit,
                "param_names": list(case.params),
                "params": [[] for _ in case.params],
            },
        )
        for labels, label in zip(entry["params"], case.params.values(), strict=True):
            labels += [label] if label not in labels else []
    defaults = {
        "kind": "gate",
        "base": BASE,
        "head": HEAD,
        "project": "demo",
        "environments": [Environment(name=ENV, python="3.11")],
        "machine": {"machine": "runner", "os": "Linux", "arch": "x86_64", "num_cpu": "2"},
        "metadata": {"cpu_count": 2, "hostname": "runner"},
        "benchmarks": benchmarks,
        "suite": "c" * 40,
        "options": Options(seed=1),
        "rule": Rule(family=len(cases)),
        "started": "2026-01-05T10:00:00+00:00",
        "elapsed": 42.0,
    }
    return Run(cases=list(cases), **{**defaults, **fields})


def every_verdict():
    """One run with each verdict and each kind of figure."""
    sort = "suite.Sort.time_sort"
    return run_of(
        measured(sort, params={"n": "10"}, base=2.1e-6),
        measured(sort, "worse", 1.052, params={"n": "1000"}, cost=Cost(setup=30, samples=4)),
        bare(sort, "skipped", params={"n": "0"}, reason="setup skips it", skipped=["base", "head"]),
        measured("suite.time_start", "worse", 1.3, advisory="the cache is filled here"),
        measured("suite.time_join", "better", 0.5, cost=Cost(samples=2)),
        measured("suite.time_io", "unsure", 1.03, reason="the budget ran out"),
        measured(
            "suite.peakmem_load",
            "worse",
            1.05,
            base=205e6,
            unit="bytes",
            type="peakmemory",
            own=(5e6, 15e6),
            notes=["a cost is intermittent"],
        ),
        bare(
            "suite.track_balance",
            "changed",
            unit="unit",
            type="track",
            direction=None,
            base=-2.0,
            head=3.0,
            difference=5.0,
            difference_interval=(5.0, 5.0),
            rounds=[Round(base=[-2.0], head=[3.0], value=5.0)] * 3,
        ),
        bare(
            "suite.time_parse", "failed", reason="ValueError: no rows", failures={"head": TRACEBACK}
        ),
        bare("suite.time_fresh", "new", head=0.002, rounds=[Round(base=[], head=[0.002, 0.0021])]),
        bare("suite.time_old", "gone"),
        bare("suite.time_late", "unmeasured", reason="the budget ran out"),
    )


AWKWARD = [
    "[bold red]x[/] :smile:",
    "::error::x",
    "a\n::stop-commands::x ##[error]y " + "word ::error::z " * 9,
    "\x1b[2J\x1b]0;title\x07\r\x00\u202e\x85",
    "@octocat #1 https://example.org www.example.org $x$",
    "`|``` \\| **b** _i_ ~~s~~ ![i](x) [l](x)\n```\n# h",
    "</details><script>alert(1)</script> &amp; ]]> \"'",
    "=HYPERLINK(1)",
    " +1+1",
    "-2+3",
]


def awkward_run():
    """Text that some reader would obey, in every place that users' text can reach."""
    cases = []
    for text in AWKWARD:
        everywhere = {"params": {text: text}, "unit": text, "env": text, "notes": [text]}
        cases.append(measured(text, "worse", 1.2, advisory=text, cost=Cost(setup=9), **everywhere))
        cases.append(bare(f"{text}2", "failed", reason=text, failures={"head": text}, **everywhere))
    return run_of(*cases, base=Side(label=AWKWARD[2]), notes=AWKWARD, errors=AWKWARD)


def shards_of(run, count):
    def shard(index):
        cases = run.cases[index - 1 :: count]
        benchmarks = {case.name: run.benchmarks[case.name] for case in cases}
        options = replace(run.options, shard=Shard(index, count), seed=index)
        return replace(run, cases=cases, benchmarks=benchmarks, options=options)

    return [shard(index) for index in range(1, count + 1)]
