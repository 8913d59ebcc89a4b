"""`pairbench gate`."""

from functools import partial

from pairbench.cli.measuring import finish, measure
from pairbench.cli.options import Flags, Scheduler, with_flags
from pairbench.cli.sides import Base, BasePython, Head, HeadPython, SideFlags, Trailers


@with_flags(also=("affected", "ignore_broken"))
def command(
    flags: Flags,
    base: Base = None,
    head: Head = None,
    base_python: BasePython = None,
    head_python: HeadPython = None,
    trailers: Trailers = True,
    scheduler: Scheduler = None,
) -> None:
    """Judge a change: build both sides, measure them in turns, and exit with 1 if a case is worse.

    \b
    Examples:
      pairbench gate
      pairbench gate --tests tests --import my_package --memory
      pairbench gate --base v1.2 --head main -b Sort --markdown summary.md
      pairbench gate --base-python py312/bin/python --head-python py313/bin/python
    """
    options = flags.options()
    sides = SideFlags(base, head, base_python, head_python, trailers)
    sides.check(flags)
    project = flags.load_project(needs_benchmarks=False)
    if scheduler is None:
        run = measure(flags, project, partial(sides.plan, project, flags, options))
    else:
        from pairbench.cli.cluster import gate_on_cluster

        run = gate_on_cluster(scheduler, flags, project, sides, options)
    finish(run, flags)
