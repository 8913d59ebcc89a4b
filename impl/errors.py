"""TensorFlow's status codes, as exceptions."""


class StatusError(Exception):
    """A status other than OK."""


class InvalidArgumentError(StatusError):
    """An input is malformed, or does not fit the others."""


class NotFoundError(StatusError):
    """A node lacks an attr."""


class AlreadyExistsError(StatusError):
    """A name that a rewrite needs is taken."""


class UnimplementedError(StatusError):
    """The input may be valid, but uses an operation or a type that this port lacks."""
