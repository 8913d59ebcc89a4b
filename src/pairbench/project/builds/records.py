"""What a finished build says about itself, and how two builds' dependencies differ."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from pairbench.records.suite import Build

_FILE = "build.json"


class BuildRecord(msgspec.Struct, frozen=True):
    commit: str
    #: Of its checkout. Other trees may share the build.
    tree: str | None
    #: What building has left in the checkout.
    products: tuple[str, ...]
    packages: tuple[str, ...]
    #: Of all but the project and its siblings.
    versions: dict[str, str]
    #: What the commit's lock files ask for, of those.
    locked: dict[str, str]


def read_record(folder: Path) -> BuildRecord:
    return msgspec.json.decode((folder / _FILE).read_bytes(), type=BuildRecord)


def write_record(folder: Path, record: BuildRecord) -> None:
    (folder / _FILE).write_bytes(msgspec.json.encode(record))


def differing_dependencies(base: Build, head: Build) -> list[str]:
    """Each package that two open builds do not have alike, as `six 1.15.0 -> 1.17.0`."""
    old, new = (record.versions for record in _records(base, head))
    names = (name for name in sorted(old | new) if old.get(name) != new.get(name))
    return [f"{name} {old.get(name, 'none')} -> {new.get(name, 'none')}" for name in names]


def dependency_notes(base: Build, head: Build) -> Iterator[str]:
    if moved := differing_dependencies(base, head):
        yield (
            f"In {head.environment.name} the sides ask for different dependencies, which is "
            f"part of what was measured: {', '.join(moved)}."
        )
    unmet = (
        f"{name} is {record.versions[name]}, not {record.locked[name]}"
        for record in _records(base, head)
        for name in unmet_locks(record.locked, record.versions)
    )
    if listed := "; ".join(dict.fromkeys(unmet)):
        yield f"In {head.environment.name} some locked versions could not be installed: {listed}."


def unmeasured_locks(base: Build, head: Build) -> Iterator[str]:
    """A change of the lock that neither build shows must not pass as `same`."""
    old, new = _records(base, head)
    for name in sorted(old.locked.keys() & new.locked.keys()):
        unmet = any(name in unmet_locks(each.locked, each.versions) for each in (old, new))
        if unmet and old.locked[name] != new.locked[name]:
            yield (
                f"the change locks {name} at {new.locked[name]} instead of {old.locked[name]}, but "
                f"in {head.environment.name} head got {new.versions[name]} and base "
                f"{old.versions[name]}; choose a Python with -E for which both install, or one "
                f"version with --with {name}==VERSION"
            )


def unmet_locks(locked: Mapping[str, str], versions: Mapping[str, str]) -> list[str]:
    differing = [name for name in sorted(locked) if locked[name] != versions[name]]
    if differing:
        from packaging.specifiers import SpecifierSet

        exact = {name: SpecifierSet(f"=={locked[name]}", prereleases=True) for name in differing}
        return [name for name in differing if versions[name].partition(" ")[0] not in exact[name]]
    return []


def _records(*builds: Build) -> list[BuildRecord]:
    """An interpreter of the user's has an empty one."""
    empty = BuildRecord("", None, (), (), {}, {})
    return [read_record(Path(b.install_root)) if b.install_root else empty for b in builds]
