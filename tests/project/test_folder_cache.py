import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from pairbench.project.folder_cache import FolderCache


def fill(folder):
    (folder / "whole").touch()


def use(slots, key, second):
    with slots.hold(key, fill) as folder:
        os.utime(folder.parent / "finished", (second, second))


def test_the_least_recently_used_go(tmp_path):
    slots = FolderCache(tmp_path, keep=2)
    for second, key in enumerate("abac", start=1):
        use(slots, key, second)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "a.lock", "c", "c.lock"]


def test_what_is_held_stays_until_it_is_let_go(tmp_path):
    slots = FolderCache(tmp_path, keep=1)
    with ExitStack() as held:
        folders = [held.enter_context(slots.hold(key, fill)) for key in "abc"]
        assert all((folder / "whole").exists() for folder in folders)
    assert len(list(tmp_path.glob("*/"))) == 1


def test_a_failure_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError), FolderCache(tmp_path, 2).hold("a", lambda folder: 1 / 0):
        pass
    assert not list(tmp_path.iterdir())


def test_a_killed_fill_never_looks_finished(tmp_path):
    script = (
        "import os, pathlib, sys; from pairbench.project.folder_cache import FolderCache\n"
        "def fill(folder): (folder / 'half').touch(); os.kill(os.getpid(), 9)\n"
        "FolderCache(pathlib.Path(sys.argv[1]), 2).hold('a', fill).__enter__()"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == -signal.SIGKILL
    with FolderCache(tmp_path, 2).hold("a", fill) as folder:
        assert (folder / "whole").exists()
        assert not list(tmp_path.rglob("half"))


def test_a_second_user_waits_and_does_not_fill_again(tmp_path):
    waiting, fills = threading.Event(), []

    def slow_fill(folder):
        fills.append(folder)
        assert waiting.wait(30)

    def hold():
        with FolderCache(tmp_path, 2).hold("a", slow_fill, waiting.set) as folder:
            return folder

    with ThreadPoolExecutor(2) as pool:
        results = [pool.submit(hold), pool.submit(hold)]
    assert [result.result() for result in results] == fills * 2
