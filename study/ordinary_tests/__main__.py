"""Run `pairbench gate --tests` on commits of a local clone, which is left at the last of them.

Without CLONE it only writes the page again. Gates that are in the records are not run again.
"""

import argparse
from pathlib import Path

import msgspec

from pairbench.files import write_atomically
from study.git import git
from study.ordinary_tests.gates import Gate, Kind, run_gate, time_pytest
from study.ordinary_tests.page import page
from study.trials import running


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m study.ordinary_tests", description=__doc__)
    add = parser.add_argument
    add("clone", type=Path, nargs="?")
    add("--tests", default="tests", help="default: %(default)s")
    add("--last", type=int, default=0, metavar="N", help="consecutive commits, up to --tip")
    add("--tip", default="origin/HEAD", help="default: %(default)s")
    add("--gain", action="append", default=[], metavar="COMMIT:FUNCTION", help="and its reverse")
    add("--records", type=Path, default=Path("reports/study/ordinary_tests.json"))
    arguments = parser.parse_args()
    file, clone = arguments.records, arguments.clone and arguments.clone.resolve()
    gates = msgspec.json.decode(file.read_bytes(), type=list[Gate]) if file.exists() else []
    wanted: list[tuple[Kind, str, str | None]] = []
    if arguments.last:
        line = ("--first-parent", "--reverse", "--abbrev-commit", f"-{arguments.last}")
        commits = git(clone, "rev-list", *line, arguments.tip).split()
        wanted += [("ordinary", commit, None) for commit in commits]
    for commit, _, function in (each.partition(":") for each in arguments.gain):
        wanted += [("gain", commit, function), ("reversed", commit, function)]
    for position, (kind, commit, name) in enumerate(wanted, 1):
        if not any((gate.kind, gate.commit) == (kind, commit) for gate in gates):
            gates.append(gate := run_gate(clone, arguments.tests, kind, commit, name))
            if position == arguments.last:
                gate.pytest = time_pytest(clone, arguments.tests)
            write_atomically(file, msgspec.json.encode(gates))
            print(
                kind, commit, f"{gate.seconds:.0f} s", *(c.verdict for c in gate.cases), flush=True
            )
    write_atomically(file.with_suffix(".md"), page(gates))


if __name__ == "__main__":
    running.exit_on_error(main)
