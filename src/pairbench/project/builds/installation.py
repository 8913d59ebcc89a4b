"""Building one checked-out commit and installing it in an environment of its own."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from importlib.metadata import Distribution
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name

from pairbench.errors import BuildError
from pairbench.project.builds.asv.commands import run_commands
from pairbench.project.builds.build_inputs import (
    build_system,
    compiler_settings,
    self_contained_tree,
)
from pairbench.project.builds.declared.sources import is_package
from pairbench.project.builds.dependencies import Dependencies, Order
from pairbench.project.builds.environment_files import (
    clone,
    file_names,
    installed,
    site_packages,
    versions,
)
from pairbench.project.builds.installer import Installer, run_uv
from pairbench.project.builds.needs import Needs
from pairbench.project.builds.records import unmet_locks
from pairbench.project.builds.reuse.kept import KeptWheels
from pairbench.project.builds.shell import Shell, tail
from pairbench.project.builds.template import Template
from pairbench.project.builds.wheels import (
    Wheel,
    applicable,
    import_names,
    own_wheel,
    parse_requirement,
    read_wheel,
)
from pairbench.project.config.project import Commands
from pairbench.project.folder_cache import FolderCache

_AS_IT_IS = ("--no-deps", "--no-index", "--no-cache", "--reinstall")


class Installed(NamedTuple):
    """What of an environment is the project itself, with its siblings."""

    #: Its distributions' canonical names.
    names: set[str]
    #: Its import names.
    packages: set[str]
    #: What its lock files ask for, of the other packages that are installed.
    locked: dict[str, str]


@dataclass
class Installation:
    """Uninstall, build and install, with the config's commands where it has any."""

    shell: Shell
    template: Template
    installer: Installer
    dependencies: Dependencies
    checkout: Path
    #: What the suite needs beside the project's own requirements.
    suite_needs: list[str]
    #: Siblings' wheels, by the tree of their folder.
    kept_wheels: FolderCache
    compiled: KeptWheels
    #: Whether the project's compiled code came from an earlier build.
    reused: bool = field(default=False, init=False)

    def run(self) -> Installed:
        recipe, prefix = self.shell.project.recipe, self.shell.prefix
        if not self._source.is_dir():
            raise BuildError(f"it has no folder {recipe.subdir}, where the package should be")
        clone(Path(self.template.prefix), prefix)
        self._link_checkout()
        self._wheels.mkdir()
        self._run(recipe.uninstall_command, self.shell.project.state_dir.parent)
        wheel = self._build()
        needs = self._needs
        needs.gather(wheel, self.suite_needs)
        self._provide(pristine=not self._added_files() - {"project"})
        self._link_checkout()
        self._install_all(wheel)
        while needs.gather_for(installed(prefix)):
            self._provide(pristine=False)
            self._install_siblings()
        own = self._own_distributions(wheel)
        order = needs.order()
        # Commands that need no wheel tell only now what the project requires.
        texts = [] if wheel else [text for dist in own.values() for text in dist.requires or []]
        late = applicable(texts, self.template.markers)
        late = [each for each in late if canonicalize_name(each.name) not in own]
        order = order._replace(requires=[*order.requires, *late])
        if recipe.install_command and unmet_locks(self._locked(order), versions(prefix)):
            self._provide(pristine=False, order=order)
        built = {name: dist.version for name, dist in own.items()}
        self.dependencies.settle(self.shell, order, own)
        if not built.items() <= versions(prefix).items():
            # A package that needs the project, as pytest needs pluggy, has brought a release of it.
            self._install_all(wheel)
        packages = self._packages(own) if wheel or recipe.install_command else self._imports(own)
        self._compile(packages)
        for other in set(self._wheels.glob("*.whl")) - {wheel and wheel.path}:
            other.unlink()
        return Installed(set(own), packages, self._locked(order))

    def _link_checkout(self) -> None:
        """asv promises it in the environment, which may yet be swapped for a cached one."""
        if not (link := self.shell.prefix / "project").exists():
            link.symlink_to(Path("..", self.checkout.name))

    @cached_property
    def _needs(self) -> Needs:
        return Needs(self.shell, self.template, self.checkout, self._build_sibling)

    def _locked(self, order: Order) -> dict[str, str]:
        present = versions(self.shell.prefix)
        locks = (each for each in order.locked.values() if each.name in present and not each.url)
        return {each.name: str(each.version) for each in locks}

    def _provide(self, pristine: bool, order: Order | None = None) -> None:
        try:
            self.dependencies.provide(self.shell, order or self._needs.order(), pristine=pristine)
        except BuildError as error:
            advice = "`extras` and `groups` in [tool.pairbench] choose what the suite gets."
            raise BuildError(f"{error}\n{advice}" if self.suite_needs else error) from error

    def _added_files(self) -> set[str]:
        return file_names(self.shell.prefix) ^ file_names(Path(self.template.prefix))

    @cached_property
    def _source(self) -> Path:
        return self.checkout / self.shell.project.recipe.subdir

    @cached_property
    def _wheels(self) -> Path:
        return self.checkout.with_name("wheels")

    def _build(self) -> Wheel | None:
        project = self.shell.project
        commands = project.recipe.build_command
        install = project.recipe.install_command
        is_built = is_package(self._source) if commands is None and install is None else True
        try:
            if is_built is False:
                return None
            build = partial(self._build_wheel, self._source, self._wheels)
            log = build() if commands is None else self._build_by(commands)
        except BuildError:
            if is_built:
                raise
            return None  # Its code runs from the checkout, as it does for its authors.
        wheel = own_wheel(self._wheels, project.name)
        if wheel is None and (install is None or "{wheel_file}" in "".join(install)):
            raise BuildError(
                'the build put no wheel in {build_cache_dir}; correct "build_command", '
                f'or give an "install_command" that needs none:\n{tail(log)}'
            )
        return wheel

    def _build_sibling(self, source: Path) -> Wheel:
        wheels = Path(tempfile.mkdtemp(dir=self._wheels))
        inside = self.checkout in source.parents and source.is_dir()
        place = f"HEAD:{os.path.relpath(source, self.checkout)}"
        if source.suffix == ".whl":
            shutil.copy(source, wheels)
        elif inside and (tree := self_contained_tree(self.checkout, place)):
            with self.kept_wheels.hold(tree, partial(self._build_wheel, source)) as kept:
                shutil.copytree(kept, wheels, dirs_exist_ok=True)
        else:
            self._build_wheel(source, wheels)
        return read_wheel(next(wheels.glob("*.whl")))

    def _build_wheel(self, source: Path, wheels: Path) -> str:
        """One wheel, where asv's default builds twice and trips over the dependencies' wheels."""
        requires = _build_requires(source)
        others = [t for t in requires if not self._needs.is_sibling(parse_requirement(t).name)]
        # With its sources, uv takes a sibling that the build itself needs from the checkout.
        sources = ["--no-sources"] if len(others) == len(requires) else []
        flags: list[str | Path] = ["--wheel", *sources, "--out-dir", wheels]
        constraints = None
        if not requires and source.is_dir():
            # A bare setup.py expects to find the matrix's packages.
            flags.append("--no-build-isolation")
        elif constraints := self.dependencies.for_building(self.shell, others):
            flags += ["--build-constraints", constraints.as_uri()]
        elif sources:
            return self.shell.run(
                ["python", "-m", "pip", "wheel", "--no-deps", "-w", wheels, source]
            )

        def build(variables: Mapping[str, str]) -> None:
            self.installer.uv(self.shell, "build", source, *flags, variables=variables)

        if source != self._source:
            build({})
        else:
            pins = re.findall(r"^[^#\s].*", constraints.read_text(), re.M) if constraints else []
            self._watch(build, [self.shell.project.recipe.subdir, pins, compiler_settings()])
        return ""

    def _build_by(self, commands: Sequence[str]) -> str:
        """They may use anything, and may change the environment, so no kept wheel stands in."""
        logs = []

        def build(variables: Mapping[str, str]) -> None:
            logs.append(run_commands(self.shell, commands, self._source, variables=variables))

        if commands:
            self._watch(build, tools=None)
        return "".join(logs)

    def _watch(self, build: Callable[[Mapping[str, str]], None], tools: object) -> None:
        # Watching takes PYTHONPATH for itself.
        if "PYTHONPATH" in self.shell.variables:
            build({})
        else:
            requires = _build_requires(self._source)
            self.reused = self.compiled.provide(self.checkout, self._wheels, requires, tools, build)

    def _install_all(self, wheel: Wheel | None) -> None:
        """The siblings come first, so that pip finds them, and again if a command replaced them."""
        self._install_siblings()
        self._install(wheel)
        self._install_siblings()

    def _install_siblings(self) -> None:
        if siblings := self._needs.siblings:
            own = {
                n for n, dist in installed(self.shell.prefix).items() if self._is_built_here(dist)
            }
            if missing := [each.path for each in siblings if each.name not in own]:
                run_uv(self.shell, "pip", "install", *_AS_IT_IS, *missing)

    def _install(self, wheel: Wheel | None) -> None:
        project = self.shell.project
        name = wheel.name if wheel else canonicalize_name(project.name)
        commands = project.recipe.install_command
        # A dependency may have brought a release of the project, which pip would take for this one.
        present = installed(self.shell.prefix).get(name)
        if present and not self._is_built_here(present) and commands:
            run_uv(self.shell, "pip", "uninstall", name)
        if commands is None and wheel:
            run_uv(self.shell, "pip", "install", *_AS_IT_IS, wheel.path)
        else:
            self._run(commands, self._source, wheel)

    def _is_built_here(self, dist: Distribution) -> bool:
        """Whether it came from a file in this build's folder, whose last two names are unique."""
        return "/".join(self.checkout.parent.parts[-2:]) in (
            dist.read_text("direct_url.json") or ""
        )

    def _own_distributions(self, wheel: Wheel | None) -> dict[str, Distribution]:
        project = self.shell.project
        # A project that installs nothing may share its name with one of its dependencies.
        name = (
            wheel.name
            if wheel
            else project.recipe.install_command and canonicalize_name(project.name)
        )
        found = installed(self.shell.prefix)
        return {n: dist for n, dist in found.items() if n == name or self._is_built_here(dist)}

    def _imports(self, own: dict[str, Distribution]) -> set[str]:
        return {name for dist in own.values() for name in import_names(dist)}

    def _packages(self, own: dict[str, Distribution]) -> set[str]:
        project = self.shell.project
        names = self._imports(own)
        # Commands that copy files leave no record, but the project's name is a good guess.
        guess = filter(str.isidentifier, [project.name.replace("-", "_")])
        # An asv suite is imported under its folder's name, and hides a package of that name.
        suite = project.suite
        hidden = {(suite.folder / s.path).name for s in suite.sources if s.adapter == "asv"}
        return (names or set(guess)) - hidden

    def _compile(self, packages: set[str]) -> None:
        """Otherwise one side could compile at each import while the other does not."""
        prefix = self.shell.prefix
        site = site_packages(prefix)
        added = {prefix / name for name in self._added_files()}
        tops = {name.partition(".")[0] for name in packages}
        targets = {site / f"{top}{end}" for top in tops for end in ("", ".py")}
        if self.shell.project.recipe.install_command is not None:
            targets |= {path for path in added if path.parent == site}
            # An editable install imports from the checkout. A copy there would only cost time.
            linked = [top for top in tops if not (site / top / "__init__.py").exists()]
            places = [self._source, self._source / "src"]
            targets |= {
                at / f"{top}{end}" for at in places for top in linked for end in ("", ".py")
            }
        self.shell.compile(sorted(filter(Path.exists, targets)))

    def _run(self, commands: Commands, folder: Path, wheel: Wheel | None = None) -> str:
        return (
            run_commands(self.shell, commands, folder, wheel.path if wheel else None)
            if commands
            else ""
        )


def _build_requires(source: Path) -> Sequence[str]:
    pyproject = source / "pyproject.toml"
    return build_system(pyproject.read_bytes()).requires if pyproject.exists() else ()
