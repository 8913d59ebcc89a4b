"""Building one checked-out commit and installing it in an environment of its own."""

from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import Distribution
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name

from pairbench.errors import BuildError
from pairbench.project.builds.asv.commands import run_commands
from pairbench.project.builds.build_inputs import build_system
from pairbench.project.builds.dependencies import Dependencies
from pairbench.project.builds.environment_files import (
    clone,
    file_names,
    installed,
    site_packages,
    versions,
)
from pairbench.project.builds.installer import Installer, run_uv
from pairbench.project.builds.shell import Shell, tail
from pairbench.project.builds.template import Template
from pairbench.project.builds.wheels import Wheel, import_names, own_wheel
from pairbench.project.config.project import Commands


class Installed(NamedTuple):
    """What of an environment is the project itself."""

    #: Its distributions' canonical names.
    names: set[str]
    #: Its import names.
    packages: set[str]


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

    def run(self) -> Installed:
        recipe, prefix = self.shell.project.recipe, self.shell.prefix
        if not self._source.is_dir():
            raise BuildError(f"it has no folder {recipe.subdir}, where the package should be")
        clone(Path(self.template.prefix), prefix)
        self._link_checkout()
        self._wheels.mkdir()
        self._run(recipe.uninstall_command, self.shell.project.state_dir.parent)
        wheel = self._build()
        self._provide(wheel)
        self._link_checkout()
        self._install(wheel)
        own = self._own_distributions(wheel)
        requires = [text for dist in own.values() for text in dist.requires or []]
        applicable = self.dependencies.applicable([*requires, *self.suite_needs])
        built = {name: dist.version for name, dist in own.items()}
        self.dependencies.settle(self.shell, applicable, own)
        if not built.items() <= versions(prefix).items():
            # A package that needs the project, as pytest needs pluggy, has brought a release of it.
            self._install(wheel)
        packages = self._packages(own)
        self._compile(packages)
        for other in set(self._wheels.glob("*.whl")) - {wheel and wheel.path}:
            other.unlink()
        return Installed(set(own), packages)

    def _link_checkout(self) -> None:
        """asv promises it in the environment, which may yet be swapped for a cached one."""
        if not (link := self.shell.prefix / "project").exists():
            link.symlink_to(Path("..", self.checkout.name))

    def _provide(self, wheel: Wheel | None) -> None:
        pristine = not self._added_files() - {"project"}
        requires = self.dependencies.applicable(
            [*(wheel.requires if wheel else ()), *self.suite_needs]
        )
        try:
            self.dependencies.provide(self.shell, requires, pristine=pristine)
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
        log = self._build_wheel() if commands is None else self._run(commands, self._source)
        wheel = own_wheel(self._wheels, project.name)
        install = project.recipe.install_command
        if wheel is None and (install is None or "{wheel_file}" in "".join(install)):
            raise BuildError(
                'the build put no wheel in {build_cache_dir}; correct "build_command", '
                f'or give an "install_command" that needs none:\n{tail(log)}'
            )
        return wheel

    def _build_wheel(self) -> str:
        """One wheel, where asv's default builds twice and trips over the dependencies' wheels."""
        pyproject = self._source / "pyproject.toml"
        requires = build_system(pyproject.read_bytes()).requires if pyproject.exists() else ()
        flags: list[str | Path] = ["--wheel", "--no-sources", "--out-dir", self._wheels]
        if not requires:
            # A bare setup.py expects to find the matrix's packages.
            flags.append("--no-build-isolation")
        elif constraints := self.dependencies.for_building(self.shell, requires):
            flags += ["--build-constraints", constraints.as_uri()]
        else:
            return self.shell.run(
                ["python", "-m", "pip", "wheel", "--no-deps", "-w", self._wheels, self._source]
            )
        return self.installer.uv(self.shell, "build", self._source, *flags)

    def _install(self, wheel: Wheel | None) -> None:
        project = self.shell.project
        name = wheel.name if wheel else canonicalize_name(project.name)
        commands = project.recipe.install_command
        # A dependency may have brought a release of the project, which pip would take for this one.
        present = installed(self.shell.prefix).get(name)
        if present and not self._is_built_here(present) and commands:
            run_uv(self.shell, "pip", "uninstall", name)
        if commands is None and wheel:
            flags = ["--no-deps", "--no-index", "--no-cache", "--reinstall"]
            run_uv(self.shell, "pip", "install", *flags, wheel.path)
        else:
            self._run(commands, self._source, wheel)

    def _is_built_here(self, dist: Distribution) -> bool:
        """Whether it came from a file in this build's folder, whose last two names are unique."""
        return "/".join(self.checkout.parent.parts[-2:]) in (
            dist.read_text("direct_url.json") or ""
        )

    def _own_distributions(self, wheel: Wheel | None) -> dict[str, Distribution]:
        name = wheel.name if wheel else canonicalize_name(self.shell.project.name)
        found = installed(self.shell.prefix)
        return {n: dist for n, dist in found.items() if n == name or self._is_built_here(dist)}

    def _packages(self, own: dict[str, Distribution]) -> set[str]:
        project = self.shell.project
        names = {name for dist in own.values() for name in import_names(dist)}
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
        places = [site, self._source, self._source / "src"]
        targets = {place / f"{top}{end}" for place in places for top in tops for end in ("", ".py")}
        if self.shell.project.recipe.install_command is None:
            targets = {path for path in targets if path.parent == site}
        else:
            targets |= {path for path in added if path.parent == site}
        self.shell.compile(sorted(filter(Path.exists, targets)))

    def _run(self, commands: Commands, folder: Path, wheel: Wheel | None = None) -> str:
        return (
            run_commands(self.shell, commands, folder, wheel.path if wheel else None)
            if commands
            else ""
        )
