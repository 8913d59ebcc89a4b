"""The failures that users see as a message rather than as a traceback."""


class PairbenchError(Exception):
    """A failure whose message names the cause and the next step."""

    exit_code = 3


class UserError(PairbenchError):
    """The call, the config or an input file is wrong."""

    exit_code = 2


class NothingSelected(UserError):
    """The suite has no case that the options ask for."""


class BuildError(PairbenchError):
    """An environment or a commit did not build. The message holds the command and its output."""
