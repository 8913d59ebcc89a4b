"""A project, whichever file described it. All its paths are absolute."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from pairbench.errors import UserError
from pairbench.records.settings import Settings
from pairbench.records.suite import Suite

#: None asks for the default step, and an empty tuple for no step at all.
Commands = tuple[str, ...] | None


class Recipe(Struct, frozen=True, kw_only=True):
    """How a commit becomes a build."""

    #: The folder of the repository that holds the package.
    subdir: str = ""
    build_command: Commands = None
    install_command: Commands = None
    uninstall_command: Commands = None
    #: Seconds that a command may be silent; asv's default.
    timeout: float = 600.0
    cache_size: int | None = None
    #: From `--with` and the setting `with`. They win over every other requirement.
    requirements: tuple[str, ...] = ()
    #: What the suite needs beyond `extras` and `groups`, such as pytest.
    suite_needs: tuple[str, ...] = ()
    #: The project's extras and dependency groups to install. None for both means the usual ones.
    extras: tuple[str, ...] | None = None
    groups: tuple[str, ...] | None = None
    environment_type: str | None = None
    #: Whether the config has plugins, which may bring other types of environment.
    has_plugins: bool = False
    conda_channels: tuple[str, ...] = ()
    #: Relative to the config's folder.
    conda_file: str = "environment.yml"
    #: The asv config as parsed, if there is one. Only `builds/asv` looks inside.
    asv: dict[str, Any] | None = None

    @property
    def commands(self) -> list[str]:
        """All that it runs to build, install and uninstall."""
        settings = (self.build_command, self.install_command, self.uninstall_command)
        return [command for setting in settings for command in setting or ()]


class Project(Struct, frozen=True, kw_only=True):
    """A repository, a state folder, settings, a suite and a recipe."""

    name: str
    #: The config file, which need not exist.
    path: Path
    #: A folder, or a URL.
    repo: Path | str
    is_mercurial: bool = False
    #: The branches into which changes are merged. None is the repository's default branch.
    branches: tuple[str | None, ...] = ()
    #: Where pairbench keeps all that it can make again.
    state_dir: Path
    results_dir: Path
    suite: Suite
    #: The folders in which its files were found, and where another commit may have others.
    searched: tuple[Path, ...] = ()
    recipe: Recipe = Recipe()
    settings: Settings = Settings()
    show_commit_url: str | None = None
    #: By pattern of case ids: the commit at which the search for steps begins, and its threshold.
    first_commits: dict[str, str | None] = {}
    step_thresholds: dict[str, float] = {}
    #: What was chosen for the user, who should be told.
    notes: tuple[str, ...] = ()

    @property
    def root(self) -> Path:
        """The config's folder."""
        return self.path.parent

    @property
    def source_dir(self) -> Path:
        """The package's folder in the working tree, or else the config's."""
        return self.repo / self.recipe.subdir if isinstance(self.repo, Path) else self.root

    @property
    def generated_dirs(self) -> tuple[Path, ...]:
        """The folders of environments, results and reports, which hold no sources."""
        return (self.state_dir, *self.suite.not_suite)

    def make_state_dir(self) -> Path:
        """Create `state_dir`, hidden from git whether or not the project ignores it."""
        ignore = self.state_dir / ".gitignore"
        try:
            if not ignore.exists():
                self.state_dir.mkdir(parents=True, exist_ok=True)
                ignore.write_text("*\n")
        except OSError as error:
            key = "env_dir" if self.recipe.asv else "state_dir"
            raise UserError(
                f"cannot write in {self.state_dir}: {error.strerror}; "
                f'set "{key}" in {self.path.name} to a folder that can be written'
            ) from error
        return self.state_dir
