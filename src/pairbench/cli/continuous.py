"""`pairbench continuous`."""

import argparse
import dataclasses
import math
import traceback
from functools import partial
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from msgspec.structs import replace

from pairbench import __version__
from pairbench.cli import main
from pairbench.cli.measuring import measure, open_journal, write_outputs
from pairbench.cli.options import Flags, with_flags
from pairbench.cli.sides import Trailers
from pairbench.errors import PairbenchError, UserError
from pairbench.records.settings import Options
from pairbench.render.terminal.run import View, print_run
from pairbench.workflows.continuous import as_logged, ending, plan_continuous, store_results

#: Typer takes pairbench's own flags, spelled in full, and leaves the rest to asv's parser. So an
#: abbreviation means what it does in asv, whichever flags pairbench adds.
SETTINGS = {"context_settings": {"ignore_unknown_options": True, "help_option_names": ["--help"]}}
#: Stands in for a `--factor` of 1 or less: no measurement shows exact equality.
_LEAST_THRESHOLD = 0.01


@with_flags("config", "environment", "bench", "quick", also=("affected",))
def command(
    flags: Flags,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[BASE] BRANCH [ASV_OPTIONS]", hidden=True)
    ] = None,
    trailers: Trailers = True,
) -> None:
    """Judge BRANCH against BASE (by default its parent), in place of `asv continuous`.

    It takes all of asv's options, stores results as asv does, and ends with asv's closing lines and
    exit codes: 1 for a regression or a wrong config, 2 for a failure on either commit.

    \b
    Example:
      pairbench continuous --factor 1.05 --show-stderr -b Sort main HEAD

    \b
    asv's options:
      -f, --factor X          --threshold as a ratio. Here the default is 1.1, not 3%.
      -b, --bench REGEX       Only the cases that match.
      -E, --environment SPEC  The environments; --python X is -E :X.
      -m, --machine NAME      Store the results under this name.
      -a, --attribute K=V     Override timeout, number, repeat or warmup_time.
      -e, --show-stderr       Print the tracebacks of failures.
      -q, --quick             Run each case once; judge only failures.
      --config FILE, --cpu-affinity CPUS, --launch-method METHOD, --no-only-changed,
      --sort ORDER, --no-record-samples, --append-samples
      Without effect: --split, --no-stats, --[no-]interleave-rounds, --verbose
    """
    given = _parser().parse_args(words or [])
    flags = dataclasses.replace(
        flags, config=given.config, environment=given.env_spec, bench=given.bench, quick=given.quick
    )
    options = _options(flags, given)
    try:
        code = _compare(flags, options, given, trailers)
    except typer.Exit:
        raise
    except PairbenchError as error:
        # Once the arguments have parsed, asv exits with 1 for every error, a crash included.
        error.exit_code = 1
        raise
    except Exception:
        traceback.print_exc()
        code = 1
    raise typer.Exit(code)


def _compare(flags: Flags, options: Options, given: argparse.Namespace, trailers: bool) -> int:
    project = flags.load_project()
    earlier = open_journal(flags, project).earlier if given.append_samples else None
    if earlier and earlier.state == "finished":
        raise UserError(
            "the run to resume is finished, and its samples are stored; leave out --append-samples"
        )
    names = given.base, given.branch, given.machine
    plan = partial(plan_continuous, project, *names, flags.environments, options, trailers=trailers)
    run = measure(flags, project, plan)
    view = View(unchanged=not given.only_changed, in_order=given.sort != "ratio")
    print_run(as_logged(run, given.show_stderr), view=view)
    write_outputs(run, flags)
    store_results(run, project.results_dir, given.record_samples, given.append_samples)
    lines, code = ending(run, given.show_stderr)
    print("", *lines, sep="\n")
    return code


def _options(flags: Flags, given: argparse.Namespace) -> Options:
    # Lists rather than tuples, as they come back from a run file for --resume to compare.
    attributes = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in (given.attribute or {}).items()
    }
    options = flags.options(attributes=attributes, launch_method=given.launch_method)
    if given.factor is None:
        return options
    if options.threshold is not None:
        raise UserError("--factor and --threshold set the same thing; give one")
    if not math.isfinite(given.factor):
        raise UserError(f"--factor {given.factor} is no ratio; write one such as 1.1")
    threshold = round(given.factor - 1, 9)
    return replace(options, threshold=threshold if threshold > 0 else _LEAST_THRESHOLD)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}; see `pairbench continuous --help`")

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        raise typer.Exit(status)

    def print_help(self, file: object = None) -> None:
        """For -h and the abbreviations of --help. asv's text would describe asv."""
        main.run(["continuous", "--help"])


def _parser() -> argparse.ArgumentParser:
    """asv's own definitions, so that each argument parses exactly as it does there."""
    from asv.commands.continuous import Continuous

    parser: argparse.ArgumentParser = Continuous.setup_arguments(
        _Parser(prog="pairbench").add_subparsers()
    )
    parser.add_argument("-v", "--verbose", action="store_true")
    parser.add_argument("--config", type=Path)
    parser.add_argument("--version", action="version", version=f"pairbench {__version__}")
    parser.set_defaults(factor=None)
    return parser
