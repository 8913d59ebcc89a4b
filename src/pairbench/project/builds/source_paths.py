"""Where an installed file lies in the repository."""

from collections.abc import Callable
from functools import cache
from glob import escape
from pathlib import Path

from pairbench.project.config.project import Project


def locator(project: Project) -> Callable[[str], str]:
    """Paths from the repository's root, for the files that the working tree has."""
    repository = project.repo if isinstance(project.repo, Path) else project.root
    code = project.source_dir
    folders = [project.suite.folder.parent, code, code / "src", code / "lib", code.parent]

    @cache
    def locate(file: str) -> str:
        # By its package, as base may have a file that the working tree has lost.
        package = Path(file).parts[0]
        for folder in folders:
            if folder.is_relative_to(repository) and (folder / package).exists():
                return str(folder.relative_to(repository) / file)
        # A sibling's folder may have any name, and several may share a namespace package.
        for depth in ("*/src", "*/*/src", "*", "*/*"):
            for path in sorted(repository.glob(f"{depth}/{escape(file)}")):
                folder = path.parents[len(Path(file).parts) - 1]
                if any((each / "pyproject.toml").exists() for each in (folder, folder.parent)):
                    return str(path.relative_to(repository))
        return file

    return locate
