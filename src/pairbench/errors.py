"""The failures that users see as a message rather than as a traceback."""

from typing import Final


class ExitCode:
    """As in docs/reference.md."""

    PASSED: Final = 0
    WORSE: Final = 1
    MISUSED: Final = 2
    BROKEN: Final = 3
    DOUBTFUL: Final = 4
    INTERRUPTED: Final = 130


class PairbenchError(Exception):
    """A failure whose message names the cause and the next step."""

    exit_code: int = ExitCode.BROKEN


class UserError(PairbenchError):
    """The call, the config or an input file is wrong."""

    exit_code = ExitCode.MISUSED


class NothingSelected(UserError):
    """The suite has no case that the options ask for."""


class BuildError(PairbenchError):
    """An environment or a commit did not build. The message holds the command and its output."""
