"""What an adapter does for its kind of suite. Clocks, pacing and profiling are not its affair."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple, Union

_EXACT = "each process made only the calls that the suite asks for, and the first one counts"


class Skipped(Exception):
    """The case does not apply on this side."""


class Failed(Exception):
    """A failure that the adapter has put in its own words: one line, and the details."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.detail = detail


class Elsewhere(NamedTuple):
    """How to look into a call that does its work in another process. Each makes one call."""

    #: In bytes.
    peak: Callable[[], int]
    #: The `functions` and `edges` of a Profile.
    profile: Callable[[], dict[str, Any]] | None = None


class Timed(NamedTuple):
    """A case that is set up, and whose calls are timed."""

    call: Callable[[], Any]
    #: Tears down and sets up again. The first call needs none.
    reset: Callable[[], Any] | None = None
    #: How many calls may follow one reset. With 0, a whole sample may.
    calls_per_reset: int = 0
    #: A sample is a whole multiple of this many calls, if the suite asks for a number.
    number: int = 0
    #: The most samples that one process gives, if the suite names a limit.
    most_samples: int = 0
    warmup_time: float | None = None
    #: The suite's own, in place of the wall clock.
    timer: Callable[[], float] | None = None
    #: For a case that times itself: makes so many calls, and returns their seconds.
    time_calls: Callable[[int], float] | None = None
    #: A call's time is divided by this.
    inner_loops: int = 1
    #: Whether the garbage collector runs during calls.
    collects: bool = False
    #: The objects that hold what the setup made, to see whether a call changes them.
    state: Callable[[], list[Any]] = list
    notes: tuple[str, ...] = ()
    #: Where the suite's own tool times so many calls from the very first on, `exact` makes just
    #: those, and returns their mean.
    counted: int = 0
    exact: Callable[[], float] | None = None
    #: Nothing says that a second call works, or does what the first did.
    untried: bool = False
    elsewhere: Elsewhere | None = None

    def exactly(self) -> Timed:
        """The case whose only sample is the calls that its own tool would make."""
        if (exact := self.exact) is None:
            return self
        once = self._replace(call=exact, time_calls=lambda _: exact(), notes=(*self.notes, _EXACT))
        return once._replace(reset=None, calls_per_reset=0, number=1, most_samples=1, warmup_time=0)


class Valued(NamedTuple):
    """A case that is set up, and gives one value in each process."""

    call: Callable[[], Any]
    #: Take the process's peak memory during the call, where Linux tells it, for what it returns.
    peak: bool = False
    notes: tuple[str, ...] = ()


OpenCase = Union[Timed, Valued]


class Adapter:
    """One source of a suite, on one side. Modules and addresses mean something only to it."""

    #: Top-level modules whose frames are left out at the start of a traceback.
    machinery: tuple[str, ...] = ()
    #: The import names of the project, which must come from this side's build.
    packages: tuple[str, ...] = ()
    #: Set before `run`: no process may make more calls than the suite itself would.
    exact = False
    #: Whether `load` still works in a process that has discovered the module.
    loads_after_discovery = True

    @classmethod
    def preload(cls, whole: bool) -> None:
        """Import what all cases need; `whole` for discovery and for peak memory."""

    def __init__(self, folder: str, path: str, arguments: list[str]) -> None:
        """`folder` is this side's copy of the suite's, and the rest is from the Source."""
        self.folder, self.path, self.arguments = folder, path, arguments

    def roots(self) -> list[str]:
        """The modules at which discovery starts. A module is what is loaded, or fails, as one."""
        raise NotImplementedError

    def discover(self, module: str) -> dict[str, Any]:
        """The fields of a Discovery, and under "modules" any further ones to look at."""
        raise NotImplementedError

    def file_of(self, module: str) -> str | None:
        """The module's source file, if it is known without loading anything."""
        return None

    def load(self, module: str, addresses: list[Any]) -> None:
        """Do all that these cases of the module can share. Each then runs in a fork."""
        raise NotImplementedError

    def prepare(self, address: Any, folder: str) -> None:
        """Make in `folder` what the case's group shares. Its cases then work in that folder."""
        raise NotImplementedError

    def run(
        self, address: Any, attributes: dict[str, Any], hold: Callable[[OpenCase], None]
    ) -> None:
        """Set the case up, call `hold` once, and tear down. `hold` returns after the last sample.

        It runs in the case's working directory, and raises Skipped for a skip.
        """
        raise NotImplementedError

    def skip_reason(self, error: BaseException) -> str | None:
        """For an exception by which this kind of suite skips a case."""
        return None


def summarize(error: BaseException) -> str:
    """An exception in one line."""
    # A line that ends in a colon only announces the cause.
    lines = re.sub(r":\s+", ": ", str(error).strip()).splitlines()
    return f"{type(error).__name__}: {lines[0][:300]}" if lines else type(error).__name__
