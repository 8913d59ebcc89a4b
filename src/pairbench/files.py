"""Writing files so that a kill, a full disk or a second writer leaves earlier contents whole."""

import os
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pairbench.errors import PairbenchError, UserError

#: What a kill during a write leaves. Not *.json: asv reads each of those in a results folder.
DRAFT_NAME = re.compile(r"\.[0-9a-f]{12}\.tmp")


def is_stream(path: Path) -> bool:
    """A device, a pipe or an open descriptor, which a rename would replace instead of filling."""
    descriptor = re.fullmatch(r"/dev/(stdout|stderr|fd/\d+)", str(path))
    return bool(descriptor) or path.is_char_device() or path.is_fifo()


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` in one step, creating its folder. Text is written as UTF-8."""
    data = content.encode() if isinstance(content, str) else content
    try:
        if is_stream(path):
            with path.open("ab") as stream:
                stream.write(data)
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        raise PairbenchError(
            f"cannot write {path}: {error.strerror}. Its earlier contents are unchanged; "
            "free some space or choose another path"
        ) from error


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(
    path: Path,
    *,
    shared: bool = False,
    wait: bool = True,
    on_wait: Callable[[], None] = lambda: None,
) -> Iterator[int]:
    """Lock a folder, or a file that is created if need be, for as long as the descriptor is open.

    Without `wait`, a lock that is taken raises BlockingIOError.
    """
    import portalocker

    mode = portalocker.LOCK_SH if shared else portalocker.LOCK_EX
    while True:
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR | os.O_CREAT, 0o666)
        try:
            try:
                portalocker.lock(descriptor, mode | portalocker.LOCK_NB)
            except portalocker.AlreadyLocked:
                if not wait:
                    raise BlockingIOError(f"{path} is locked") from None
                on_wait()
                portalocker.lock(descriptor, mode)
            # Its holder may have removed the file, and a lock on it would then guard nothing.
            if os.fstat(descriptor).st_nlink:
                yield descriptor
                return
        finally:
            os.close(descriptor)


@contextmanager
def locked_results(folder: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Locks the folder itself: results are often committed, and a lock file would be too."""
    with ExitStack() as held:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            held.enter_context(locked(folder, on_wait=on_wait))
        except OSError as error:
            raise UserError(
                f"cannot store results in {folder}: {error.strerror}; "
                "choose a folder that can be written"
            ) from error
        yield
