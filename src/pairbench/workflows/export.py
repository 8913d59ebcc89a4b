"""A run in other tools' formats."""

import hashlib
from enum import StrEnum
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from pairbench.errors import UserError
from pairbench.files import write_atomically
from pairbench.records.run import Case, Run, Side
from pairbench.render.exports.junit import render_junit
from pairbench.render.exports.markdown import render_markdown
from pairbench.render.wording import summary
from pairbench.render.wording.text import visible
from pairbench.store.pyperf_files import (
    PyperfBenchmark,
    PyperfFile,
    PyperfRun,
    obstacle,
    write_pyperf,
)

_Which = Literal["base", "head"]
_SIDES: tuple[_Which, ...] = ("base", "head")


# Not a Literal, which Typer takes only from 0.19 on.
class Format(StrEnum):
    pyperf = "pyperf"
    asv = "asv"
    csv = "csv"
    markdown = "markdown"
    junit = "junit"


def export(run: Run, to: Format, out: Path) -> list[str]:
    """Write `out`: a folder for pyperf and asv, else a file. Returns what to tell the user."""
    to_folder = to in ("pyperf", "asv")
    if out.exists() and out.is_dir() != to_folder:
        wanted, found = ("folder", "file") if to_folder else ("file", "folder")
        raise UserError(f"--to {to} writes a {wanted}, and {out} is a {found}; choose another -o")
    if to == "pyperf":
        return _to_pyperf(run, out)
    if to == "asv":
        return _to_asv(run, out)
    if to == "csv":
        from pairbench.render.exports.table import render_csv

        write_atomically(out, render_csv(run))
    else:
        write_atomically(out, render_markdown(run) if to == "markdown" else render_junit(run))
    return []


def files_written(to: Format, out: Path) -> list[Path]:
    """Those that `export` replaces outright. asv's results are added to."""
    return [out / f"{side}.json" for side in _SIDES] if to == "pyperf" else [out]


def _to_pyperf(run: Run, folder: Path) -> list[str]:
    with_env = len(summary.environments(run)) > 1
    kept: dict[_Which, dict[str, PyperfBenchmark]] = {"base": {}, "head": {}}
    messages = []
    for case in run.cases:
        name = visible(summary.case_name(case, with_env))
        measured = {side: found for side in _SIDES if (found := _benchmark(case, side)).processes}
        problem = next(filter(None, map(obstacle, measured.values())), None)
        if not measured or case.verdict == "failed":
            problem = f"its verdict is {case.verdict}, for which pyperf has no place"
        if problem:
            messages.append(f"Left out {name}: {problem}.")
            continue
        for side, benchmark in measured.items():
            kept[side][name] = benchmark
    for side in _SIDES:
        if not kept[side]:
            cause = f"pyperf can hold no case of this run's {side} side; try --to csv"
            raise UserError("\n".join([cause, *messages]))
    for side, path in zip(_SIDES, files_written(Format.pyperf, folder), strict=True):
        commit = getattr(run, side).commit
        metadata = {**run.metadata, **({"commit_id": commit} if commit else {})}
        write_pyperf(PyperfFile(kept[side], metadata), path)
    return messages


def _benchmark(case: Case, side: _Which) -> PyperfBenchmark:
    # Whole pairs only, since pyperf takes unequal counts of values for a significant change.
    whole = [round_ for round_ in case.rounds if round_.base and round_.head]
    processes = [
        PyperfRun(getattr(round_, side), round_.number[side == "head"])
        for round_ in whole or case.rounds
        if getattr(round_, side)
    ]
    return PyperfBenchmark(case.unit, processes)


def _to_asv(run: Run, folder: Path) -> list[str]:
    from pairbench.store.asv.writing import Archive, write_side

    if not run.benchmarks:
        raise UserError("this run describes no asv benchmark, so asv has no place for it")
    head = run.head if run.head.commit else _stand_in(run, "head")
    base = run.base if run.base.commit not in (None, head.commit) else _stand_in(run, "base")
    archive = Archive(folder, run.machine, run.benchmarks)
    write_side(archive, run, "base", base)
    write_side(archive, run, "head", head)
    messages = [
        f'The side "{side.label}" is no commit of its own, so it is stored under the stand-in '
        f"{stored.commit:.8}, which asv compare reads and asv publish passes over."
        for side, stored in ((run.base, base), (run.head, head))
        if stored is not side
    ]
    return [*messages, f"With this as results_dir: asv compare {base.commit:.8} {head.commit:.8}"]


def _stand_in(run: Run, which: _Which) -> Side:
    """Uncommitted code must not be filed under a commit, and asv files nothing without a hash."""
    side: Side = getattr(run, which)
    digest = hashlib.sha256(f"{which} {side.label} {side.tree}".encode()).hexdigest()
    return replace(side, commit=digest[:40])
