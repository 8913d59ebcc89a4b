"""The hooks that note which code runs, and which files it reads."""

from __future__ import annotations

import cProfile
import ctypes
import os
import sys
import threading
from types import CodeType, FrameType, ModuleType
from typing import Any

from .reflection import Texts, identity, instruction, makes_docstring, symbol_read

Place = tuple[str, int]
# As in records/impact.py, which this process cannot import.
_READ, _SYMBOL = -1, -2
# inspect.CO_OPTIMIZED: a function's code, not a module's or a class's.
_FUNCTION = 1
_STARTS = ("os.fork", "os.forkpty", "os.system", "os.exec", "os.spawn", "os.posix_spawn")
# Programs that libraries ask about the machine while they are imported.
_INQUIRIES = {
    *("uname", "file", "git", "ldconfig", "gcc", "ld", "objdump"),
    *("lscpu", "sysctl", "nvidia-smi"),
}
# These start a process with no audit event.
_SPAWNERS = ("multiprocessing.popen_", "joblib.externals.loky.backend.popen_")
# Modules that read code to load it or to show it.
_LOADERS = ("importlib", "_frozen_importlib", "zipimport", "linecache", "_pytest")
# From `inspect.getsourcelines` to `open` there are five frames.
_SOURCE_DEPTH = 6
# Modules that look at a function's code only for its signature or its name.
_INSPECTORS = ("inspect", "functools", "typing", "dataclasses", "_pytest", "pluggy", "asv_runner")
_WORKER = __package__.partition(".")[0]
CHILD = "it starts another process"
_EVENTS = {
    *_STARTS,
    *("subprocess.Popen", "sys.settrace", "sys.setprofile"),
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
        self._texts = Texts()
        #: The calls that have told all that they can. An import may repeat one millions of times.
        self._noted: set[object] = set()
        self._noting = _noting_module(self)
        self._modules: list[ModuleType] = []
        #: The thread states before tracing began, and those that have been given the tracer since.
        self._threads = _thread_states()

    def switch(self, on: bool) -> None:
        self._collect()
        if self.active and not on:
            # Compiled code makes a thread state to call Python from a thread of its own.
            if _thread_states() > self._threads + 1:
                self.doubt = "it runs Python in a thread that cannot be traced"
            for module in self._modules:
                if type(module) is self._noting:
                    module.__class__ = ModuleType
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
            if isinstance(code, CodeType) and code.co_flags & _FUNCTION:
                self.direct.update((kind, _SYMBOL) for _, kind in self._texts.read_by(code))
            if isinstance(code, CodeType) and self.watched[code.co_filename]:
                self.direct.add((code.co_filename, code.co_firstlineno))
        self._profiler.clear()
        self.trace_imports(self._traces_imports)

    def on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        code, body = frame.f_code, self.bodies[-1] if self.bodies else None
        call = identity(code), body, body and body.f_lasti, threading.get_ident()
        if call in self._noted:
            return None
        file = code.co_filename
        texts = self._texts.read_by(code)
        if code.co_flags & _FUNCTION and not texts:
            self._noted.add(call)
        reads = texts and code.co_flags & _FUNCTION and not makes_docstring(frame)
        if reads and not self._is_importing_another_package():
            self.current().update((kind, _SYMBOL) for _, kind in texts)
        if not self.watched[file]:
            return None
        if code.co_flags & _FUNCTION:
            (self.current() if self.bodies else self.direct).add((file, code.co_firstlineno))
        elif code.co_name == "<module>" or (self.bodies and frame.f_back is self.bodies[-1]):
            self.loaded.add(file)
            for line, kind in texts:
                self.imports.setdefault((file, line), set()).add((kind, _SYMBOL))
            module = sys.modules.get(frame.f_globals.get("__name__", ""))
            if type(module) is ModuleType:
                module.__class__ = self._noting
                self._modules.append(module)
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

    def on_attribute(self, module: ModuleType, name: str, reader: FrameType) -> None:
        watched = self.watched[reader.f_code.co_filename]
        if symbol := symbol_read(_namespace(module).get("__name__", ""), name, reader, watched):
            if not self._is_importing_another_package():
                self.current().add((symbol, _SYMBOL))
            elif not watched:  # What that package made of the value is out of sight.
                self.direct.add((symbol, _SYMBOL))

    def _is_importing_another_package(self) -> bool:
        """Or a compiled module. One of the project's would be the innermost body itself."""
        here = self.bodies and threading.get_ident() == self.thread
        return bool(here and instruction(self.bodies[-1]) == "IMPORT_NAME")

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
        elif event == "exec":
            self.on_exec(arguments[0])
        elif event in ("sys.settrace", "sys.setprofile"):
            if caller != "threading":
                self.doubt = "it sets a tracer of its own"
            elif event == "sys.settrace":
                self._threads += 1
        elif isinstance(arguments[0], (str, bytes, os.PathLike)):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            if event in ("os.listdir", "os.scandir"):
                if not caller.startswith(("importlib._bootstrap", "_frozen_importlib", "_pytest")):
                    self.note(f"{path}/", _READ)
            elif not (".py" in path[-4:] and _only_loads_or_shows(sys._getframe(2))):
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
        self._noted = set()
        return taken


def _noting_module(recorder: Recorder) -> type[ModuleType]:
    class Noting(ModuleType):
        def __getattribute__(self, name: str) -> Any:
            # Compiled code in a thread of its own has no frame.
            if recorder.active and (reader := sys._getframe().f_back):
                recorder.on_attribute(self, name, reader)
            return ModuleType.__getattribute__(self, name)

    return Noting


def _thread_states() -> int:
    """How many there have been, with the one that this makes. CPython numbers them in order."""
    api = ctypes.PyDLL(None)
    api.PyInterpreterState_Get.restype = api.PyThreadState_New.restype = ctypes.c_void_p
    state = ctypes.c_void_p(api.PyThreadState_New(ctypes.c_void_p(api.PyInterpreterState_Get())))
    number: int = api.PyThreadState_GetID(state)
    api.PyThreadState_Clear(state)
    api.PyThreadState_Delete(state)
    return number


def _only_loads_or_shows(opener: FrameType) -> bool:
    """Not so for the source of a whole module or class, which may be a benchmark's input."""
    frame: FrameType | None = opener
    callers: list[str] = []
    while frame is not None and len(callers) < _SOURCE_DEPTH:
        caller = frame.f_globals.get("__name__") or ""
        if (caller, frame.f_code.co_name) == ("inspect", "getsourcelines"):
            return not isinstance(frame.f_locals["object"], (ModuleType, type))
        callers.append(caller)
        frame = frame.f_back
    return next((each for each in callers if each != "tokenize"), "").startswith(_LOADERS)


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
