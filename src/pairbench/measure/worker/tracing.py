"""Noting what a process runs and reads, to tell which changes can reach its case.

A process that has served these requests never gives a sample that counts.
"""

from __future__ import annotations

import os
import resource
import sys
import threading
import time
from types import FrameType
from typing import TYPE_CHECKING, Any

from . import randomness
from .timing import TimeSampler

if TYPE_CHECKING:
    from .serve import Worker

Place = tuple[str, int]
# As in records/impact.py, which this process cannot import.
_READ = -1
# inspect.CO_OPTIMIZED: a function's code, not a module's or a class's.
_FUNCTION = 1
# Traced calls go on for about as long as one process of a round makes calls.
_TRACED_SECONDS = 0.05
# After a first call this long, a second one would cost more than a round does.
_LONG_CALL = 2.0
_TIMED_SECONDS = 0.01
_STARTS = ("os.fork", "os.forkpty", "os.system", "os.exec", "os.spawn", "os.posix_spawn")
# Programs that libraries ask about the machine while they are imported.
_INQUIRIES = {"uname", "git", "ldconfig", "gcc", "ld", "objdump", "lscpu", "sysctl", "nvidia-smi"}
# These start a process with no audit event.
_SPAWNERS = ("multiprocessing.popen_", "joblib.externals.loky.backend.popen_")
# Modules that read code to load it or to show it.
_LOADERS = ("importlib", "_frozen_importlib", "zipimport", "tokenize", "linecache", "_pytest")
# Modules that look at a function's code only for its signature or its name.
_INSPECTORS = ("inspect", "functools", "typing", "dataclasses", "_pytest", "pluggy", "asv_runner")
_CHILD = "it starts another process"


class _Watched(dict[str, bool]):
    """Whether a path is the project's or the suite's. Most of what runs is neither."""

    def __init__(self, own: list[str], build: str, suite: list[str]) -> None:
        self._own, self._build, self._suite = tuple(own), build, tuple(suite)

    def __missing__(self, path: str) -> bool:
        real = os.path.realpath(path) if os.path.isabs(path) else ""
        self[path] = real.startswith(self._own if real.startswith(self._build) else self._suite)
        return self[path]


class _Recorder:
    def __init__(self, watched: _Watched) -> None:
        self.watched = watched
        self.active = False
        self.refuses_children = False
        self.direct: set[Place] = set()
        self.imports: dict[Place, set[Place]] = {}
        self.loaded: set[str] = set()
        self.variables: set[str] = set()
        self.doubt: str | None = None
        #: The modules and classes whose bodies are running, innermost last.
        self.bodies: list[FrameType] = []
        #: While an import is part of what is measured.
        self.measures_imports = False
        self.reported: set[str] = set()
        self.thread = threading.get_ident()

    def on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        code = frame.f_code
        file = code.co_filename
        if not self.watched[file]:
            return None
        if code.co_flags & _FUNCTION:
            (self.current() if self.bodies else self.direct).add((file, code.co_firstlineno))
        elif code.co_name == "<module>" or (self.bodies and frame.f_back is self.bodies[-1]):
            self.loaded.add(file)
            if not self.measures_imports and threading.get_ident() == self.thread:
                self.bodies.append(frame)
                frame.f_trace_lines = False
                return self.on_body
            self.direct.add((file, _READ))
        return None

    def on_body(self, frame: FrameType, event: str, argument: object) -> Any:
        if event == "return" and frame in self.bodies:
            self.bodies.remove(frame)
        return self.on_body

    def current(self) -> set[Place]:
        """Where to note what happens now."""
        if not self.bodies or threading.get_ident() != self.thread:
            return self.direct
        return self.imports.setdefault(_line_of(self.bodies[-1]), set())

    def note(self, path: str, line: int) -> None:
        if self.watched[path]:
            self.current().add((path, line))

    def on_audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "object.__getattr__":
            # A compiler such as Numba reads a function's code, and Python never runs it.
            if arguments[1] == "__code__" and self.active and not _asks_for_signature():
                self.active = False
                code = arguments[0].__code__
                self.active = True
                self.note(code.co_filename, code.co_firstlineno)
        elif event in _EVENTS and self.active:
            self.on_event(event, arguments, sys._getframe(1).f_globals.get("__name__") or "")

    def on_event(self, event: str, arguments: tuple[Any, ...], caller: str) -> None:
        if caller.startswith(__package__):
            return
        if event in _STARTS or event == "subprocess.Popen":
            program = os.path.basename(str(arguments[0])) if arguments else ""
            if program not in _INQUIRIES and not (caller == "subprocess" and event in _STARTS):
                self.doubt = _CHILD
                if self.refuses_children:
                    raise SystemExit(_CHILD)
        elif event == "_thread.start_new_thread":
            if caller != "threading":
                self.doubt = "it starts a thread that cannot be traced"
        elif event == "sys.settrace":
            if caller != "threading":
                self.doubt = "it sets a tracer of its own"
        elif isinstance(arguments[0], (str, bytes, os.PathLike)):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            if event in ("os.listdir", "os.scandir"):
                if not caller.startswith(("importlib._bootstrap", "_frozen_importlib", "_pytest")):
                    self.note(f"{path}/", _READ)
            elif not (".py" in path[-4:] and caller.startswith(_LOADERS)):
                self.note(path, _READ)

    def take(self) -> dict[str, Any]:
        new = {name: each for name, each in sys.modules.copy().items() if name not in self.reported}
        self.reported.update(new)
        if any(name.startswith(_SPAWNERS) for name in new):
            self.doubt = _CHILD
        # Not getattr, which makes a lazy module load.
        spaces = (_namespace(module) for module in new.values())
        files = {file for space in spaces if isinstance(file := space.get("__file__"), str)}
        taken = {
            "direct": list(self.direct),
            "imports": [(place, list(ran)) for place, ran in list(self.imports.items())],
            "modules": [file for file in files | self.loaded if self.watched[file]],
            "packages": list({name.partition(".")[0] for name in new}),
            "variables": list(self.variables),
            "doubt": self.doubt,
        }
        self.direct, self.imports, self.variables, self.loaded = set(), {}, set(), set()
        self.doubt = None
        return taken


_EVENTS = {
    *_STARTS,
    *("subprocess.Popen", "_thread.start_new_thread", "sys.settrace"),
    *("open", "os.listdir", "os.scandir", "sqlite3.connect"),
}
_recorder: _Recorder


class _Variables(type(os.environ)):  # type: ignore[misc]
    """`os.environ`, noting which variables are asked for by name."""

    def __getitem__(self, name: str) -> Any:
        if isinstance(name, str) and sys._getframe(1).f_code.co_name not in ("__iter__", "copy"):
            _recorder.variables.add(name)
        return super().__getitem__(name)


def begin(worker: Worker, traced: bool, own: list[str], build: str, suite: list[str]) -> None:
    """An untraced process gets the hooks too, so that its calls take as long as a traced one's."""
    global _recorder
    _recorder = _Recorder(_Watched(own, build, suite))
    os.environ.__class__ = _Variables
    sys.addaudithook(_recorder.on_audit)
    _switch(traced)


def take(worker: Worker) -> dict[str, Any]:
    """What was noted since the last time."""
    _check_unbroken()
    return _recorder.take()


def call(worker: Worker, seed: int, timed: bool) -> float:
    """Call the open case, and end the tracing. Gives its value; if `timed`, from untraced calls."""
    # A script holds its case open from its top level, whose line then is part of the case.
    _recorder.direct.update(map(_line_of, _recorder.bodies))
    _recorder.bodies = []
    repeats, children = isinstance(worker.sampler, TimeSampler), _children_time()
    _recorder.measures_imports = not repeats
    began = time.perf_counter()
    value = _sample(worker, 1, seed)
    _recorder.measures_imports = True
    if repeats and _recorder.active and time.perf_counter() - began < _LONG_CALL:
        began, number = time.perf_counter(), 1
        while number == 1 or time.perf_counter() - began < _TRACED_SECONDS / 2:
            _sample(worker, number, seed + number)
            number *= 2
    if _children_time() != children:
        _recorder.doubt = _CHILD  # Compiled code started it, and waited for it.
    _check_unbroken()
    _switch(False)
    if repeats and timed:
        began = time.perf_counter()
        value = _sample(worker, 1, seed)
        while time.perf_counter() - began < _TIMED_SECONDS:
            value = min(value, _sample(worker, 1, seed))
    return value


def prepare(worker: Worker, address: Any, seed: int) -> None:
    """A server that a group starts could outlive this process, and keep its port from the rounds.

    So none is started: that there would be one already decides that the cases are measured.
    """
    _recorder.refuses_children = True
    worker.prepare(address, seed)


def _check_unbroken() -> None:
    """Python drops a tracer that raises, as it does at the limit of recursion."""
    if _recorder.active and sys.gettrace() is None:
        _recorder.doubt = "its tracing was cut off"


def _sample(worker: Worker, number: int, seed: int) -> float:
    randomness.seed(seed)
    return float(worker.sampler.sample(number).value)


def _switch(on: bool) -> None:
    _recorder.active = False
    threading.settrace(_recorder.on_call if on else None)
    sys.settrace(_recorder.on_call if on else None)
    _recorder.active = on


def _asks_for_signature() -> bool:
    frame = sys._getframe(2)
    caller = frame.f_globals.get("__name__") or ""
    return caller.startswith((*_INSPECTORS, __package__)) and frame.f_code.co_name != "getfile"


def _line_of(frame: FrameType) -> Place:
    return frame.f_code.co_filename, frame.f_lineno or 0


def _namespace(module: object) -> dict[str, Any]:
    try:
        return object.__getattribute__(module, "__dict__")  # type: ignore[no-any-return]
    except AttributeError:
        return {}


def _children_time() -> tuple[float, float]:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime, usage.ru_stime
