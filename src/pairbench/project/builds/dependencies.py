"""Giving every commit the same versions of its dependencies, and installing them only once."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pairbench.errors import BuildError
from pairbench.files import locked, write_atomically
from pairbench.project.builds.environment_files import clone, versions
from pairbench.project.builds.installer import Installer
from pairbench.project.builds.shell import Shell
from pairbench.project.builds.template import Template
from pairbench.project.builds.wheels import parse_requirement
from pairbench.project.cache_keys import cache_key
from pairbench.project.folder_cache import FolderCache

#: A history changes its requirements seldom, and is mostly walked in order.
_KEEP = 4
_KEEP_FILES = 64


class Dependencies:
    """The first version of a package that any build of a cell got is the one that all prefer."""

    def __init__(self, folder: Path, template: Template, installer: Installer) -> None:
        self._folder = folder
        self._template = template
        self._installer = installer

    def applicable(self, requires: Iterable[str]) -> list[Requirement]:
        """Those of a project's requirements that hold for this Python, and without extras."""
        markers = self._template.markers | {"extra": ""}
        parsed = map(parse_requirement, sorted(set(requires)))
        return [each for each in parsed if not each.marker or each.marker.evaluate(markers)]

    def provide(self, shell: Shell, requires: list[Requirement], *, pristine: bool) -> None:
        """Install `requires`. A still `pristine` environment is swapped for a cached one."""
        wanted = [
            each for each in requires if canonicalize_name(each.name) not in self._template.pins
        ]
        present = versions(shell.prefix)
        if all(_is_met(each, present) and not (each.extras or each.url) for each in wanted):
            return
        if not pristine:
            self._install(shell, wanted)
            return

        def fill(folder: Path) -> None:
            clone(Path(self._template.prefix), folder / "env")
            self._install(replace(shell, prefix=folder / "env"), wanted)

        layers = FolderCache(self._folder / "dependencies", _KEEP)
        with layers.hold(cache_key(list(map(str, wanted))), fill) as layer:
            shutil.rmtree(shell.prefix)
            clone(layer / "env", shell.prefix)

    def settle(self, shell: Shell, requires: list[Requirement], own: Iterable[str] = ()) -> None:
        """Undo what moved a version needlessly, or against the matrix. `own` is the project."""
        with locked(self._folder / "versions.lock"):
            preferred = self._preferred()
            present = {n: v for n, v in versions(shell.prefix).items() if n not in own}
            write_atomically(
                self._folder / "versions.json", msgspec.json.encode(present | preferred)
            )
        pins = self._template.pins
        ruled_out = {
            canonicalize_name(r.name) for r in requires if not _is_met(r, preferred) or r.url
        }
        moved = [
            name for name, version in present.items() if preferred.get(name, version) != version
        ]
        if back := [
            f"{name}=={preferred[name]}" for name in moved if name not in {*ruled_out, *pins}
        ]:
            kept = [str(each) for each in requires if canonicalize_name(each.name) not in pins]
            # It fails where another dependency needs the other version, and that is then kept.
            with suppress(BuildError):
                self._installer.install(shell, [*back, *kept], or_pip=False)
            present = versions(shell.prefix)
        if broken := [name for name in pins if name not in own and present.get(name) != pins[name]]:
            self._installer.install(shell, ["--no-deps", *(f"{n}=={pins[n]}" for n in broken)])

    def for_building(self, shell: Shell, requires: Iterable[str]) -> Path | None:
        """A constraints file, so that a compiler such as Cython is the same for every commit.

        None where uv cannot find them, though pip may.
        """
        wanted = self.applicable(requires)
        pins = self._template.pins
        allowed = [each.name for each in wanted if _is_met(each, pins)]
        lines = [*map(str, wanted), *(f"{n}=={pins[canonicalize_name(n)]}" for n in allowed)]

        def fill(folder: Path) -> None:
            (folder / "wanted.txt").write_text("\n".join(lines))
            output = folder / "constraints.txt"
            self._installer.uv(shell, "pip", "compile", folder / "wanted.txt", "-o", output)

        files = FolderCache(self._folder / "build-tools", _KEEP_FILES)
        with suppress(BuildError), files.hold(cache_key(lines), fill) as folder:
            return folder / "constraints.txt"
        return None

    def _install(self, shell: Shell, requires: list[Requirement]) -> None:
        wanted = list(map(str, requires))
        held = [f"{name}=={version}" for name, version in self._template.pins.items()]
        try:
            # So that the other packages come in versions that work with the pinned ones.
            self._installer.install(shell, [*wanted, *held], or_pip=not held)
        except BuildError:
            if not held:
                raise
            self._installer.install(shell, wanted)
        self.settle(shell, requires)

    def _preferred(self) -> dict[str, str]:
        try:
            stored = (self._folder / "versions.json").read_bytes()
        except FileNotFoundError:
            return versions(Path(self._template.prefix))
        return msgspec.json.decode(stored, type=dict[str, str])


def _is_met(requirement: Requirement, present: dict[str, str]) -> bool:
    version = present.get(canonicalize_name(requirement.name))
    return version is not None and requirement.specifier.contains(version, prereleases=True)
