"""A copy of the project with one more commit, and configs for it. The clone is never changed."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from subprocess import CalledProcessError
from typing import Any

import json5

from pairbench.files import write_atomically
from study.git import git
from study.trials.records import StudyError

BASE, HEAD = "study-base", "study-head"
#: Only the added commit's package has this attribute.
MARKER = "_study_head"
# No benchmark runs these, but they move what is allocated after them, as any commit does.
_UNRELATED = "".join(f"\n\ndef _study_{n}(value):\n    return value + {n}\n" for n in range(20))


@dataclass(frozen=True)
class Workplace:
    folder: Path
    #: The name by which the project is imported.
    package: str
    #: The clone's own suite, and the repository that it measures.
    suite: Path
    source: Path

    @property
    def repository(self) -> Path:
        return self.folder / "repository"

    @property
    def config(self) -> Path:
        return self.folder / "asv.conf.json"

    @property
    def planted_config(self) -> Path:
        return self.folder / "planted.conf.json"

    @property
    def planted_suite(self) -> Path:
        # Under the same name, as a suite may import itself.
        return self.folder / "planted" / self.suite.name

    def commit(self, revision: str) -> str:
        root = self.repository if revision in (BASE, HEAD) else self.source
        try:
            return git(root, "rev-parse", "--verify", f"{revision}^{{commit}}").strip()
        except CalledProcessError:
            raise StudyError(f"{self.source} has no commit {revision}") from None


def find_config(clone: Path) -> Path:
    found = [*clone.glob("asv.conf.json*")] or [*clone.glob("*/asv.conf.json*")]
    if len(found) != 1:
        raise StudyError(f"{clone} has {len(found)} asv configs; name one with --config")
    return found[0]


def create(config: Path, repository: Path | None, folder: Path) -> Workplace:
    """The base is the commit that the project's repository has checked out."""
    try:
        text = config.read_text(encoding="utf-8-sig")
        document = json5.loads(text.replace("{conf_dir}", str(config.parent)))
    except (OSError, ValueError) as error:
        raise StudyError(f"cannot read the asv config {config}: {error}") from error
    named = repository or document.get("repo", ".")
    source = (repository or config.parent / named).resolve()
    if not (source / ".git").exists():
        raise StudyError(f"{named} is no local clone; clone the project, and name it with --repo")
    name = document.get("project", source.name)
    start = _package(git(source, "ls-files").splitlines(), name)
    suite = (config.parent / document.get("benchmark_dir", "benchmarks")).resolve()
    place = Workplace(folder, start.parent.name, suite, source)
    _add_commit(place, start)
    _write_configs(place, document, config.parent)
    return place


def _package(files: list[str], project: str) -> PurePosixPath:
    """The `__init__.py` of the top-level package named as the project is, or else the largest."""
    paths = list(map(PurePosixPath, files))
    packages = {path.parent for path in paths if path.name == "__init__.py"}
    sizes = Counter(folder for path in paths for folder in path.parents)
    words = [project.lower().replace("-", "_"), *re.split(r"[-_.]", project.lower())]
    tops = sorted(folder for folder in packages if folder.parent not in packages)
    if not tops:
        raise StudyError(f"{project} has no package with an __init__.py, to add a commit to")
    return max(tops, key=lambda top: (top.name.lower() in words, sizes[top])) / "__init__.py"


def _add_commit(place: Workplace, start: PurePosixPath) -> None:
    root, base = place.repository, place.commit("HEAD")
    if not root.exists():
        place.folder.mkdir(parents=True, exist_ok=True)
        (place.folder / ".gitignore").write_text("*\n")
        git(place.folder, "clone", "--shared", str(place.source), root.name)
    if git(root, "for-each-ref", "--format=%(parent)", f"refs/heads/{HEAD}").strip() == base:
        return
    git(root, "checkout", "--force", "-B", HEAD, base)
    git(root, "branch", "--force", BASE, base)
    with (root / start).open("a", encoding="utf-8") as stream:
        stream.write(f"{_UNRELATED}\n\n{MARKER} = True\n")
    date = git(root, "log", "-1", "--format=%cI").strip()
    git(root, "commit", "--all", "--message", "Add functions that nothing calls", date=date)


def _write_configs(place: Workplace, document: dict[str, Any], beside: Path) -> None:
    own = {
        "repo": str(place.repository),
        "branches": [BASE],
        "env_dir": "env",
        "results_dir": "results",
        # asv's own default keeps two, and would build again inside a trial.
        "build_cache_size": 100,
    }
    if file := document.get("conda_environment_file"):
        own["conda_environment_file"] = str(beside / file)
    for path, suite in (place.config, place.suite), (place.planted_config, place.planted_suite):
        write_atomically(path, json.dumps(document | own | {"benchmark_dir": str(suite)}, indent=1))
