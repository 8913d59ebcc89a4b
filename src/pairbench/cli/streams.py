"""Standard streams whose failure costs neither the run nor its output files."""

import io
import os
import select
from typing import Any, TextIO


class Outlet(io.FileIO):
    """Keeps its first error instead of raising it, and drops all that comes after."""

    error: OSError | None = None

    def write(self, data: Any, /) -> int:
        while self.error is None:
            try:
                written: int | None = super().write(data)
            except OSError as error:
                self.error = error
                break
            if written is not None:
                return written
            # A full pipe that the parent made non-blocking, as Node.js does.
            select.select([], [self], [])
        return len(data)


def guarded(stream: TextIO | None) -> tuple[TextIO, Outlet]:
    """Python has None for a stream that the caller closed."""
    outlet = Outlet(stream.fileno(), "w", closefd=False) if stream else Outlet(os.devnull, "w")
    encoding = stream.encoding if stream else "utf-8"
    text = io.TextIOWrapper(
        io.BufferedWriter(outlet), encoding, "backslashreplace", line_buffering=True
    )
    return text, outlet
