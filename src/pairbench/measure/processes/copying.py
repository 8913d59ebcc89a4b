"""Copying a suite's files, with links for what is large or no part of it."""

import shutil
from pathlib import Path

# Larger files are data that is only read, and are linked instead of copied.
_LARGEST_COPY = 8 << 20


def copy_folder(source: Path, copy: Path, not_suite: set[Path]) -> None:
    copy.mkdir()
    for entry in source.iterdir():
        if entry.name == "__pycache__":
            continue
        if entry in not_suite or is_linked(entry):
            (copy / entry.name).symlink_to(entry)
        elif entry.is_dir():
            copy_folder(entry, copy / entry.name, not_suite)
        else:
            shutil.copy2(entry, copy / entry.name)


def is_linked(entry: Path) -> bool:
    if entry.is_symlink():
        return True
    if entry.is_dir():
        return entry.name.startswith(".") or (entry / "pyvenv.cfg").exists()
    return not entry.is_file() or entry.stat().st_size > _LARGEST_COPY
