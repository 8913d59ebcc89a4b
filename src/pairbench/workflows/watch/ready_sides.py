"""Keeping base built, and bringing head up to date with the least work that is safe."""

import re
import subprocess
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from pairbench.errors import BuildError
from pairbench.project.builds.scripts import outside_inputs
from pairbench.project.builds.suite_requirements import suite_requirements
from pairbench.project.config.project import Project
from pairbench.project.git.command import git, reading_also
from pairbench.project.git.revisions import Repository
from pairbench.project.git.working_tree import snapshot_stores
from pairbench.records.progress import Progress
from pairbench.records.run import Side
from pairbench.records.settings import Options
from pairbench.workflows.comparison.fingerprints import hash_suite
from pairbench.workflows.comparison.plan import BuiltSides, Plan
from pairbench.workflows.gate import SAME_FILES, Sides, gate_command, plan_builds
from pairbench.workflows.watch.edited_build import EditedBuild, edited_build
from pairbench.workflows.watch.plain_files import PlainFiles
from pairbench.workflows.watch.saves import is_scratch

_REGULAR = "100"
_CHECK_SYNTAX = """\
import sys
for name in sys.argv[1:]:
    try:
        with open(name, "rb") as file:
            compile(file.read(), name, "exec")
    except (SyntaxError, ValueError) as error:
        import traceback
        where = name + (":%d" % error.lineno if getattr(error, "lineno", None) else "")
        *lines, last = traceback.format_exception_only(type(error), error)
        print(where + ": " + last + "".join(lines[1:]), end="")
        break
"""

#: The mode and the hash of each file, by its name.
_Listing = dict[str, str]


class _Built(NamedTuple):
    project: Project
    recipe: object
    plan: Plan
    listing: _Listing
    suite_hash: str
    needs: list[str]
    #: One for each environment, or none where head's build cannot be copied.
    heads: list[EditedBuild]


class ReadySides(ExitStack):
    """Holds the last builds that succeeded."""

    def __init__(
        self, sides: Sides, environments: Sequence[str], options: Options, progress: Progress
    ) -> None:
        super().__init__()
        self._sides, self._environments = sides, environments
        self._options, self._progress = options, progress
        self._built: _Built | None = None

    def syntax_error(self, top: Path, names: Collection[str]) -> str:
        """The first in these files, by the measured Python, which may know other syntax."""
        code = sorted(name for name in names if name.endswith(".py") and (top / name).is_file())
        if not code or self._built is None:
            return ""
        command = [self._built.plan.builds[0].head.executable, "-ISXutf8", "-c", _CHECK_SYNTAX]
        done = subprocess.run([*command, *code], cwd=top, capture_output=True)
        return done.stdout.decode(errors="replace")

    def without_building(self, project: Project, head: Side) -> Plan | set[str]:
        """A plan, or else the files for which a build is needed, so far as any are to blame."""
        if (built := self._built) is None or _recipe(project) != built.recipe:
            return set()
        old, new = built.listing, _listing(project, head)
        names = {name for name, _ in old.items() ^ new.items() if not is_scratch(name)}
        plan = replace(built.plan, head=head, suite=project.suite)
        plan = replace(plan, command=gate_command(self._sides._replace(head=head)))
        if unplain := {name for name in names if not _is_plain(built, name, new)}:
            return unplain
        # By its hash, since the suite may lie where git does not see it.
        is_same_suite = hash_suite(project.suite) == built.suite_hash
        if not is_same_suite and suite_requirements(project) != built.needs:
            return set()
        if not names:
            return plan
        for each in built.heads:
            each.update(Repository(project).path, names)
        pairs = zip(plan.builds, built.heads, strict=True)
        return replace(plan, builds=[BuiltSides(pair.base, each.build) for pair, each in pairs])

    def build(self, project: Project, head: Side) -> Plan:
        """Raises BuildError where base does not build, which no save can mend."""
        sides, listing = self._sides._replace(head=head), _listing(project, head)
        recipe, suite_hash = _recipe(project), hash_suite(project.suite)
        with ExitStack() as held:
            plan = held.enter_context(
                plan_builds(project, sides, self._environments, self._options, self._progress)
            )
            if plan.errors and self._built is None and plan.errors[0].startswith("base: "):
                raise BuildError("\n".join(plan.errors))
            # To begin with no edit is usual here, and a trace would hold up every verdict.
            notes = [note for note in plan.notes if note != SAME_FILES]
            plan = replace(plan, notes=notes, explains=False)
            if not plan.errors:
                plains = [PlainFiles(pair.head, project.suite, listing) for pair in plan.builds]
                copied = plains if all(each.can_be_copied for each in plains) else []
                heads = [held.enter_context(edited_build(each, listing)) for each in copied]
                needs = suite_requirements(project)
                self.close()
                self.enter_context(held.pop_all())
                self._built = _Built(project, recipe, plan, listing, suite_hash, needs, heads)
        return plan


def _recipe(project: Project) -> object:
    """The config and its scripts may lie outside the repository."""
    scripts = outside_inputs(project, Repository(project).path)
    return project.name, project.state_dir, project.recipe, project.settings, scripts


def _is_plain(built: _Built, name: str, new: _Listing) -> bool:
    entries = [listing[name] for listing in (built.listing, new) if name in listing]
    if not built.heads or not all(entry.startswith(_REGULAR) for entry in entries):
        return False
    commands = " ".join(built.project.recipe.commands)
    if re.search(rf"\b{re.escape(Path(name).stem)}\b", commands):
        return False  # An asv config often keeps its scripts among the benchmarks.
    return all(each.plain.allows(name, is_edit=len(entries) == 2) for each in built.heads)


def _listing(project: Project, side: Side) -> _Listing:
    variables = reading_also(snapshot_stores(project, side))
    text = git(Repository(project).path, "ls-tree", "-rz", str(side.tree), variables=variables)
    return {name: entry for entry, _, name in (e.partition("\t") for e in text.split("\0") if e)}
