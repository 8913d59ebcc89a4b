"""Running the commands of a build in its environment."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pairbench.errors import BuildError
from pairbench.project.builds.asv.variables import asv_variables
from pairbench.project.builds.background import check_for_interrupt
from pairbench.project.builds.cells import Cell
from pairbench.project.config.project import Project
from pairbench.project.git.command import without_logins

#: The end of a failed command's output that is shown: enough for a compiler's last errors.
_TAIL = 6000
#: Seconds between looks at whether a command has written anything.
_LOOK_EVERY = 0.25


@dataclass(frozen=True)
class Shell:
    """Runs commands for one environment, without a terminal."""

    project: Project
    cell: Cell
    prefix: Path
    #: The commit that is installed there, if any.
    commit: str | None = None

    @property
    def variables(self) -> dict[str, str]:
        return asv_variables(self.project, self.cell, self.prefix, self.commit)

    def run(
        self,
        command: Sequence[str | Path],
        *,
        folder: Path | None = None,
        variables: Mapping[str, str] | None = None,
        codes: Container[int] | None = (0,),
    ) -> str:
        """Return the output. `codes` are the exit codes that count as success; None means all."""
        shown = without_logins(shlex.join(map(str, command)))
        limit = self.project.recipe.timeout
        # A `uv pip` among the project's commands must not find the user's own environment.
        environ = self.variables | {"VIRTUAL_ENV": str(self.prefix), **(variables or {})}
        # A file, since a compiler's server may keep a pipe open long after the command has ended.
        with tempfile.TemporaryFile() as log:
            try:
                process = subprocess.Popen(
                    command,
                    cwd=folder or self.project.root,
                    env=environ,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
            except OSError as error:
                raise BuildError(f"`{shown}` could not start: {error}") from error
            code = _wait(process, log.fileno(), limit)
            log.seek(0)
            output = log.read().decode(errors="replace").strip()
        if code is None:
            what = f'was silent for longer than "install_timeout", {limit:g} s'
            raise BuildError(f"`{shown}` {what}:\n{tail(output)}")
        if codes is not None and code not in codes:
            raise BuildError(f"`{shown}` exited with code {code}:\n{tail(output)}")
        return output

    def compile(self, paths: Sequence[Path]) -> None:
        """Write bytecode for the files under `paths`, passing over those with errors."""
        if paths:
            self.run(["python", "-Im", "compileall", "-qq", *paths], codes=None)


def tail(output: str) -> str:
    shown = without_logins(output)
    return shown if len(shown) <= _TAIL else f"[...]{shown[-_TAIL:]}"


def _wait(process: "subprocess.Popen[bytes]", log: int, timeout: float) -> int | None:
    """None after `timeout` without output. Then, as on an interrupt, its descendants end too."""
    size, heard = 0, time.monotonic()
    try:
        while time.monotonic() - heard < timeout:
            check_for_interrupt()
            with suppress(subprocess.TimeoutExpired):
                return process.wait(_LOOK_EVERY)
            if size != (size := os.fstat(log).st_size):
                heard = time.monotonic()
        return None
    finally:
        if process.returncode is None:
            import psutil

            root = psutil.Process(process.pid)
            for member in [root, *root.children(recursive=True)]:
                with suppress(psutil.Error):
                    member.kill()
            process.wait()
