"""What the readers of both config files share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from pairbench.errors import UserError

#: asv's own template, with all its comments, has 9 kB.
_SIZE_LIMIT = 1_000_000


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as stream:
            text = stream.read(_SIZE_LIMIT + 1)
    except OSError as error:
        raise UserError(f"cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UserError("it is not UTF-8 text; save it again as UTF-8") from error
    if len(text) > _SIZE_LIMIT:
        raise UserError("it is over 1 MB, too large for a config; check --config")
    return text


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Put the file's name before whatever is found wrong with it."""
    try:
        yield
    except (UserError, msgspec.ValidationError) as error:
        raise UserError(f"{path}: {str(error).replace('`$.', '`')}") from None
    except RecursionError:
        raise UserError(f"{path}: it is nested too deeply for a config") from None


def locate_repo(text: str, folder: Path) -> Path | str:
    """A URL as it is, or a path taken from `folder`."""
    local = (folder / text).resolve()
    return text if re.match(r"[\w+.@-]+:", text) and not local.is_dir() else local
