"""The environment variables that asv's documentation promises to builds and benchmarks."""

import os
from pathlib import Path

from pairbench.project.builds.cells import Cell
from pairbench.project.config.project import Project
from pairbench.project.git.command import callers_variables


def asv_variables(project: Project, cell: Cell, prefix: Path, commit: str | None) -> dict[str, str]:
    """All those of a process in `prefix`. With a commit, its checkout and wheel lie beside it."""
    variables = callers_variables() | cell.build_variables
    variables.pop("PYTHONPATH", None)
    if "ASV_PYTHONPATH" in variables:
        variables["PYTHONPATH"] = variables.pop("ASV_PYTHONPATH")
    if cell.tool in ("conda", "micromamba"):
        variables["PYTHONNOUSERSITE"] = "True"
    if commit:
        variables["ASV_COMMIT"] = commit
        variables["ASV_BUILD_DIR"] = str(prefix.with_name("project") / project.recipe.subdir)
        variables["ASV_BUILD_CACHE_DIR"] = str(prefix.with_name("wheels"))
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


def reads_checkout(project: Project) -> bool:
    """Whether the suite may read a build's whole checkout, which it can find only through these."""
    packages = [project.suite.folder] if project.recipe.asv else []
    for package in packages:
        inner = (file.parent for file in package.glob("*/__init__.py"))
        packages += [folder for folder in inner if not folder.is_symlink()]
    files = (file for package in packages for file in package.glob("*.py"))
    texts = (file.read_bytes() for file in files if file.is_file())
    return any(b"ASV_ENV_DIR" in text or b"ASV_BUILD_DIR" in text for text in texts)
