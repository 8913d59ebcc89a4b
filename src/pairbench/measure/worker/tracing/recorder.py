"""The hooks that note which code runs, and which files it reads."""

from __future__ import annotations

import cProfile
import os
import sys
import threading
from types import CodeType, FrameType
from typing import Any

Place = tuple[str, int]
# As in records/impact.py, which this process cannot import.
_READ = -1
# inspect.CO_OPTIMIZED: a function's code, not a module's or a class's.
_FUNCTION = 1
_STARTS = ("os.fork", "os.forkpty", "os.system", "os.exec", "os.spawn", "os.posix_spawn")
# Programs that libraries ask about the machine while they are imported.
_INQUIRIES = {"uname", "git", "ldconfig", "gcc", "ld", "objdump", "lscpu", "sysctl", "nvidia-smi"}
# These start a process with no audit event.
_SPAWNERS = ("multiprocessing.popen_", "joblib.externals.loky.backend.popen_")
# Modules that read code to load it or to show it.
_LOADERS = ("importlib", "_frozen_importlib", "zipimport", "tokenize", "linecache", "_pytest")
# Modules that look at a function's code only for its signature or its name.
_INSPECTORS = ("inspect", "functools", "typing", "dataclasses", "_pytest", "pluggy", "asv_runner")
_WORKER = __package__.partition(".")[0]
CHILD = "it starts another process"
_EVENTS = {
    *_STARTS,
    *("subprocess.Popen", "_thread.start_new_thread", "sys.settrace", "sys.setprofile"),
    *("exec", "open", "os.listdir", "os.scandir", "sqlite3.connect"),
}


class Watched(dict[str, bool]):
    """Whether a path is the project's or the suite's. Most of what runs is neither."""

    def __init__(self, own: list[str], build: str, suite: list[str]) -> None:
        self._own, self._build, self._suite = tuple(own), build, tuple(suite)

    def __missing__(self, path: str) -> bool:
        real = os.path.realpath(path) if os.path.isabs(path) else ""
        self[path] = real.startswith(self._own if real.startswith(self._build) else self._suite)
        return self[path]


class Recorder:
    """A profiler, which is compiled and so quick, sees the functions of the main thread.

    Only a tracer can tell which line of an import ran them. It takes over while one is running.
    """

    def __init__(self, watched: Watched) -> None:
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
        self._profiler = cProfile.Profile(subcalls=False, builtins=False)
        self._traces_imports = False

    def switch(self, on: bool) -> None:
        self._collect()
        self.active = on
        threading.settrace(self.on_call if on else None)
        self.trace_imports(False)

    def trace_imports(self, on: bool) -> None:
        self._traces_imports = on
        sys.settrace(self.on_call if on else None)
        if self.active and not on:
            self._profiler.disable()  # From Python 3.12 on, it cannot be enabled twice.
            self._profiler.enable()
        else:
            self._profiler.disable()

    def _collect(self) -> None:
        # Python drops a tracer that raises, as it does at the limit of recursion.
        if self._traces_imports and sys.gettrace() is None:
            self.doubt = "its tracing was cut off"
        self._profiler.disable()
        for code in (entry.code for entry in self._profiler.getstats()):
            if isinstance(code, CodeType) and self.watched[code.co_filename]:
                self.direct.add((code.co_filename, code.co_firstlineno))
        self._profiler.clear()
        self.trace_imports(self._traces_imports)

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
            if not self.bodies:
                self.trace_imports(False)
        return self.on_body

    def current(self) -> set[Place]:
        """Where to note what happens now."""
        if not self.bodies or threading.get_ident() != self.thread:
            return self.direct
        return self.imports.setdefault(line_of(self.bodies[-1]), set())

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
        if caller.startswith(_WORKER) and event != "exec":
            return
        if event in _STARTS or event == "subprocess.Popen":
            program = os.path.basename(str(arguments[0])) if arguments else ""
            if program not in _INQUIRIES and not (caller == "subprocess" and event in _STARTS):
                self.doubt = CHILD
                if self.refuses_children:
                    raise SystemExit(CHILD)
        elif event == "_thread.start_new_thread":
            if caller != "threading":
                self.doubt = "it starts a thread that cannot be traced"
        elif event == "exec":
            self.on_exec(arguments[0])
        elif event in ("sys.settrace", "sys.setprofile"):
            if caller != "threading":
                self.doubt = "it sets a tracer of its own"
        elif isinstance(arguments[0], (str, bytes, os.PathLike)):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            if event in ("os.listdir", "os.scandir"):
                if not caller.startswith(("importlib._bootstrap", "_frozen_importlib", "_pytest")):
                    self.note(f"{path}/", _READ)
            elif not (".py" in path[-4:] and caller.startswith(_LOADERS)):
                self.note(path, _READ)

    def on_exec(self, code: object) -> None:
        if not isinstance(code, CodeType) or not self.watched[code.co_filename]:
            return
        if self.measures_imports:
            self.loaded.add(code.co_filename)
            self.direct.add((code.co_filename, _READ))
        elif not self._traces_imports and threading.get_ident() == self.thread:
            self.trace_imports(True)

    def take(self) -> dict[str, Any]:
        self._collect()
        new = {name: each for name, each in sys.modules.copy().items() if name not in self.reported}
        self.reported.update(new)
        if any(name.startswith(_SPAWNERS) for name in new):
            self.doubt = CHILD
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


def _asks_for_signature() -> bool:
    frame = sys._getframe(2)
    caller = frame.f_globals.get("__name__") or ""
    return caller.startswith((*_INSPECTORS, _WORKER)) and frame.f_code.co_name != "getfile"


def line_of(frame: FrameType) -> Place:
    return frame.f_code.co_filename, frame.f_lineno or 0


def _namespace(module: object) -> dict[str, Any]:
    try:
        return object.__getattribute__(module, "__dict__")  # type: ignore[no-any-return]
    except AttributeError:
        return {}
