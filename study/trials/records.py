"""What a trial is and what it leaves, in a compressed file that grows with each one."""

import gzip
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, field

from pairbench.files import write_atomically

#: "alone" is no product, but a plain loop on one side at a time.
Tool = Literal["pairbench", "asv", "pyperf", "pytest-benchmark", "pytest-codspeed", "alone"]
Load = Literal["quiet", "bursty", "busy"]


class StudyError(Exception):
    """What the person who runs a study can correct."""


class Trial(Struct, frozen=True, kw_only=True):
    """One tool comparing two commits."""

    suite: str
    #: The part of the study, such as "clean" or "planted".
    part: str
    tool: Tool
    #: Trials of one suite with the same `change` compare the same code.
    change: str
    load: Load = "quiet"
    #: Counts the trials of one part, load and tool.
    number: int = 0


class Outcome(Struct, kw_only=True, omit_defaults=True):
    """What a tool said of one case."""

    verdict: str
    ratio: float | None = None
    interval: tuple[float, float] | None = None
    #: The true ratio, where the study made it.
    truth: float | None = None
    #: Seconds for a call on base.
    base: float | None = None
    rounds: int = 0
    pairing: str | None = None
    #: asv's verdict on the same samples, at a factor that matches pairbench's threshold.
    tighter: str | None = None
    #: Each round's `Evidence`, where it is kept for resampling.
    evidence: list[list[float | bool]] = field(default_factory=list)


class Result(Struct, kw_only=True, omit_defaults=True):
    trial: Trial
    #: The whole command, less `installing`.
    seconds: float
    cases: dict[str, Outcome]
    #: The same in CPU seconds, of the whole machine.
    cpu: float = 0.0
    #: What asv spent on checking out, building and installing the two sides.
    installing: float = 0.0
    #: The cases' `cost` in the run file, summed.
    cost: dict[str, float] = field(default_factory=dict)
    #: The peak of pairbench's own process, in bytes.
    memory: int | None = None
    #: The tool's version; for pairbench, a hash of its source.
    version: str = ""
    machine: str = ""
    #: True where the suite had no part in tuning.
    held_out: bool = False
    #: True where the commit changed a file in the package's folder, if the study asks that.
    changes_package: bool = False
    #: The tool gave no result. The trial is tried again, and this record of it stays.
    broke: bool = False


def read(path: Path) -> list[Result]:
    """Each result is a gzip member of its own, so a kill can spoil only the last."""
    rest = path.read_bytes() if path.exists() else b""
    results = []
    while rest:
        member = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
        try:
            line = member.decompress(rest)
            if not member.eof:
                break
            results.append(msgspec.json.decode(line, type=Result))
        except (zlib.error, msgspec.DecodeError) as error:
            raise StudyError(f"{path} holds no study's records ({error}); move it away") from error
        rest = member.unused_data
    return results


def write(path: Path, results: Iterable[Result]) -> None:
    write_atomically(path, b"".join(map(_member, results)))


def append(path: Path, result: Result) -> None:
    with path.open("ab") as stream:
        stream.write(_member(result))


def _member(result: Result) -> bytes:
    return gzip.compress(msgspec.json.encode(result) + b"\n", mtime=0)
