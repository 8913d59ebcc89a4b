"""The files that a config's commands take from elsewhere than the commit that they build."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from pairbench.project.config.project import Project
from pairbench.project.neighbours import with_neighbours

#: As pip and make take their input. Any other file in a command may be one that it writes.
_INPUT_FLAGS = ("-r", "-c", "-f", "--requirement", "--constraint")
_SCRIPTS = (".py", ".sh")


def outside_inputs(project: Project, repository: Path) -> list[bytes]:
    """A cached base must not meet a head that another version of one of these has built."""
    scripts = build_scripts(project, repository)
    found, unread = set(scripts), [*scripts]
    while unread:
        script = unread.pop()
        # Below a script in the repository, a path is more likely meant in the commit's checkout.
        is_apart = not script.is_relative_to(repository)
        for file in set(_named_in(script)) - found:
            if file.parent == script.parent or (is_apart and not file.is_relative_to(repository)):
                found.add(file)
                unread += [file] if file.suffix in _SCRIPTS else []
    return [file.read_bytes() for file in sorted(found)]


def build_scripts(project: Project, repository: Path) -> list[Path]:
    """Less the data that they name, since they may write that."""
    commands = project.recipe.commands
    named = {file.resolve() for command in commands for file in _files_in(command, project.root)}
    folders = {file.parent for file in named}

    def is_helper(file: Path) -> bool:
        """A package in the repository is the project itself, which a script is sure to name."""
        is_apart = file.parent in folders or not file.is_relative_to(repository)
        return is_apart and file.suffix == ".py"

    return sorted(with_neighbours(named, is_helper))


def _files_in(command: str, root: Path) -> Iterator[Path]:
    # A word may hold further ones, as after `sh -c` or in `--requirement=FILE`.
    readings = [re.findall(r"[^\s'\"=;&|()]+", command)]
    places = []
    # A command that cannot be read is for the build to report.
    with suppress(ValueError):
        readings.append(words := shlex.split(command))
        places = [word.partition("=")[2] for word in words if word.startswith("in-dir=")]
    start = [root / place.replace("{conf_dir}", str(root)) for place in places[:1]]
    for flag, word in (pair for words in readings for pair in pairwise(["", *words])):
        _, is_beside_config, name = word.partition("{conf_dir}/")
        path = root / name if is_beside_config else Path(*start, word)
        is_there = path.is_absolute() and os.path.isfile(path)
        if is_there and (is_beside_config or flag in _INPUT_FLAGS or _is_script(path)):
            yield path


def _named_in(script: Path) -> Iterator[Path]:
    """The files at or below its folder, as in `$HERE/patches/a.diff` or `HERE / "patches"`."""
    text = script.read_text(encoding="utf-8", errors="replace")
    names = set(re.findall(r"[\w.+-]+", text)) - {".", ".."}
    folders = [script.parent]
    while folders:
        with suppress(OSError):
            for entry in folders.pop().iterdir():
                # A log would differ after each build, and so no build would be found again.
                if entry.name in names and entry.suffix != ".log":
                    if entry.is_dir() and not entry.is_symlink():
                        folders.append(entry)
                    elif entry.is_file() and os.access(entry, os.R_OK):
                        yield entry


def _is_script(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return path.suffix in _SCRIPTS or file.read(2) == b"#!"
    return False
