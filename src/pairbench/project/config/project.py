"""Finding and reading a project's asv config.

Importing asv takes longer than all else before the first sample, so only `Project.conf` does it.
"""

import json
import re
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import msgspec

from pairbench.errors import UserError
from pairbench.project.config.settings import nearest, read_settings
from pairbench.records.settings import Settings

_NAMES = ("asv.conf.json", "asv.conf.jsonc")
#: asv's own template, with all its comments, has 9 kB.
_SIZE_LIMIT = 1_000_000
_COMMENT_LINE = re.compile(r"^[ \t]*//.*", re.MULTILINE)

Commands = list[str] | str | None


class AsvKeys(msgspec.Struct, frozen=True, kw_only=True):
    """The keys of asv's that pairbench reads itself, with asv's defaults."""

    repo: str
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
    build_command: Commands = None
    install_command: Commands = None
    uninstall_command: Commands = None
    install_timeout: Annotated[float, msgspec.Meta(gt=0)] = 600.0
    build_cache_size: int | None = None
    benchmark_dir: str = "benchmarks"
    env_dir: str = "env"
    results_dir: str = "results"
    html_dir: str = "html"
    show_commit_url: str = "#"


@dataclass(frozen=True)
class Project:
    """An asv config. All its paths are absolute, so the current folder does not matter."""

    path: Path
    keys: AsvKeys
    settings: Settings
    #: The file as parsed.
    document: dict[str, Any]

    @property
    def name(self) -> str:
        return self.keys.project

    @property
    def root(self) -> Path:
        """The config's folder, to which its paths are relative."""
        return self.path.parent

    @property
    def suite_dir(self) -> Path:
        return (self.root / self.keys.benchmark_dir).resolve()

    @property
    def results_dir(self) -> Path:
        return (self.root / self.keys.results_dir).resolve()

    @property
    def html_dir(self) -> Path:
        return (self.root / self.keys.html_dir).resolve()

    @property
    def env_dir(self) -> Path:
        return (self.root / self.keys.env_dir).resolve()

    @property
    def state_dir(self) -> Path:
        """Where pairbench keeps all that it can make again."""
        return self.env_dir / "pairbench"

    @property
    def show_commit_url(self) -> str | None:
        return None if self.keys.show_commit_url in ("", "#") else self.keys.show_commit_url

    @cached_property
    def conf(self) -> Any:
        """The config as an `asv.config.Config`, with absolute folders."""
        from asv.config import Config

        conf = Config()
        vars(conf).update(deepcopy(self.document))
        conf.benchmark_dir = str(self.suite_dir)
        conf.results_dir = str(self.results_dir)
        conf.html_dir = str(self.html_dir)
        conf.env_dir = str(self.env_dir)
        if (self.root / self.keys.repo).is_dir():
            conf.repo = str((self.root / self.keys.repo).resolve())
        return conf

    def make_state_dir(self) -> Path:
        """Create `state_dir`, hidden from git whether or not the project ignores `env_dir`."""
        ignore = self.state_dir / ".gitignore"
        try:
            if not ignore.exists():
                self.state_dir.mkdir(parents=True, exist_ok=True)
                ignore.write_text("*\n")
        except OSError as error:
            raise UserError(
                f"cannot write in {self.state_dir}: {error.strerror}; "
                f'set "env_dir" in {self.path.name} to a folder that can be written'
            ) from error
        return self.state_dir


def load_project(config: Path | None = None) -> Project:
    """Read the config at `config` (a file or its folder), or the one nearest the current folder."""
    path = _locate(config)
    try:
        document = _parse(path)
        keys = msgspec.convert(document, AsvKeys)
        return Project(path, keys, read_settings(document), document)
    except (UserError, msgspec.ValidationError) as error:
        raise UserError(f"{path}: {str(error).replace('`$.', '`')}") from None


def _locate(config: Path | None) -> Path:
    if config is None:
        found = _search(Path.cwd())
    elif config.is_dir():
        found = _configs_in(config)
    elif config.exists():
        found = [config]
    else:
        raise UserError(f"the config {config} does not exist; check the path after --config")
    if not found:
        raise UserError(
            f"no asv.conf.json in or near {config or Path.cwd()}; "
            "name one with --config, or create one with `asv quickstart`"
        )
    if len(found) > 1:
        listed = ", ".join(map(str, found))
        raise UserError(f"there are several asv configs ({listed}); choose one with --config")
    return found[0].parent.resolve() / found[0].name


def _search(start: Path) -> list[Path]:
    """Look here, then one folder down (as in benchmarks/), and so on up to the checkout's top."""
    folders = [start, *start.parents]
    top = next((n for n, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    for folder in folders[: top + 1]:
        if found := _configs_in(folder) or _configs_in(folder, "*/"):
            return found
    return []


def _configs_in(folder: Path, below: str = "") -> list[Path]:
    return sorted(path for name in _NAMES for path in folder.glob(below + name))


def _parse(path: Path) -> dict[str, Any]:
    document = _decode(_read(path))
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


def _read(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as stream:
            text = stream.read(_SIZE_LIMIT + 1)
    except OSError as error:
        raise UserError(f"cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UserError("it is not UTF-8 text; save it again as UTF-8") from error
    if len(text) > _SIZE_LIMIT:
        raise UserError("it is over 1 MB, too large for an asv config; check --config")
    if not text.strip():
        raise UserError("it is empty; create a config with `asv quickstart`")
    return text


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
    except RecursionError:
        raise UserError("it is nested too deeply for an asv config") from None
