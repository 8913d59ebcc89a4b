"""What the study found, one file for each project."""

from pathlib import Path

import msgspec
from msgspec import Struct, field

from pairbench.files import write_atomically

RESULTS = Path(__file__).parents[2] / "reports" / "study" / "affected"
#: The edits leave out longer cases, since counting makes a call far slower.
MOST_BYTE_CODES = 300_000


class Replayed(Struct):
    """A commit against its parent."""

    commit: str
    cases: int
    #: The cases that `--affected` measures, and those that it had to trace.
    measured: int
    traced: int
    same_builds: bool


class Seeded(Struct):
    """One random edit, with counts of cases."""

    what: str
    cases: int
    #: Their count of byte codes moved by the threshold, or they began to fail.
    moved: int
    measured: int
    #: The ids of those that moved, and are `untouched`.
    missed: list[str]


class Clocked(Struct):
    """The seconds that the gates of one commit took."""

    commit: str
    cases: int
    same_builds: bool
    kept: float
    #: None where the commit was not in that gate's sample.
    unkept: float | None = None
    plain: float | None = None
    #: `worse` or `better` in the plain gate and in a rerun, and `untouched` with the flag.
    missed: list[str] = field(default_factory=list)


class Findings(Struct):
    project: str
    #: The suite's files, the measured Python, and the newest commit.
    modules: list[str] = field(default_factory=list)
    python: str = ""
    head: str = ""
    #: What selected the cases, for each part of the study.
    patterns: dict[str, list[str]] = field(default_factory=dict)
    commits: list[Replayed] = field(default_factory=list)
    edits_seed: int = 0
    edits: list[Seeded] = field(default_factory=list)
    clocked: list[Clocked] = field(default_factory=list)
    asv_seconds: list[float] = field(default_factory=list)

    @classmethod
    def of(cls, project: str) -> "Findings":
        file = RESULTS / f"{project}.json"
        return msgspec.json.decode(file.read_bytes(), type=cls) if file.exists() else cls(project)

    def save(self) -> None:
        text = msgspec.json.encode(self).replace(b"},{", b"},\n{")
        write_atomically(RESULTS / f"{self.project}.json", text + b"\n")
