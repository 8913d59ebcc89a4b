"""What `benchmark.pedantic` calls a round: a setup, some calls, and a teardown."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any


class Rounds:
    #: Makes one call, with the arguments of the round that is open.
    call: Callable[[], Any]

    def __init__(
        self,
        target: Callable[..., Any],
        args: Any,
        kwargs: dict[str, Any],
        setup: Callable[..., Any] | None = None,
        teardown: Callable[..., Any] | None = None,
        iterations: int = 1,
        warmup_rounds: int = 0,
    ) -> None:
        self._target, self._teardown = target, teardown
        self._given = self._current = tuple(args), kwargs
        self._setup = setup
        if setup and (args or kwargs) and _wants_arguments(setup):
            self._setup = functools.partial(setup, *args, **kwargs)
        self._warmup_rounds = warmup_rounds
        self.iterations = iterations
        self.resets = bool(setup or teardown)
        # A partial adds no frame of Python to a call that may take nanoseconds.
        self._partial: Any = functools.partial(_unset)
        self._bind()
        self.call = self._partial if args or kwargs or setup else target

    def begin(self) -> None:
        """Warm up, and open the first round."""
        self._open()
        for _ in range(self._warmup_rounds):
            for _ in range(self.iterations):
                self.call()
            self.reset()

    def reset(self) -> None:
        self.end()
        self._open()

    def end(self) -> None:
        if self._teardown:
            args, kwargs = self._current
            self._teardown(*args, **kwargs)

    def once(self, around: Callable[[Callable[[], Any]], Any] = lambda call: call()) -> Any:
        """A round of one call, which is made by `around`."""
        self._open()
        result = around(self.call)
        self.end()
        return result

    def state(self) -> list[Any]:
        """What `setup` may have made: the arguments, or what it shares with the target."""
        owners = (self._target, self._setup)
        names = ("__self__", "__closure__", "__globals__")
        return [self._current, *(getattr(each, name, None) for name in names for each in owners)]

    def _open(self) -> None:
        made = self._setup() if self._setup else None
        if made and any(self._given):
            raise TypeError("`setup` returns the arguments, so `args` and `kwargs` cannot be given")
        self._current = made or self._given
        self._bind()

    def _bind(self) -> None:
        """The engine keeps `call`, so new arguments go into the same object."""
        args, kwargs = self._current
        self._partial.__setstate__((self._target, tuple(args), dict(kwargs), None))


def _unset() -> None:
    raise NotImplementedError


def _wants_arguments(setup: Callable[..., Any]) -> bool:
    """CodSpeed hands the target's arguments to `setup`, and pytest-benchmark hands it none."""
    try:
        inspect.signature(setup).bind()
    except TypeError:
        return True
    except ValueError:
        return False
    return False
