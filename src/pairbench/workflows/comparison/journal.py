"""Saving a run as it goes, and taking it up again."""

import hashlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import asdict

from pairbench.errors import PairbenchError, UserError
from pairbench.records.run import Run, Side
from pairbench.store.runs import load_run, save_run

# Seconds between saves. A large run waits longer, so that saving takes at most a fiftieth of it.
_SAVE_EVERY = 2.0
_SAVE_SHARE = 50
# Options that change neither which cases there are nor how they are judged.
_FREE_OPTIONS = ("budget", "seed", "strict")


class Journal:
    """The file that holds a run while it is being measured."""

    def __init__(self, path: Path, resume: bool = False) -> None:
        self.path = path
        #: With `resume`, the run to go on with. Where there is none yet, one is started.
        self.earlier = load_run(path) if resume and path.exists() else None
        self._next_save = 0.0
        #: Why the last save failed. Measuring goes on, so that the verdicts can still be shown.
        self.error: str | None = None

    def save(self, run: Run) -> None:
        began = time.monotonic()
        try:
            save_run(run, self.path)
            self.error = None
        except PairbenchError as error:
            self.error = str(error)
        ended = time.monotonic()
        self._next_save = ended + max(_SAVE_EVERY, _SAVE_SHARE * (ended - began))

    def save_if_due(self, run: Run) -> None:
        if time.monotonic() >= self._next_save:
            self.save(run)

    def check_resumable(self, run: Run) -> None:
        """Rounds of other code or under other settings are no evidence about this run."""
        if self.earlier is None:
            return
        then, now = _identity(self.earlier), _identity(run)
        if changed := [name for name in now if now[name] != then[name]]:
            raise UserError(
                f"cannot resume {self.path}: since it was measured, these changed: "
                f"{', '.join(changed)}. Put them back, or leave out --resume to start again"
            )


def _identity(run: Run) -> dict[str, object]:
    options = asdict(run.options)
    settings = asdict(run.settings)
    return {
        "the command": run.kind,
        "the base commit": _code(run.base),
        "the head commit": _code(run.head),
        "the suite's files": run.suite,
        "the environments": run.environments,
        "the config's settings": {k: v for k, v in settings.items() if k not in _FREE_OPTIONS},
        **{f"--{k.replace('_', '-')}": v for k, v in options.items() if k not in _FREE_OPTIONS},
    }


def _code(side: Side) -> str:
    return side.commit or side.tree or side.label


def hash_suite(folder: Path, not_suite: tuple[Path, ...]) -> str:
    """Of the suite's Python files. Others are left out, as benchmarks write beside themselves."""
    digest = hashlib.sha256()
    for file in sorted(_sources(folder.resolve(), {path.resolve() for path in not_suite})):
        digest.update(os.fsencode(file.relative_to(folder.resolve())) + b"\0" + file.read_bytes())
    return digest.hexdigest()


def _sources(folder: Path, not_suite: set[Path]) -> Iterator[Path]:
    for entry in folder.iterdir():
        if entry.suffix == ".py" and entry.is_file():
            yield entry
        elif entry not in not_suite and not entry.is_symlink() and (entry / "__init__.py").exists():
            yield from _sources(entry, not_suite)
