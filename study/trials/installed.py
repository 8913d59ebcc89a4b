"""Running Python in a commit's build, without pairbench's engine."""

import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from pairbench.project.builds.builder import Builder
from pairbench.project.config.project import Project
from pairbench.project.git.revisions import Repository
from pairbench.records.progress import Silent
from study.trials.records import StudyError

_VERSION = "import importlib.metadata, sys; print(importlib.metadata.version(sys.argv[1]))"


class Installed:
    """The builds are pairbench's, so that every tool measures the same files."""

    def __init__(self, project: Project, folder: Path, environments: Sequence[str] = ()) -> None:
        #: Where the commands run. It must not hold the package, which would hide the build.
        self.folder = folder
        self._repository = Repository(project)
        self._builder = Builder(project, environments, Silent())

    def python(self, commit: str, *arguments: str | Path, excuse: str = "") -> tuple[str, float]:
        """What it prints, and the seconds that it takes. It may fail if it prints the `excuse`."""
        side = self._repository.resolve(commit)
        with self._builder.build(side, self._builder.environments[0]) as build:
            start = time.monotonic()
            command = [build.executable, *arguments]
            done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
            seconds = time.monotonic() - start
        output = done.stdout + done.stderr
        if done.returncode and not (excuse and excuse in output):
            raise StudyError(f"python {' '.join(map(str, arguments))} failed:\n{output}")
        return output, seconds

    def version(self, commit: str, package: str) -> str:
        return self.python(commit, "-c", _VERSION, package)[0].strip()
