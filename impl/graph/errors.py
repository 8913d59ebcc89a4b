"""The status codes of TensorFlow that graphs can give rise to."""


class StatusError(Exception):
    """A status other than OK."""


class InvalidArgumentError(StatusError):
    """The graph, a feed or a fetch is wrong."""


class NotFoundError(StatusError):
    """A node lacks an attr."""


class AlreadyExistsError(StatusError):
    """A name that a rewrite needs is taken."""


class UnimplementedError(StatusError):
    """The graph may be valid, but uses an op or a dtype that this port lacks."""
