"""Giving a commit its locked versions, or else those of every other commit, installed once."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pairbench.errors import BuildError
from pairbench.files import locked, write_atomically
from pairbench.project.builds.declared.locks import Locked
from pairbench.project.builds.environment_files import clone, versions
from pairbench.project.builds.installer import Installer
from pairbench.project.builds.shell import Shell
from pairbench.project.builds.template import Template
from pairbench.project.builds.wheels import applicable
from pairbench.project.cache_keys import cache_key
from pairbench.project.folder_cache import FolderCache

#: A history changes its requirements seldom, and is mostly walked in order.
_KEEP = 4
_KEEP_FILES = 64


class Order(NamedTuple):
    """What a build takes from elsewhere."""

    requires: list[Requirement]
    #: By canonical name, like `own`.
    locked: dict[str, Locked]
    #: What is built from the commit, and never fetched.
    own: list[str]
    has_siblings: bool


class Dependencies:
    """The first version of a package that any build of a cell got is the one that all prefer."""

    def __init__(self, folder: Path, template: Template, installer: Installer) -> None:
        self._folder = folder
        self._template = template
        self._installer = installer

    def provide(self, shell: Shell, order: Order, *, pristine: bool) -> None:
        """A still `pristine` environment is swapped for a cached one."""
        pins, present = self._template.pins, versions(shell.prefix)
        wanted = [each for each in order.requires if canonicalize_name(each.name) not in pins]
        order = order._replace(requires=wanted)
        is_met = all(_is_met(each, present) and not (each.extras or each.url) for each in wanted)
        if is_met and present.keys().isdisjoint(order.locked):
            return
        if not pristine:
            self._install(shell, order)
            return

        def fill(folder: Path) -> None:
            clone(Path(self._template.prefix), folder / "env")
            self._install(replace(shell, prefix=folder / "env"), order)

        layers = FolderCache(self._folder / "dependencies", _KEEP)
        with layers.hold(cache_key(list(map(str, wanted)), order.locked, order.own), fill) as layer:
            shutil.rmtree(shell.prefix)
            clone(layer / "env", shell.prefix)

    def settle(self, shell: Shell, order: Order, own: Iterable[str] = ()) -> None:
        """Undo what moved a version needlessly, or against the matrix. `own` was built here."""
        requires, apart = order.requires, {*own, *order.locked}
        with locked(self._folder / "versions.lock"):
            preferred = self._preferred()
            present = {n: v for n, v in versions(shell.prefix).items() if n not in apart}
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
                self._run(shell, [*back, *kept], order, or_pip=False)
            present = versions(shell.prefix)
        if broken := [name for name in pins if name not in own and present.get(name) != pins[name]]:
            self._installer.install(shell, ["--no-deps", *(f"{n}=={pins[n]}" for n in broken)])

    def for_building(self, shell: Shell, requires: Iterable[str]) -> Path | None:
        """A constraints file, so that a compiler such as Cython is the same for every commit.

        None where uv cannot find them, though pip may.
        """
        wanted = applicable(requires, self._template.markers)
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

    def _install(self, shell: Shell, order: Order) -> None:
        """Each attempt asks for less. The build's record says which locks were not met."""
        wanted = list(map(str, order.requires))
        # So that the other packages come in versions that work with the pinned ones.
        held = [f"{name}=={version}" for name, version in self._template.pins.items()]
        attempts: list[Callable[[], None]] = []
        if order.locked:
            attempts.append(lambda: self._run(shell, [*wanted, *held], order, or_pip=True))
            attempts.append(lambda: self._prefer(shell, [*wanted, *held], order))
        loose = order._replace(locked={n: each for n, each in order.locked.items() if each.url})
        if held:
            attempts.append(lambda: self._run(shell, [*wanted, *held], loose, or_pip=False))
        for attempt in attempts:
            with suppress(BuildError):
                attempt()
                break
        else:
            self._run(shell, wanted, loose, or_pip=True)
        self.settle(shell, order)

    def _run(self, shell: Shell, wanted: list[str], order: Order, or_pip: bool) -> None:
        """pip cannot be told to leave a package out, and would fetch a sibling by its name."""
        with _listed(map(str, order.locked.values())) as locks, _listed(order.own) as own:
            self._installer.install(
                shell,
                [*wanted, "--constraint", locks],
                or_pip=or_pip and not order.has_siblings,
                uv_flags=["--excludes", own],
            )

    def _prefer(self, shell: Shell, wanted: list[str], order: Order) -> None:
        """uv keeps the versions in its output file, as far as the requirements allow."""
        urls = (str(each) for each in order.locked.values() if each.url)
        with (
            _listed(wanted) as asked,
            _listed(urls) as sources,
            _listed(order.own) as own,
            _listed(map(str, order.locked.values())) as chosen,
        ):
            flags = ["--constraint", sources, "--excludes", own, "-o", chosen]
            self._installer.uv(shell, "pip", "compile", asked, *flags)
            self._installer.install(shell, ["--no-deps", "-r", chosen], or_pip=False)

    def _preferred(self) -> dict[str, str]:
        try:
            stored = (self._folder / "versions.json").read_bytes()
        except FileNotFoundError:
            return versions(Path(self._template.prefix))
        return msgspec.json.decode(stored, type=dict[str, str])


@contextmanager
def _listed(lines: Iterable[str]) -> Iterator[str]:
    """A file of requirements."""
    with tempfile.TemporaryDirectory(prefix="pairbench-") as folder:
        file = Path(folder, "listed.txt")
        file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        yield str(file)


def _is_met(requirement: Requirement, present: dict[str, str]) -> bool:
    version = present.get(canonicalize_name(requirement.name))
    return version is not None and requirement.specifier.contains(version, prereleases=True)
