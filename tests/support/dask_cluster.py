"""A real dask scheduler and workers, as processes that listen on 127.0.0.1 only."""

import json
import os
import subprocess
import sys
import time

#: `dask scheduler` and `dask worker` serve HTTP on every interface even without a dashboard.
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def until(condition, timeout=90):
    """Wait for `condition()` to be true, and return its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


class DaskCluster:
    """Use it as a context manager. Its workers share a cache, as those of one host do."""

    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self.workers = {}
        self._file = folder / "scheduler.json"

    def __enter__(self):
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", self._file)
        try:
            until(lambda: self._file.exists() and self._file.read_text().rstrip().endswith("}"))
        except BaseException:
            self.__exit__()
            raise
        self.address = json.loads(self._file.read_text())["address"]
        return self

    def __exit__(self, *error):
        for process in self.processes:
            process.kill()
            process.wait()

    def add_worker(self, **variables):
        """Start one without waiting for it. It has no nanny, so it stays dead when killed."""
        worker = self._start("worker", self.address, "--no-nanny", "--nthreads", "1", **variables)
        self.workers[worker.pid] = worker
        return worker

    def _start(self, role, *arguments, **variables):
        own = {"XDG_CACHE_HOME": self.folder / "cache", "DASK_TEMPORARY_DIRECTORY": self.folder}
        with (self.folder / f"{role}-{len(self.processes)}.log").open("w") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments, *_LOOPBACK],
                cwd=self.folder,
                env=os.environ | {name: str(value) for name, value in (own | variables).items()},
                stdout=log,
                stderr=log,
            )
        self.processes.append(process)
        return process
