"""The folder in which one entry of the list is checked out, built and measured."""

import json
import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from subprocess import CalledProcessError

from pairbench.files import write_atomically
from pairbench.project.config.loading import load_project
from pairbench.project.config.project import Project as Loaded
from study.evidence.listing import Project, Selection
from study.git import git
from study.trials.clean_commit import package_file
from study.trials.installed import Installed
from study.trials.records import StudyError
from study.trials.tools import Tools

# As in the earlier studies, only the wheel is built, so that no project needs settings of its own.
_ASV_CONFIG = {
    "version": 1,
    "repo": "checkout",
    "branches": ["HEAD"],
    "environment_type": "virtualenv",
    "build_command": ["python -m pip wheel --no-deps -w {build_cache_dir} {build_dir}"],
    "install_command": ["in-dir={env_dir} python -m pip install {wheel_file}"],
    "env_dir": "env",
    "results_dir": "results",
    # asv's own default keeps two, and would build again inside a trial.
    "build_cache_size": 8,
}


def mirror(work: Path, name: str, url: str) -> Path:
    """Cloned once. A clone that was killed never gets the final name."""
    folder = work / "clones" / name
    if not folder.exists():
        print(f"Cloning {url}", file=sys.stderr)
        partial = folder.with_name(f"{name}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            git(folder.parent, "clone", "--bare", "--", url, partial.name)
        except CalledProcessError as error:
            raise StudyError(f"cannot clone {url}: {error.stderr}") from error
        partial.rename(folder)
    return folder


@dataclass(frozen=True)
class Place:
    folder: Path
    project: Project
    entry: Selection
    python: str

    @property
    def checkout(self) -> Path:
        return self.folder / "checkout"

    def create(self, clone: Path, suite_at: str) -> None:
        """The suite stays as it is at `suite_at`, whichever commits are measured."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            if not self.checkout.exists():
                git(self.folder, "clone", "--shared", "--no-checkout", str(clone), "checkout")
            git(self.checkout, "checkout", "--force", "--detach", suite_at)
        except CalledProcessError as error:
            raise StudyError(f"{self.entry.project} at {suite_at}: {error.stderr}") from error
        if self.project.tool == "asv":
            self._write_asv_suite()
        # The notes of what was built hold the suite's ids, which an edit to the list can change.
        stamp, suite = self.folder / "suite.txt", "\n".join([suite_at, *self.files])
        if stamp.exists() and stamp.read_text() != suite:
            shutil.rmtree(self.tools().folder / "built", ignore_errors=True)
        write_atomically(stamp, suite)

    def commit(self, revision: str) -> str:
        return git(self.checkout, "rev-parse", "--verify", f"{revision}^{{commit}}").strip()

    @cached_property
    def package_file(self) -> PurePosixPath:
        return package_file(self.checkout, self.entry.project)

    @property
    def files(self) -> list[str]:
        """The selected part of the suite, from the project's root."""
        suite = self.project.suite
        return [f"{suite}/{module}.py" for module in self.entry.modules] or [suite]

    @property
    def asv_suite(self) -> Path:
        # Under the same name, as a suite may import itself.
        return self.folder / "suite" / Path(self.project.suite).name

    def tools(self, cases: Sequence[str] = ()) -> Tools:
        """For these cases, or for all."""
        flags = [f"--environment={self._environment}"]
        flags += [f"--suite={path}" for path in self._suite]
        flags += [f"--bench=^{re.escape(case)}$" for case in cases]
        return Tools(self._config, flags)

    def ids(self, base: str, head: str) -> list[str]:
        """Those from which the cases are selected. Both sides are built to find them."""
        found = [id for id in self.tools().listed(base, head) if re.search(self.entry.among, id)]
        if not found:
            raise StudyError(f"no case of {self.entry.project} matches {self.entry.among!r}")
        return found

    def forget_caches(self) -> None:
        """The environment, the builds and the traces. pip and uv keep their downloads."""
        shutil.rmtree(self._loaded.state_dir, ignore_errors=True)

    @cached_property
    def installed(self) -> Installed:
        apart = self.asv_suite.parent if self.project.tool == "asv" else self._without_package()
        return Installed(self._loaded, apart, [self._environment])

    @property
    def _environment(self) -> str:
        return f"virtualenv:{self.python}"

    @property
    def _config(self) -> Path:
        if self.project.tool == "asv":
            return self.folder / "asv.conf.json"
        found = (self.checkout / name for name in ("pyproject.toml", "setup.py"))
        return next(filter(Path.exists, found))

    @property
    def _suite(self) -> list[Path]:
        return [] if self.project.tool == "asv" else [self.checkout / file for file in self.files]

    @cached_property
    def _loaded(self) -> Loaded:
        return load_project(self._config, suite=self._suite)

    def _write_asv_suite(self) -> None:
        """Both tools import every module to list the cases, so the others are left out."""
        shutil.rmtree(self.asv_suite, ignore_errors=True)
        shutil.copytree(self.checkout / self.project.suite, self.asv_suite)
        for file in self.asv_suite.glob("*.py") if self.entry.modules else ():
            if file.stem not in ("__init__", *self.entry.modules):
                file.unlink()
        suite = self.asv_suite.relative_to(self.folder).as_posix()
        own = {"project": self.entry.project, "benchmark_dir": suite}
        packages = dict.fromkeys(self.project.requires, "")
        matrix = {"matrix": {"req": packages}} if packages else {}
        write_atomically(self._config, json.dumps(_ASV_CONFIG | own | matrix, indent=1))

    def _without_package(self) -> Path:
        """A copy of the checkout, in which an import can only find the build."""
        apart = self.folder / "apart"
        shutil.rmtree(apart, ignore_errors=True)
        ignore = shutil.ignore_patterns(".*")
        shutil.copytree(self.checkout, apart, ignore=ignore, symlinks=True)
        package, suite = self.package_file.parent, PurePosixPath(self.project.suite)
        shutil.rmtree(apart / package)
        if suite.is_relative_to(package):
            shutil.copytree(self.checkout / suite, apart / suite)
        return apart
