"""The CPUs and the memory that this process may really use, also inside a container."""

import contextlib
import os
from pathlib import Path

import psutil

# A container sees its own group here. The second of each pair of files is cgroup v1's.
_GROUP = Path("/sys/fs/cgroup")
# Two sides of a case in the suites of pvlib and xarray took up to 1.5 GB together.
_LANE_MEMORY = 2 << 30


def cpus() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def lanes(allowed: int) -> int:
    """How many cases can be screened at once on so many CPUs."""
    quota = _numbers("cpu.max") or _numbers("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    granted = quota[0] // quota[1] if quota else allowed
    return max(1, min(allowed, granted, free_memory() // _LANE_MEMORY))


def free_memory() -> int:
    limit = _numbers("memory.max") or _numbers("memory/memory.limit_in_bytes")
    return int(
        min(psutil.virtual_memory().available, limit[0] - _held() if limit else float("inf"))
    )


def _held() -> int:
    """By the group's processes. Its total would also count files in the page cache."""
    for file, key in (("memory.stat", "anon"), ("memory/memory.stat", "total_rss")):
        with contextlib.suppress(OSError, KeyError):
            return int(dict(map(str.split, (_GROUP / file).read_text().splitlines()))[key])
    return 0


def _numbers(*files: str) -> list[int]:
    """None of them where there is no limit, which the files spell as "max" or -1."""
    with contextlib.suppress(OSError, ValueError):
        found = [int(word) for file in files for word in (_GROUP / file).read_text().split()]
        return found if min(found) > 0 else []
    return []
