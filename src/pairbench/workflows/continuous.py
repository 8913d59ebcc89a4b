"""`continuous`: the gate, keeping the promises that scripts rely on in `asv continuous`."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from pairbench.errors import ExitCode
from pairbench.project.config.project import Project
from pairbench.project.machine import describe_machine
from pairbench.records.progress import Progress
from pairbench.records.run import Case, Run
from pairbench.records.settings import BenchmarkSettings, Options
from pairbench.workflows.comparison.exit_codes import exit_code
from pairbench.workflows.comparison.plan import Plan
from pairbench.workflows.gate import choose_sides, plan_gate

#: asv's default `--factor` of 1.1.
ASV_THRESHOLD = 0.1

#: asv's exit code where a build or a benchmark failed.
_ASV_FAILED = 2
_CHANGED = "SOME BENCHMARKS HAVE CHANGED SIGNIFICANTLY."
#: A traceback whose first frame is an import. asv always prints that of a suite that head breaks.
_IMPORT_FAILURE = re.compile(r"Traceback .*\n  File .*, in (import_module|<module>)\n")


class Ending(NamedTuple):
    """The last lines of the output, and the exit code."""

    lines: tuple[str, ...]
    code: int


@contextmanager
def plan_continuous(
    project: Project,
    base: str | None,
    branch: str,
    machine: str | None,
    environments: Sequence[str],
    options: Options,
    progress: Progress,
    trailers: bool = True,
) -> Iterator[Plan]:
    """A gate with asv's defaults: the first parent as base, 10%, and lower always better."""
    sides = choose_sides(project, base or f"{branch}^", branch, trailers=trailers)
    if options.threshold is None and project.settings.threshold is None:
        options = replace(options, threshold=ASV_THRESHOLD)
    # First, so that the config's own patterns override it.
    patterns = {"(?:)": BenchmarkSettings(direction="lower"), **project.settings.benchmarks}
    commits = (f"{side.commit:.12}" for side in (sides.base, sides.head))
    with plan_gate(project, sides, environments, options, progress, "continuous") as plan:
        yield replace(
            plan,
            settings=replace(plan.settings, benchmarks=patterns),
            machine=describe_machine(machine),
            command=("continuous", *commits, *_asv_flags(machine, options)),
            notes=[*plan.notes, *_ignored(options)],
        )


def _ignored(options: Options) -> Iterator[str]:
    if "cpu_affinity" in options.attributes and not hasattr(os, "sched_setaffinity"):
        yield "--cpu-affinity is ignored, as this system cannot tie a process to a CPU."


def _asv_flags(machine: str | None, options: Options) -> Iterator[str]:
    """Those that decide what is measured, to measure a case again."""
    if machine:
        yield from ("-m", machine)
    if options.launch_method not in (None, "auto"):
        yield f"--launch-method={options.launch_method}"
    for name, value in options.attributes.items():
        text = ",".join(map(str, value)) if isinstance(value, list) else value
        yield from ("-a", f"{name}={text}")


def store_results(run: Run, folder: Path, record_samples: bool, append_samples: bool) -> None:
    """Only of a finished run, whose samples --resume cannot come to append a second time."""
    from pairbench.store.asv.writing import Archive, write_side

    if run.state == "finished":
        # asv has no benchmark for what --memory adds.
        run = replace(run, cases=[case for case in run.cases if not case.is_peak])
        archive = Archive(folder, run.machine, run.benchmarks, record_samples, append_samples)
        write_side(archive, run, "base", run.base)
        write_side(archive, run, "head", run.head)


def as_logged(run: Run, show_stderr: bool) -> Run:
    """Less the text that asv shows only with --show-stderr, since scripts grep for words in it."""
    return run if show_stderr else replace(run, cases=[_quietened(case) for case in run.cases])


def _quietened(case: Case) -> Case:
    if _IMPORT_FAILURE.match(case.failures.get("head", "")):
        return case
    only_skipped = case.skipped and not case.failures
    reason = f"skipped on {' and '.join(case.skipped)}" if only_skipped else case.reason
    return replace(case, failures={}, reason=reason)


def ending(run: Run, show_stderr: bool) -> Ending:
    """As in asv, a failure on either commit gives exit code 2 and no verdict on the whole."""
    code = exit_code(run)
    if run.state == "interrupted":
        return Ending((), code)
    if run.errors:
        return Ending(("A build failed.",), _ASV_FAILED)
    if failed := [case for case in run.cases if case.failures or case.verdict == "failed"]:
        sides = sorted({side for case in failed for side in case.failures or ["head"]})
        shown = show_stderr or all(_quietened(case).failures for case in failed)
        advice = "" if shown else "; --show-stderr prints their output"
        return Ending((f"Benchmarks failed on {' and '.join(sides)}{advice}.",), _ASV_FAILED)
    if any(case.verdict == "unmeasured" for case in run.cases):
        return Ending(("Some benchmarks were not measured; raise --budget.",), _ASV_FAILED)
    if code == ExitCode.WORSE:
        return Ending((_CHANGED, "PERFORMANCE DECREASED."), code)
    if any(case.verdict == "better" for case in run.cases):
        return Ending((_CHANGED, "PERFORMANCE INCREASED."), code)
    return Ending(("BENCHMARKS NOT SIGNIFICANTLY CHANGED.",), code)
