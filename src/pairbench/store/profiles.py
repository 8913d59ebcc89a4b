"""The files that `explain --json` writes."""

from pathlib import Path

import msgspec

from pairbench.records.profile import FORMAT, Explanations
from pairbench.store.documents import read_document, read_json


class _Kind(msgspec.Struct):
    kind: str


def is_explain_file(path: Path) -> bool:
    try:
        return msgspec.json.decode(read_json(path), type=_Kind).kind == "explain"
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return False


def load_explanations(path: Path) -> Explanations:
    return read_document(path, Explanations, "file from `pairbench explain`", FORMAT)
