"""A standard output that cannot take the text."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from pairbench.cli.streams import guarded

RUN = Path(__file__).parents[1] / "fixtures" / "run-0.1.json"


def merge(folder, stdout):
    command = [sys.executable, "-m", "pairbench", "merge", RUN, "-o", folder / "whole.json"]
    done = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True)
    assert (folder / "whole.json").exists()
    return done.returncode, done.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="only Linux has /dev/full")
def test_a_full_disk_is_named_and_the_files_are_written(tmp_path):
    with open("/dev/full", "w") as full:
        code, said = merge(tmp_path, full)
    assert code == 3
    assert said.startswith("pairbench: error: cannot write to standard output: No space left")


def test_a_reader_that_left_changes_nothing(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        assert merge(tmp_path, pipe) == (1, "")


def test_a_full_pipe_that_does_not_block_loses_nothing():
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with open(reader) as source:
        got = []
        thread = threading.Timer(0.1, lambda: got.append(source.read()))
        thread.start()
        with open(writer, "w") as pipe:
            print("x" * 1_000_000, file=guarded(pipe)[0])
        thread.join()
    assert len(got[0]) == 1_000_001
