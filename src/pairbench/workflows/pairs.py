"""`pairs`: the values of one parameter against its first, in the working tree."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from pairbench.errors import BuildError
from pairbench.project.builds.builder import Builder
from pairbench.project.config.project import Project
from pairbench.project.git.revisions import Repository
from pairbench.records.progress import Progress
from pairbench.records.run import Side
from pairbench.records.settings import DEFAULT_AXIS, Options
from pairbench.workflows.comparison.fingerprints import hash_installed
from pairbench.workflows.comparison.overlay import with_overlay
from pairbench.workflows.comparison.plan import BuiltSides, Plan, plan_for
from pairbench.workflows.comparison.readers import find_readers


@contextlib.contextmanager
def plan_pairs(
    project: Project,
    environments: Sequence[str],
    options: Options,
    progress: Progress,
    outputs: Sequence[Path] = (),
) -> Iterator[Plan]:
    """The builds stay in the cache while the plan is open."""
    builder = Builder(project, environments, progress)
    needs_code = any(map(builder.installs, builder.environments))
    code = Repository(project).working_tree(outputs) if needs_code else Side(label="installed")
    builds, errors = [], []
    with contextlib.ExitStack() as held:
        for environment in builder.environments:
            try:
                build = held.enter_context(builder.build(code, environment))
                builds.append(BuiltSides(build, build))
            except BuildError as error:
                errors.append(str(error))
        if not needs_code and builds:
            code = replace(code, fingerprint=" ".join(str(hash_installed(b.head)) for b in builds))
        plan = plan_for(
            project,
            kind="pairs",
            base=replace(code, label=f"first {options.axis}"),
            head=replace(code, label=f"other {options.axis} values"),
            builds=builds,
            options=options,
            command=("pairs",)
            if options.axis == DEFAULT_AXIS
            else ("pairs", f"--axis={options.axis}"),
            errors=errors,
            notes=builder.notes,
        )
        yield with_overlay(plan, project, partial(find_readers, progress))
