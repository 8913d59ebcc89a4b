"""The history's own files: `<results_dir>/pairbench-history/<machine>/`.

Files are only ever added, each in one step, so a kill damages nothing and the folders of two
runners can be merged. None is named *.json, as asv would take it for one of its results.
"""

import secrets
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from msgspec.structs import replace

from pairbench.errors import UserError
from pairbench.files import locked_results
from pairbench.records.anchored import FORMAT, Link
from pairbench.records.run import Run
from pairbench.store.documents import read_document, write_document
from pairbench.store.runs import load_run, save_run

FOLDER = "pairbench-history"


def stored_machines(results_dir: Path) -> list[str]:
    return sorted({path.parent.name for path in (results_dir / FOLDER).glob("*/*.link")})


class HistoryStore:
    def __init__(self, results_dir: Path, machine: str) -> None:
        if not machine or "/" in machine or machine in (".", "..", FOLDER):
            raise UserError(f"{machine!r} cannot name a folder of results; give another --machine")
        self.folder = results_dir / FOLDER / machine
        self._count = 0

    def locked(self, on_wait: Callable[[], None]) -> AbstractContextManager[None]:
        """One call at a time: a second would choose other anchors, and disturb the timings."""
        return locked_results(self.folder, on_wait)

    def links(self) -> Iterator[Link]:
        """In the order in which they were added."""
        for path in sorted(self.folder.glob("[0-9]*.link")):
            number = path.name.partition("-")[0]
            self._count = max(self._count, int(number) if number.isdecimal() else 0)
            yield read_document(path, Link, "history file", FORMAT)

    def named(self, link: Link) -> Link:
        """`link` with the name of its run file. Read `links` first, for it to sort after them."""
        self._count += 1
        stem = f"{self._count:07}-{(link.commit.commit or '')[:8]}-{secrets.token_hex(3)}"
        return replace(link, run=f"{stem}.run.gz")

    def add(self, link: Link, run: Run) -> None:
        """Store a `named` link. It is written last, so it never lacks its rounds."""
        assert link.run is not None
        save_run(run, self.folder / link.run)
        write_document(link, self.folder / link.run.replace(".run.gz", ".link"))

    def run_of(self, link: Link) -> Run | None:
        """None where the run file was deleted to save space."""
        path = self.folder / Path(link.run or "").name
        return load_run(path) if path.is_file() else None
