"""Reading asv.conf.json, without asv: importing it takes longer than all else before a sample."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec

from pairbench.errors import UserError
from pairbench.project.config.project import Commands, Project, Recipe
from pairbench.project.config.settings import nearest, parse_duration, read_pattern
from pairbench.project.config.text import locate_repo, read_text
from pairbench.records.settings import LaunchMethod, Settings
from pairbench.records.suite import Suite

ASV_NAMES = ("asv.conf.json", "asv.conf.jsonc")
_COMMENT_LINE = re.compile(r"^[ \t]*//.*", re.MULTILINE)


class AsvKeys(msgspec.Struct, frozen=True, kw_only=True):
    """The keys of asv's that pairbench reads itself, with asv's defaults."""

    repo: str = ""
    project: str = "project"
    repo_subdir: str = ""
    dvcs: str | None = None
    branches: tuple[str | None, ...] = ()
    environment_type: str | None = None
    pythons: tuple[str, ...] = ()
    matrix: dict[str, Any] = msgspec.field(default_factory=dict)
    include: tuple[dict[str, Any], ...] = ()
    exclude: tuple[dict[str, Any], ...] = ()
    conda_channels: tuple[str, ...] = ()
    conda_environment_file: str | None = None
    plugins: tuple[str, ...] = ()
    build_command: list[str] | str | None = None
    install_command: list[str] | str | None = None
    uninstall_command: list[str] | str | None = None
    install_timeout: Annotated[float, msgspec.Meta(gt=0)] = 600.0
    build_cache_size: int | None = None
    benchmark_dir: str = "benchmarks"
    env_dir: str = "env"
    results_dir: str = "results"
    html_dir: str = "html"
    show_commit_url: str = "#"
    launch_method: LaunchMethod = "auto"
    default_benchmark_timeout: float | str = 60.0
    regressions_first_commits: dict[str, str | None] = msgspec.field(default_factory=dict)
    regressions_thresholds: dict[str, float] = msgspec.field(default_factory=dict)


def read_asv_conf(path: Path) -> tuple[Project, Any]:
    """The project as asv's own keys describe it, and the file's "pairbench" object."""
    document = _parse(path)
    own = document.pop("pairbench", None)
    keys = msgspec.convert(document, AsvKeys)
    suite, envs, results, html = (
        (path.parent / name).resolve()
        for name in (keys.benchmark_dir, keys.env_dir, keys.results_dir, keys.html_dir)
    )
    recipe = Recipe(
        subdir=keys.repo_subdir,
        build_command=_commands(keys.build_command),
        install_command=_commands(keys.install_command),
        uninstall_command=_commands(keys.uninstall_command),
        timeout=keys.install_timeout,
        cache_size=keys.build_cache_size,
        environment_type=keys.environment_type,
        has_plugins=bool(keys.plugins),
        conda_channels=keys.conda_channels,
        conda_file=keys.conda_environment_file or Recipe().conda_file,
        asv=document,
    )
    timeout = parse_duration(keys.default_benchmark_timeout)
    project = Project(
        name=keys.project,
        path=path,
        repo=locate_repo(keys.repo, path.parent),
        is_mercurial=keys.dvcs == "hg",
        branches=keys.branches,
        state_dir=envs / "pairbench",
        results_dir=results,
        suite=Suite(folder=suite, not_suite=(envs, results, html)),
        recipe=recipe,
        settings=Settings(launch_method=keys.launch_method, timeout=timeout),
        show_commit_url=None if keys.show_commit_url in ("", "#") else keys.show_commit_url,
        first_commits=_by_pattern(keys.regressions_first_commits),
        step_thresholds=_by_pattern(keys.regressions_thresholds),
    )
    return project, own


def _commands(setting: list[str] | str | None) -> Commands:
    if setting is None:
        return None
    return tuple(filter(None, [setting] if isinstance(setting, str) else setting))


def _by_pattern(values: Mapping[str, Any]) -> dict[str, Any]:
    return {read_pattern(pattern): value for pattern, value in values.items()}


def _parse(path: Path) -> dict[str, Any]:
    text = read_text(path)
    if not text.strip():
        raise UserError("it is empty; create a config with `asv quickstart`")
    document = _decode(text)
    if not isinstance(document, dict):
        raise UserError("an asv config is one JSON object, in { }")
    if document.pop("version", None) != 1:
        raise UserError('an asv config needs "version": 1, a number without quotes')
    if not document.get("repo"):
        raise UserError('"repo" is missing; it is "." where the config is at the top of a checkout')
    for key in document.keys() - {"pairbench"}:
        if key[:1] in "pP" and nearest(key, ["pairbench"], cutoff=0.85):
            raise UserError(f'unknown key "{key}"; did you mean "pairbench"?')
    return {key: value for key, value in document.items() if value is not None}


def _decode(text: str) -> Any:
    """json5 is the authority, but it is so slow that the usual config is kept from it."""
    try:
        try:
            return json.loads(_COMMENT_LINE.sub("", text))
        except ValueError:
            import json5

            return json5.loads(text if "/*" in text else _COMMENT_LINE.sub("", text))
    except ValueError as error:
        raise UserError(re.sub(r"^<string>:(\d+)", r"line \1:", str(error))) from error
