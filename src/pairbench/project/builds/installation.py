"""Building one checked-out commit and installing it in an environment of its own."""

import shutil
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import Distribution
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name

from pairbench.errors import BuildError, UserError
from pairbench.project.builds.build_inputs import build_system, commands_of
from pairbench.project.builds.dependencies import Dependencies
from pairbench.project.builds.environment_files import (
    clone,
    file_names,
    installed,
    site_packages,
)
from pairbench.project.builds.environments import Base
from pairbench.project.builds.installer import Installer, run_uv
from pairbench.project.builds.shell import Shell, tail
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
    """asv's steps (uninstall, build, install), with the config's commands where it has any."""

    shell: Shell
    base: Base
    installer: Installer
    dependencies: Dependencies
    checkout: Path
    commit: str

    def run(self) -> Installed:
        keys, prefix = self.shell.project.keys, self.shell.prefix
        if not self._source.is_dir():
            raise BuildError(f'it has no folder {keys.repo_subdir}, which "repo_subdir" names')
        clone(Path(self.base.prefix), prefix)
        self._wheels.mkdir()
        self._run(keys.uninstall_command, self.shell.project.env_dir)
        wheel = self._build()
        if wheel:
            pristine = file_names(prefix) == file_names(Path(self.base.prefix))
            requires = self.dependencies.applicable(wheel.requires)
            self.dependencies.provide(self.shell, requires, pristine=pristine)
        self._install(wheel)
        own = self._own_distributions(wheel)
        requires = self.dependencies.applicable(r for d in own.values() for r in d.requires or [])
        self.dependencies.settle(self.shell, requires, own)
        packages = self._packages(own)
        self._compile(packages)
        shutil.rmtree(self._wheels)
        if keys.build_command is None and keys.install_command is None:
            # The project's own commands may leave an install that still needs its sources.
            shutil.rmtree(self.checkout, ignore_errors=True)
        return Installed(set(own), packages)

    @cached_property
    def _source(self) -> Path:
        return self.checkout / self.shell.project.keys.repo_subdir

    @cached_property
    def _wheels(self) -> Path:
        return self.checkout.with_name("wheels")

    def _build(self) -> Wheel | None:
        project = self.shell.project
        commands = project.keys.build_command
        log = self._build_wheel() if commands is None else self._run(commands, self._source)
        wheel = own_wheel(self._wheels, project.name)
        install = project.keys.install_command
        if wheel is None and (install is None or "{wheel_file}" in "".join(commands_of(install))):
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
            return self._run("python -m pip wheel --no-deps -w {build_cache_dir} .", self._source)
        told = self._variables
        return self.installer.uv(self.shell, "build", self._source, *flags, variables=told)

    def _install(self, wheel: Wheel | None) -> None:
        project = self.shell.project
        name = wheel.name if wheel else canonicalize_name(project.name)
        commands = project.keys.install_command
        # A dependency may have brought a release of the project, which pip would take for this one.
        present = installed(self.shell.prefix).get(name)
        if present and not self._is_built_here(present) and commands_of(commands):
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
        return (names or set(guess)) - {project.suite_dir.name}

    def _compile(self, packages: set[str]) -> None:
        """Otherwise one side could compile at each import while the other does not."""
        prefix = self.shell.prefix
        site = site_packages(prefix)
        added = {prefix / name for name in file_names(prefix) - file_names(Path(self.base.prefix))}
        tops = {name.partition(".")[0] for name in packages}
        places = [site, self._source, self._source / "src"]
        targets = {place / f"{top}{end}" for place in places for top in tops for end in ("", ".py")}
        if self.shell.project.keys.install_command is None:
            targets = {path for path in targets if path.parent == site}
        else:
            targets |= {path for path in added if path.parent == site}
        self.shell.compile(sorted(filter(Path.exists, targets)))

    @property
    def _variables(self) -> dict[str, str]:
        return {
            "ASV_COMMIT": self.commit,
            "ASV_BUILD_DIR": str(self._source),
            "ASV_BUILD_CACHE_DIR": str(self._wheels),
        }

    def _run(self, commands: Commands, folder: Path, wheel: Wheel | None = None) -> str:
        """Run one of the config's lists of commands, and return them with their output."""
        if not commands_of(commands):
            return ""
        from asv.util import UserError as AsvError
        from asv.util import interpolate_command

        project, cell = self.shell.project, self.shell.cell
        told = self._variables
        values = {name.removeprefix("ASV_").lower(): value for name, value in told.items()} | {
            "project": project.name,
            "conf_dir": str(project.root),
            "env_name": cell.environment.name,
            "env_dir": str(self.shell.prefix),
            "env_type": cell.tool,
        }
        if wheel:
            values["wheel_file"] = str(wheel.path)
        log = []
        for command in commands_of(commands):
            try:
                words, variables, codes, place = interpolate_command(command, values)
            except (AsvError, ValueError, IndexError) as error:
                raise UserError(f"{project.path}: cannot read {command!r}: {error}") from error
            where = project.root / place if place else folder
            output = self.shell.run(words, folder=where, variables=told | variables, codes=codes)
            log += [f"$ {command}", output]
        return "\n".join(log)
