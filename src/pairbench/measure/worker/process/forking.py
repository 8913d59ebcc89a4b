"""Whether a fork would lose something that importing a module started."""

from __future__ import annotations

import contextlib
import fcntl
import os
import select
import signal
import sys
import warnings

# jemalloc's helper (PyArrow starts one) is not needed in a child.
_HARMLESS_THREADS = ("jemalloc_bg_thd",)
# For one fork, which takes about ten. To give up too soon costs only time.
_MOST_MILLISECONDS = 1000
GPU_DEVICES = ("/dev/nvidia", "/dev/kfd", "/dev/dri/")


def is_safe() -> bool:
    threading = sys.modules.get("threading")
    if threading is not None and threading.active_count() > 1:
        return False
    if not os.path.isdir("/proc/self/task"):
        return True
    if _minds_children() or _holds_shared_state():
        return False
    # Pools that prepare for a fork, as OpenBLAS's does, stop their threads at the first one.
    return _survives_forks(2) and not _other_threads()


def _survives_forks(depth: int) -> bool:
    """A handler for forks may hang, and OpenTelemetry's does so only in a fork of a fork."""
    reader, writer = os.pipe()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        pid = os.fork()
    if pid == 0:
        try:
            if depth == 1 or _survives_forks(depth - 1):
                os.write(writer, b".")
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb", buffering=0) as reply:
        poll = select.poll()
        poll.register(reply)
        survived = bool(poll.poll(depth * _MOST_MILLISECONDS) and reply.read(1))
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    return survived


def _other_threads() -> list[str]:
    names = []
    for thread in os.listdir("/proc/self/task"):
        if int(thread) != os.getpid():
            with contextlib.suppress(OSError), open(f"/proc/self/task/{thread}/comm") as stream:
                names.append(stream.read().strip())
    return [name for name in names if name not in _HARMLESS_THREADS]


def _minds_children() -> bool:
    """Whether there is a child, which a fork could not wait for, or a handler for their ends."""
    if signal.getsignal(signal.SIGCHLD) != signal.SIG_DFL:
        return True
    try:
        if hasattr(os, "waitid"):
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        else:  # PyPy. This may reap a child, but then the process is not used for cases.
            os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def _holds_shared_state() -> bool:
    """A GPU context, or a file open for reading, whose position all forks would share."""
    for descriptor in os.listdir("/proc/self/fd"):
        with contextlib.suppress(OSError):
            link = f"/proc/self/fd/{descriptor}"
            if os.readlink(link).startswith(GPU_DEVICES):
                return True
            mode = fcntl.fcntl(int(descriptor), fcntl.F_GETFL) & os.O_ACCMODE
            if int(descriptor) > 2 and mode != os.O_WRONLY and os.path.isfile(link):
                return True
    return False
