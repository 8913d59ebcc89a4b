"""python -m study.explain [OUT]: explain each edit with the defaults, and keep the score."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pairbench.files import write_atomically
from pairbench.measure.profiling.profiler import ProcessProfilingEngine
from pairbench.project.builds.interpreters import ready_made
from pairbench.project.machine import describe_machine
from pairbench.records.profile import Explanation
from pairbench.records.progress import Silent
from pairbench.records.run import Side
from pairbench.records.suite import Build, Suite
from pairbench.workflows.comparison.plan import BuiltSides, Plan
from pairbench.workflows.explain import explain
from study.explain.edits import PLANTED, UNCHANGED, Edit

LEDGER = Path(__file__).with_name("ledger.py")
OUT = Path(__file__).parents[2] / "reports" / "study" / "explain.json"
SUITE = """\
import ledger

TEXT = ledger.sample_text(300)

def time_report():
    ledger.report(TEXT)
"""


def edited(edit: Edit) -> str:
    source = LEDGER.read_text(encoding="utf-8")
    if edit.old not in source:
        raise ValueError(f"{LEDGER.name} has nothing to replace for {edit.kind}")
    return source.replace(edit.old, edit.new)


def _build(folder: Path, source: str) -> Build:
    write_atomically(folder / "ledger.py", source)
    build = ready_made(sys.executable)
    return replace(build, variables=build.variables | {"PYTHONPATH": str(folder)})


def _explain(edit: Edit) -> Explanation:
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        write_atomically(root / "benchmarks" / "__init__.py", SUITE)
        base = _build(root / "base", LEDGER.read_text(encoding="utf-8"))
        plan = Plan(
            kind="explain",
            base=Side(label="base"),
            head=Side(label=edit.kind),
            builds=[BuiltSides(base, _build(root / "head", edited(edit)))],
            suite=Suite(folder=root / "benchmarks"),
        )
        [case] = explain(ProcessProfilingEngine(), plan, Silent()).cases
    if case.state != "profiled":
        raise RuntimeError(f"{edit.kind}: {case.reason}")
    return case


def score(edit: Edit, case: Explanation) -> dict[str, Any]:
    """`hit` is strict: the first cause is the changed function, or a C function that it calls."""
    first = next(iter(case.causes), None)
    caller = None if first is None or first.caller is None else case.functions[first.caller].name
    # From Python 3.12 a comprehension is part of its function.
    changed = {edit.function, edit.function.removesuffix(".<listcomp>")}
    slower = first is not None and first.change > 0
    return {
        "kind": edit.kind,
        "changed": edit.function or None,
        "ratio": case.ratio and round(case.ratio, 3),
        "rounds": case.rounds,
        "causes": [cause.name for cause in case.causes],
        "reasons": first.reasons if first else [],
        "caller": caller,
        "hit": bool(
            slower and first and (first.name in changed or (not first.file and caller in changed))
        ),
    }


def _run(edit: Edit) -> dict[str, Any]:
    row = score(edit, _explain(edit))
    print(f"{row['ratio']:.3f}  {edit.kind:<32}{', '.join(row['causes']) or '-'}", file=sys.stderr)
    return row


def main() -> None:
    planted, unchanged = list(map(_run, PLANTED)), list(map(_run, UNCHANGED))
    summary = {
        "planted": len(planted),
        "first": sum(row["hit"] for row in planted),
        "unchanged": len(unchanged),
        "unchanged_with_a_cause": sum(bool(row["causes"]) for row in unchanged),
    }
    machine = {key: value for key, value in describe_machine().items() if key != "machine"}
    document = {
        "summary": summary,
        "machine": machine | {"python": sys.version.split()[0]},
        "planted": planted,
        "unchanged": unchanged,
    }
    write_atomically(
        Path(sys.argv[1]) if sys.argv[1:] else OUT, json.dumps(document, indent=1) + "\n"
    )
    print(json.dumps(summary))


if __name__ == "__main__":
    main()
