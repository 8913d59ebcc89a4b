"""Whether a fork would lose something that importing a module started."""

from __future__ import annotations

import contextlib
import os
import sys
import warnings

# jemalloc's helper (PyArrow starts one) is not needed in a child.
_HARMLESS_THREADS = ("jemalloc_bg_thd",)
_GPU_DEVICES = ("/dev/nvidia", "/dev/kfd", "/dev/dri/")


def is_safe() -> bool:
    threading = sys.modules.get("threading")
    if threading is not None and threading.active_count() > 1:
        return False
    if not os.path.isdir("/proc/self/task"):
        return True
    if _holds_gpu():
        return False
    if _other_threads():
        # Pools that prepare for a fork, as OpenBLAS's does, stop their threads at the first one.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            pid = os.fork()
        if pid == 0:
            os._exit(0)
        os.waitpid(pid, 0)
    return not _other_threads()


def _other_threads() -> list[str]:
    names = []
    for thread in os.listdir("/proc/self/task"):
        if int(thread) != os.getpid():
            with contextlib.suppress(OSError), open(f"/proc/self/task/{thread}/comm") as stream:
                names.append(stream.read().strip())
    return [name for name in names if name not in _HARMLESS_THREADS]


def _holds_gpu() -> bool:
    for descriptor in os.listdir("/proc/self/fd"):
        with contextlib.suppress(OSError):
            if os.readlink(f"/proc/self/fd/{descriptor}").startswith(_GPU_DEVICES):
                return True
    return False
