"""A commit that changes a real package and slows nothing."""

import re
from collections import Counter
from pathlib import Path, PurePosixPath

from study.git import git
from study.trials.records import StudyError

# No benchmark runs these, but they move what is allocated after them, as any commit does.
_UNRELATED = "".join(f"\n\ndef _study_{n}(value):\n    return value + {n}\n" for n in range(20))


def package_file(root: Path, project: str) -> PurePosixPath:
    """The `__init__.py` of the top-level package named as the project is, or else the largest."""
    paths = list(map(PurePosixPath, git(root, "ls-files").splitlines()))
    packages = {path.parent for path in paths if path.name == "__init__.py"}
    sizes = Counter(folder for path in paths for folder in path.parents)
    words = [project.lower().replace("-", "_"), *re.split(r"[-_.]", project.lower())]
    tops = sorted(folder for folder in packages if folder.parent not in packages)
    if not tops:
        raise StudyError(f"{project} has no package with an __init__.py, to add a commit to")
    return max(tops, key=lambda top: (top.name.lower() in words, sizes[top])) / "__init__.py"


def add_unused_functions(root: Path, start: PurePosixPath) -> None:
    """On the commit that is checked out. Made again, it has the same hash."""
    with (root / start).open("a", encoding="utf-8") as stream:
        stream.write(_UNRELATED)
    date = git(root, "log", "-1", "--format=%cI").strip()
    git(root, "commit", "--all", "--message", "Add functions that nothing calls", date=date)
