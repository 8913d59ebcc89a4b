"""What there is to measure: builds, and a suite, and the cases that each build finds in it."""

from pathlib import Path
from typing import Any

from msgspec import Struct

#: Ends the id of the case in bytes that `--memory` adds to a timed one.
MEMORY = " [memory]"


class Environment(Struct, frozen=True, kw_only=True):
    """One cell of asv's matrix, as asv's result files describe it."""

    name: str
    python: str
    requirements: dict[str, str] = {}
    env_vars: dict[str, str] = {}


class Build(Struct, frozen=True, kw_only=True):
    """An interpreter that has one side's code installed."""

    environment: Environment
    executable: str
    #: The whole process environment that asv's workers would get.
    variables: dict[str, str]
    #: Import names that must resolve inside `install_root`, so that each side runs its own code.
    packages: tuple[str, ...] = ()
    install_root: str | None = None
    #: The kept checkout of its commit, and the names of what building has left in that.
    checkout: str | None = None
    products: tuple[str, ...] = ()


class Source(Struct, frozen=True):
    """A part of a suite that one adapter reads."""

    #: "asv", "pytest", "pyperf" or "callables" for benchmarks; or "tests", "imports" or "commands".
    adapter: str
    #: A file or a folder, relative to the suite's folder.
    path: str = ""
    arguments: tuple[str, ...] = ()
    #: Where `path` holds the project's own code too: which files in it belong to the suite.
    files: tuple[str, ...] | None = None

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path,) if self.files is None else self.files

    @property
    def has_benchmarks(self) -> bool:
        return self.adapter not in ("tests", "imports", "commands")

    @property
    def uses_pytest(self) -> bool:
        return self.adapter in ("pytest", "tests")


class Suite(Struct, frozen=True, kw_only=True):
    """Where the benchmarks are. `suite_files.py` says which files belong to them."""

    folder: Path
    sources: tuple[Source, ...] = (Source("asv"),)
    #: Folders that may lie inside `folder` and are no part of the suite.
    not_suite: tuple[Path, ...] = ()
    #: The top of the checkout that holds it, if that is known.
    top: Path | None = None
    #: The user's checkout, where this is a commit's copy of the suite.
    home: Path | None = None
    #: What git ignores in the user's checkout. These and `inputs` are relative to the top.
    ignored: tuple[str, ...] = ()
    #: Files and folders elsewhere in the checkout that were found to belong to it.
    inputs: tuple[str, ...] = ()
    #: The project's top-level packages, which are no suite whatever they are called.
    packages: tuple[str, ...] = ()
    #: Whether its checkout is one of the project, so that a side's can take its place.
    over_commits: bool = True

    @property
    def runs_in_checkout(self) -> bool:
        """Whether a part of it works in the project's folder, and can import from there."""
        return any(source.adapter not in ("asv", "callables") for source in self.sources)

    @property
    def files(self) -> list[Path]:
        """The files and folders that its sources name."""
        return [self.folder / path for source in self.sources for path in source.paths]


class Group(Struct, frozen=True, kw_only=True):
    """Cases that share one preparation on each side."""

    name: str
    #: What the suite calls the preparation.
    step: str
    timeout: float | None = None


class FoundCase(Struct, frozen=True, kw_only=True):
    """A case, as discovery finds it on one side."""

    id: str
    #: Shared by the cases that differ only in their parameters.
    name: str
    #: Labels, with sets in order and no addresses, by parameter name.
    params: dict[str, str] = {}
    #: Changes with the benchmark's own code.
    version: str | None = None
    #: time, memory, peakmemory, track, or a plugin's.
    type: str = "time"
    unit: str = "seconds"
    #: The position of its source in the suite. The adapter leaves it out.
    source: int = 0
    #: What the adapter loads to run it.
    module: str
    #: The names under which `Discovery.broken` would list what holds it.
    within: tuple[str, ...] = ()
    group: Group | None = None
    timeout: float | None = None
    #: Why `explain` cannot profile it.
    unprofilable: str | None = None
    #: Its value is the peak that a call of the timed case at this address allocates.
    is_peak: bool = False
    #: Only the adapter reads this.
    address: Any = None


class Trouble(Struct, frozen=True, kw_only=True):
    """Why one side gave no value."""

    #: One line.
    reason: str
    #: The traceback and the end of the output.
    detail: str = ""
    skipped: bool = False


class Discovery(Struct, frozen=True, kw_only=True):
    """What one build can see of a suite."""

    cases: tuple[FoundCase, ...] = ()
    #: For the run file, by the cases' name: `code`, `version`, `pretty_name` and so on.
    benchmarks: dict[str, dict[str, Any]] = {}
    #: Modules and benchmarks that could not be loaded.
    broken: dict[str, Trouble] = {}
    #: Files of ordinary tests that could not be loaded, each with the reason. They fail no run.
    left_out: dict[str, str] = {}
    #: Modules that were left alone, because no selected case is likely to be in them.
    unread: tuple[str, ...] = ()
