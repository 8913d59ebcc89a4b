"""Finding the project around the current folder, and applying the settings and flags to it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pairbench.errors import UserError
from pairbench.project.config.asv_conf import ASV_NAMES, read_asv_conf
from pairbench.project.config.project import Project
from pairbench.project.config.pyproject import (
    OWN_KEYS,
    PYPROJECT,
    TABLE,
    pairbench_table,
    read_pyproject,
)
from pairbench.project.config.settings import read_module, read_requirement, read_settings
from pairbench.project.config.text import blaming, locate_repo
from pairbench.project.git.ignored import placed
from pairbench.records.settings import Settings
from pairbench.records.suite import Suite

#: The settings that say what is measured. A flag for any of them replaces all.
_CASES = ("suite", "tests", "imports", "commands")
_PACKAGING = (PYPROJECT, "setup.py", "setup.cfg")
# pytest and pyperf wait for ever. This only ends a hang before most CI services end the job.
_PATIENCE = 1800.0


def read_project(config: Path | None = None, *, repo: str | Path | None = None) -> Project:
    """The project at `config` (a file or its folder), or the one nearest the current folder.

    This is for commands that measure nothing: the benchmarks are not searched for.
    """
    return _read(_locate(config, repo), repo)[0]


def load_project(
    config: Path | None = None,
    *,
    repo: str | Path | None = None,
    suite: Sequence[str | Path] = (),
    tests: Sequence[str] = (),
    imports: Sequence[str] = (),
    commands: Sequence[str] = (),
    requirements: Sequence[str] = (),
    memory: bool | None = None,
    needs_benchmarks: bool = True,
) -> Project:
    """The project with its suite. The keywords are flags, and `requirements` is `--with`.

    Unless it `needs_benchmarks`, a project that has none gets its import and its tests.
    """
    project, values = _read(_locate(config, repo, needed=False), repo)
    added = [read_requirement(text, Path.cwd()) for text in requirements]
    recipe = replace(project.recipe, requirements=(*project.recipe.requirements, *added))
    project = replace(project, recipe=recipe)
    if memory is not None:
        project = replace(project, settings=replace(project.settings, memory=memory))
    flags = list(map(str, suite)), tests, list(map(read_module, imports)), commands
    if any(flags):
        values |= dict(zip(_CASES, flags, strict=True), suite_from=Path.cwd())
    if any(map(values.get, _CASES)) or not project.suite.sources:
        project = _with_suite(project, values, needs_benchmarks)
    elif not (project.suite.folder / "__init__.py").is_file():
        raise UserError(
            f"{project.suite.folder} has no __init__.py, so it is no asv suite; "
            'create one, or correct "benchmark_dir" in the config'
        )
    return replace(project, suite=placed(project))


def _with_suite(project: Project, values: dict[str, Any], needs_benchmarks: bool) -> Project:
    from pairbench.project.config.stand_ins import stand_ins, usual_stand_ins
    from pairbench.project.config.suite_search import NoBenchmarks, describe, find_suite
    from pairbench.project.config.suite_tools import tools_of

    named, tests, imports, commands = (values.get(key, ()) for key in _CASES)
    start, pytest_args = values.get("suite_from", project.root), values.get("pytest_args", ())
    folder = project.source_dir if project.recipe.asv else project.root
    suite = Suite(folder=folder.resolve(), sources=(), not_suite=project.suite.not_suite)
    searched = [(start / name).resolve() for name in named if os.path.isdir(start / name)]
    notes = []
    if named or not (tests or imports or commands):
        try:
            suite = find_suite(
                folder,
                named,
                pytest_args=pytest_args,
                relative_to=start,
                not_suite=suite.not_suite,
                asv_folder=project.suite.folder.resolve() if project.recipe.asv else None,
            )
            if not named:
                searched, notes = [suite.folder], [describe(suite)]
        except NoBenchmarks:
            if needs_benchmarks or not any((folder / n).exists() for n in (".git", *_PACKAGING)):
                raise
            sources, note = usual_stand_ins(suite, pytest_args)
            suite, searched, notes = replace(suite, sources=sources), [suite.folder], [note]
    paths = [start / os.path.expanduser(name) for name in tests]
    others = stand_ins(suite, paths, imports, commands, pytest_args)
    suite = replace(suite, sources=(*suite.sources, *others))
    settings = project.settings
    only_asv = all(source.adapter == "asv" for source in suite.sources)
    if not only_asv and "timeout" not in values and settings.timeout == Settings().timeout:
        settings = replace(settings, timeout=_PATIENCE)
    return replace(
        project,
        suite=suite,
        searched=tuple(searched),
        recipe=replace(project.recipe, suite_needs=tools_of(suite)),
        settings=settings,
        notes=tuple(notes),
    )


def _read(path: Path, repo: str | Path | None) -> tuple[Project, dict[str, Any]]:
    """The project, and the settings as they were read, of which some concern only the suite."""
    if path.suffix.lower() == ".toml":
        project, own = read_pyproject(path), None
    else:
        with blaming(path):
            project, own = read_asv_conf(path)
    if repo is not None:
        project = _in_repo(project, locate_repo(str(repo), Path.cwd()))
    table = project.source_dir / PYPROJECT if project.recipe.asv else path
    values = _settings_in(table, beside_asv=table != path)
    with blaming(path):
        values |= read_settings(own, "pairbench", path.parent)
    standing = {key: values[key] for key in Settings.__struct_fields__ if key in values}
    recipe = replace(
        project.recipe,
        requirements=values.get("with", ()),
        extras=values.get("extras"),
        groups=values.get("groups"),
    )
    settings = replace(project.settings, **standing)
    return replace(project, settings=settings, recipe=recipe), values


def _in_repo(project: Project, repo: Path | str) -> Project:
    if isinstance(repo, Path) and not (repo / ".git").exists() and not (repo / "objects").is_dir():
        raise UserError(f"--repo {repo} is not the top of a git repository; check the path")
    if not project.recipe.asv and repo != project.repo:
        # Where the benchmarks lie in their own repository says nothing about the other one.
        project = replace(project, recipe=replace(project.recipe, subdir=""))
    return replace(project, repo=repo)


def _settings_in(path: Path, beside_asv: bool) -> dict[str, Any]:
    if beside_asv and not _mentions_pairbench(path):
        return {}
    table = pairbench_table(path)
    if beside_asv:
        # They name another suite, which the user has passed over by choosing the asv config.
        table = {key: value for key, value in table.items() if key not in _CASES}
    with blaming(path):
        return read_settings(table, TABLE, path.parent, others=OWN_KEYS)


def _mentions_pairbench(path: Path) -> bool:
    """Whatever else is wrong with this file is for the build to report."""
    with suppress(OSError):
        return b"pairbench" in path.read_bytes()
    return False


def _locate(
    config: Path | None, repo: str | Path | None, needed: bool = True, here: Path = Path()
) -> Path:
    """The config file. Scripts need no project around them, so it may be one that is not there."""
    if config and not config.exists():
        raise UserError(f"the config {config} does not exist; check the path after --config")
    if config and not config.is_dir():
        file = config.with_name(PYPROJECT) if config.name in _PACKAGING else config
        return file.parent.resolve() / file.name
    start = (config or here).resolve()
    folders = [start] if config else _up_to_the_checkouts_top(start)
    packages = [f / PYPROJECT for f in folders if any((f / n).exists() for n in _PACKAGING)]
    for file in filter(_mentions_pairbench, packages):
        if not pairbench_table(file).keys().isdisjoint(_CASES):
            return file
    for folder in folders:
        # One folder down too, as in benchmarks/.
        found = _asv_configs(folder) or ([] if config else _asv_configs(folder, "*/"))
        if len(found) > 1:
            listed = ", ".join(map(str, found))
            raise UserError(f"there are several asv configs ({listed}); choose one with --config")
        if found:
            return found[0].parent.resolve() / found[0].name
    if repo and not packages and not config and os.path.isdir(repo):
        return _locate(None, None, needed, Path(repo))
    if needed and not packages and not (folders[-1] / ".pairbench").is_dir():
        raise UserError(
            f"no pyproject.toml, setup.py or asv.conf.json in or near {start}; "
            "run this in a project's checkout, or name one with --config"
        )
    return packages[0] if packages else folders[-1] / PYPROJECT


def _up_to_the_checkouts_top(start: Path) -> list[Path]:
    folders = [start, *start.parents]
    top = next((n for n, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    return folders[: top + 1]


def _asv_configs(folder: Path, below: str = "") -> list[Path]:
    return sorted(path for name in ASV_NAMES for path in folder.glob(below + name))
