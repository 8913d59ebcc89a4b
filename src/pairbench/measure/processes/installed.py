"""Where a build has installed the project's packages, and where its checkout has their sources."""

import json
import os
import subprocess
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from pairbench.records.suite import Build
from pairbench.suite_files import differ

_PROBE = """\
import sys
del sys.path[0]
import importlib.util, json
found = {}
for name in set(sys.argv[1:]) - set(getattr(sys, "stdlib_module_names", ())):
    try:
        spec = importlib.util.find_spec(name)
    except Exception:
        continue
    if spec and spec.has_location:
        found[name] = spec.origin
print(json.dumps(found))
"""


class Place(NamedTuple):
    package: str
    #: The installed file or folder.
    built: Path
    #: Its source, relative to the top of the checkout. Empty where there is none.
    name: str

    def homes(self, top: Path) -> list[str]:
        """The folder to import it from, and the one that has its code."""
        return [str((top / self.name if self.name else self.built).parent), str(self.built.parent)]


def find_places(build: Build, source: Path, names: Sequence[str], folder: str) -> list[Place]:
    """`names` are the files below `source`, and `folder` is the project's among them."""
    files = set(names)
    # A ready-made interpreter may have the project installed, and does not say so.
    packages = build.packages if build.install_root else _top_level(files, folder)
    places = []
    for package, built in _locate(build, packages).items():
        path = package.replace(".", "/")
        end = f"/{path}/__init__.py" if built.is_dir() else f"/{path}.py"
        roots = [f"/{name}".removesuffix(end)[1:] for name in names if f"/{name}".endswith(end)]
        found = [
            os.path.join(root, path if built.is_dir() else f"{path}.py")
            for root in roots
            if root in (folder, os.path.join(folder, "src")) or f"{root}/__init__.py" not in files
        ]
        ranked = [(-_likeness(source / name, built), len(name), name) for name in found]
        is_source = ranked and (built.is_dir() or built.suffix == ".py")
        places.append(Place(package, built, min(ranked)[-1] if is_source else ""))
    return places


def _likeness(source: Path, built: Path) -> int:
    """A repository may hold other packages of the same name, as examples or as stubs."""
    if not built.is_dir():
        return not differ(source, built)
    return sum(not differ(source / file.name, file) for file in built.glob("*.py"))


def _top_level(files: Collection[str], folder: str) -> list[str]:
    modules = (name.removesuffix("/__init__.py").removesuffix(".py") for name in files)
    roots = (folder, os.path.join(folder, "src"))
    found = (name for root, name in map(os.path.split, modules) if root in roots)
    return sorted(filter(str.isidentifier, found))


def _locate(build: Build, names: Sequence[str]) -> dict[str, Path]:
    """The file or folder that the build's Python imports each name from, away from the checkout."""
    if not names:
        return {}
    try:
        done = subprocess.run(
            [build.executable, "-c", _PROBE, *names],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=build.variables,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError):
        return {}  # The worker meets the same trouble, and reports it.
    files = {name: Path(file) for name, file in json.loads(done.stdout.splitlines()[-1]).items()}
    return {
        name: file.parent if file.name.startswith("__init__.") else file
        for name, file in files.items()
    }
