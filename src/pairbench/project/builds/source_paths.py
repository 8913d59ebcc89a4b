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
        # A sibling in a workspace, whose folder may have any name.
        depths = ("*/src", "*/*/src", "*", "*/*")
        found = (path for depth in depths for path in repository.glob(f"{depth}/{escape(package)}"))
        for folder in (path.parent for path in found):
            if any((each / "pyproject.toml").exists() for each in (folder, folder.parent)):
                return str(folder.relative_to(repository) / file)
        return file

    return locate
