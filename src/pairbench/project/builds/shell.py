"""Running the commands of a build in its environment."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pairbench.errors import BuildError
from pairbench.project.builds.matrix import Cell
from pairbench.project.config.project import Project
from pairbench.project.git.command import callers_variables, without_logins

#: The end of a failed command's output that is shown: enough for a compiler's last errors.
_TAIL = 6000


def asv_variables(project: Project, cell: Cell, prefix: Path) -> dict[str, str]:
    """The process environment that asv gives whatever it runs in `prefix`."""
    variables = callers_variables() | cell.build_variables
    variables.pop("PYTHONPATH", None)
    if "ASV_PYTHONPATH" in variables:
        variables["PYTHONPATH"] = variables.pop("ASV_PYTHONPATH")
    if cell.tool == "conda":
        variables["PYTHONNOUSERSITE"] = "True"
    return variables | {
        "ASV": "true",
        "ASV_PROJECT": project.name,
        "ASV_CONF_DIR": str(project.root),
        "ASV_ENV_NAME": cell.environment.name,
        "ASV_ENV_DIR": str(prefix),
        "ASV_ENV_TYPE": cell.tool,
        "PATH": f"{prefix / 'bin'}{os.pathsep}{variables.get('PATH', os.defpath)}",
        "PIP_USER": "false",
    }


@dataclass(frozen=True)
class Shell:
    """Runs commands for one environment, without a terminal and within `install_timeout`."""

    project: Project
    cell: Cell
    prefix: Path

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
        environ = asv_variables(self.project, self.cell, self.prefix)
        # A `uv pip` among the project's commands must not find the user's own environment.
        environ |= {"VIRTUAL_ENV": str(self.prefix), **(variables or {})}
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
            code = _wait(process, self.project.keys.install_timeout)
            log.seek(0)
            output = log.read().decode(errors="replace").strip()
        if code is None:
            limit = self.project.keys.install_timeout
            raise BuildError(f'`{shown}` ran past "install_timeout", {limit:g} s:\n{tail(output)}')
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


def _wait(process: "subprocess.Popen[bytes]", timeout: float) -> int | None:
    """None for a timeout. Then, as on an interrupt, its descendants are ended too."""
    try:
        return process.wait(timeout)
    except subprocess.TimeoutExpired:
        return None
    finally:
        if process.returncode is None:
            import psutil

            root = psutil.Process(process.pid)
            for member in [root, *root.children(recursive=True)]:
                with suppress(psutil.Error):
                    member.kill()
            process.wait()
