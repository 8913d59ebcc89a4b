"""One environment that builds are made in, as a cell of the matrix."""

from msgspec import Struct

from pairbench.records.suite import Environment

#: The types that are plain virtual environments.
VENV_TYPES = ("virtualenv", "uv")
#: The types that take their packages from conda channels.
CONDA_TYPES = ("conda", "mamba", "rattler", "micromamba")


class Interpreter(Struct, frozen=True):
    path: str
    #: `sys.version`
    version: str
    modified: int


class Cell(Struct, frozen=True, kw_only=True):
    """An environment, and what it takes to make it."""

    environment: Environment
    #: The type of environment.
    tool: str
    #: What the tool itself installs, and from which conda channels.
    packages: list[str] = []
    channels: list[str] = []
    #: The same in the matrix's spelling, where asv runs the tool.
    matrix_row: dict[str, str] = {}
    #: The arguments of each `pip install` that follows.
    installs: list[list[str]] = []
    #: The canonical names of the packages whose versions no commit may move.
    pins: list[str] = []
    #: Those of the environment's variables that builds see too.
    build_variables: dict[str, str] = {}
    #: None where the tool brings a Python of its own.
    interpreter: Interpreter | None = None
