"""Which cases of a `pairs` run belong to one optimization, and what is written about it."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from pairbench.errors import UserError
from pairbench.records.report import PairSource
from pairbench.records.run import Run


def read_pairs(
    runs: Sequence[Run], code: Path | None = None, docs: Path | None = None
) -> list[PairSource]:
    """One for each benchmark module. `code` has MODULE/before.py, and `docs` has MODULE.md."""
    names = (case.name for run in runs if run.kind == "pairs" for case in run.cases)
    return [_read_pair(source, code, docs) for source in dict.fromkeys(map(_module_of, names))]


def _module_of(name: str) -> PairSource:
    """pytest's and pyperf's names start with a file, and asv's with a module."""
    file, colons, _ = name.partition("::")
    if colons:
        return PairSource(name=PurePosixPath(file).stem, prefix=file + colons)
    module, dot, _ = name.partition(".")
    return PairSource(name=module, prefix=module + dot)


def _read_pair(source: PairSource, code: Path | None, docs: Path | None) -> PairSource:
    # The name comes from a run file, and must not lead out of the folders.
    if Path(source.name).name != source.name or source.name == "..":
        return source
    before, after = (
        _read_text(code and code / source.name / name) for name in ("before.py", "after.py")
    )
    path = docs and docs / f"{source.name}.md"
    if page := _read_text(path):
        source = replace(source, page=page, page_path=path)
    return replace(source, before=before, after=after) if before and after else source


def _read_text(path: Path | None) -> str:
    try:
        return path.read_text(encoding="utf-8-sig") if path and path.is_file() else ""
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text; save it again as UTF-8") from error
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
