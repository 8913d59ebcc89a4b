"""The steps that `changes` and `bisect` find."""

from msgspec import Struct


class Change(Struct, kw_only=True):
    """One case's move to a new level."""

    id: str
    name: str
    params: dict[str, str]
    env: str
    #: The new level over the old.
    ratio: float | None
    interval: tuple[float, float] | None
    #: The full hash of the likeliest first commit at the new level.
    commit: str
    #: The last commit surely at the old level, and the first surely at the new.
    commit_range: tuple[str, str]
