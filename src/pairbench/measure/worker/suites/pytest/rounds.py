"""What `benchmark.pedantic` calls a round: a setup, some calls, and a teardown."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from .. import awaiting


class Rounds:
    """Its arguments are those of `pedantic`. Without `rounds`, their number is left open."""

    def __init__(
        self,
        target: Callable[..., Any],
        args: Any = (),
        kwargs: dict[str, Any] | None = None,
        setup: Callable[..., Any] | None = None,
        teardown: Callable[..., Any] | None = None,
        rounds: int = 0,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> None:
        self._target, self._teardown = target, teardown
        self._given = self._current = tuple(args or ()), kwargs or {}
        self._setup = setup
        if setup and (args or kwargs) and _wants_arguments(setup):
            self._setup = functools.partial(setup, *self._given[0], **self._given[1])
        self.count, self._warmup_rounds, self.iterations = rounds, warmup_rounds, iterations
        self.resets = bool(setup or teardown)
        self.awaits = inspect.iscoroutinefunction(target)
        if self.awaits:
            awaiting.event_loop()
        self._is_open = False
        #: What the last call of `time` returned.
        self.result: Any = None
        # Kept, because the partial lets go of it during its own call.
        self._function = self._first = self._look
        #: Makes one call with the open round's arguments, and adds no frame of Python to it.
        self.call: Any = functools.partial(self._first)

    def begin(self) -> None:
        """Warm up, and open the first round."""
        for _ in range(self._warmup_rounds):
            self.time(int)
        self._open()

    def reset(self) -> None:
        self.end()
        self._open()

    def end(self) -> None:
        was_open, self._is_open = self._is_open, False
        if was_open and self._teardown:
            self._teardown(*self._current[0], **self._current[1])

    def time(self, timer: Callable[[], float]) -> float:
        """One round, and the time of its calls."""
        self._open()
        calls, start = range(self.iterations), timer()
        for _ in calls:
            self.result = self.call()
        spent = timer() - start
        self.end()
        return spent

    def plain_call(self) -> Any:
        """As the plugins make it. A test may want to await the coroutine itself."""
        self._open()
        return self._target(*self._current[0], **self._current[1])

    def once(self) -> Any:
        result = self.plain_call()
        self.end()
        return result

    def state(self) -> list[Any]:
        """What `setup` may have made: the arguments, or what it shares with the target."""
        owners = (self._target, self._setup)
        names = ("__self__", "__closure__", "__globals__")
        return [self._current, *(getattr(each, name, None) for name in names for each in owners)]

    def _look(self, /, *args: Any, **kwargs: Any) -> Any:
        """Only its result tells whether a lambda makes a coroutine."""
        result = self._target(*args, **kwargs)
        self.awaits = inspect.iscoroutine(result)
        if self.awaits:
            return awaiting.finish(result)
        self._function = self._target
        self._bind()
        return result

    def _open(self) -> None:
        if self._is_open:
            return
        made = self._setup() if self._setup else None
        if made and any(self._given):
            raise TypeError("`setup` returns the arguments, so `args` and `kwargs` cannot be given")
        self._current, self._is_open = made or self._given, True
        self._bind()

    def _bind(self) -> None:
        """The engine keeps `call`, so new arguments go into the same object."""
        args, kwargs = self._current
        self.call.__setstate__((self._function, tuple(args), dict(kwargs), None))


def _wants_arguments(setup: Callable[..., Any]) -> bool:
    """CodSpeed hands the target's arguments to `setup`, and pytest-benchmark hands it none."""
    try:
        inspect.signature(setup).bind()
    except TypeError:
        return True
    except ValueError:
        return False
    return False
