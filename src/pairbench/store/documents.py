"""JSON files. One that is read may be cut off, foreign, newer than this release or too large."""

import codecs
import gzip
import zlib
from pathlib import Path
from typing import TypeVar

import msgspec

from pairbench.errors import UserError
from pairbench.files import write_atomically
from pairbench.records.text import encodable

T = TypeVar("T")

#: A round of 12 pairs takes about 600 bytes, so this holds 10,000 cases of 150 rounds each.
MAX_BYTES = 1 << 30


class _Header(msgspec.Struct):
    format: int


def write_document(record: object, path: Path) -> None:
    """Write strict JSON, replacing `path` in one step."""
    try:
        data = msgspec.json.encode(record)
    except UnicodeEncodeError:
        data = msgspec.json.encode(encodable(msgspec.to_builtins(record)))
    data += b"\n"
    write_atomically(path, gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)


def read_document(path: Path, shape: type[T], what: str, newest_format: int) -> T:
    """Read one of pairbench's own files, which carry their version under `format`.

    `what` names the kind of file in messages, as in "run file".
    """
    data = read_json(path)
    found = decode(data, _Header, path, what).format
    if found > newest_format:
        raise UserError(
            f"{path} has format {found}, and this pairbench reads up to format {newest_format}; "
            "upgrade pairbench"
        )
    if found < 1:
        raise UserError(f"{path} is not a {what}: there is no format {found}")
    return decode(data, shape, path, what)


def read_json(path: Path) -> bytes:
    """The JSON text in `path`, unzipped if it is named *.gz, and within the limit."""
    try:
        # A pipe or an archive has no size to ask for, so reading stops at the limit too.
        data = None if path.stat().st_size > MAX_BYTES else _read_within_limit(path)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise UserError(f"{path} is cut off or is not a gzip file: {error}") from error
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    if data is None:
        raise UserError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB")
    return data.removeprefix(codecs.BOM_UTF8)


def decode(data: bytes, shape: type[T], path: Path, what: str) -> T:
    """Turn what `read_json` gave into a record."""
    try:
        return msgspec.json.decode(data, type=shape)
    except msgspec.ValidationError as error:
        raise UserError(f"{path} is not a {what}: {error}") from error
    except RecursionError:
        raise UserError(f"{path} is nested too deeply to be a {what}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if not data.strip():
            problem = "is empty; copy or write it again"
        elif "truncated" in str(error) or (data[:1] == b"{" and data.rstrip()[-1:] != b"}"):
            problem = "is cut off; copy or write it again"
        else:
            problem = f"is not a {what}, which is JSON in UTF-8: {error}"
        raise UserError(f"{path} {problem}") from error


def _read_within_limit(path: Path) -> bytes | None:
    blocks: list[bytes] = []
    size = 0
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
        while block := stream.read(1 << 24):
            size += len(block)
            if size > MAX_BYTES:
                return None
            blocks.append(block)
    return b"".join(blocks)
