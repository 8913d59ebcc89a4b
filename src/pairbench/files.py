"""Writing a file so that a kill or a full disk leaves its earlier contents whole."""

import os
import secrets
from pathlib import Path

from pairbench.errors import PairbenchError


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` in one step, creating its folder. Text is written as UTF-8."""
    data = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():
            # A rename would replace a device or a pipe, such as /dev/stdout, instead of filling it.
            path.write_bytes(data)
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        raise PairbenchError(
            f"cannot write {path}: {error.strerror}. Its earlier contents are unchanged; "
            "free some space or choose another path"
        ) from error


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not *.json: asv reads every such file in a results folder as a result.
    draft = path.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
