"""Load the code under measurement, which an old commit may not have yet."""

import importlib
import json
import os
from contextlib import suppress
from pathlib import Path
from types import ModuleType

# For each pair, the commit that added it ("before") and the one that optimized it ("after").
COMMITS_FILE = Path(__file__).with_name("commits.json")


def load(pair: str, variant: str | None = None) -> ModuleType:
    """Import impl.<pair>.<variant>, or with no variant the package, which exports its default.

    Call this in `setup`, where asv reads NotImplementedError as a skip.
    """
    package = f"impl.{pair}"
    name = package if variant is None else f"{package}.{variant}"
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name not in (package, name):
            raise  # The pair exists, and something that it needs does not.
        commit = os.environ.get("ASV_COMMIT")
        if error.name in _promised_modules(pair, commit):
            raise RuntimeError(
                f"{COMMITS_FILE.name} lists commit {commit} for {pair}, "
                f"but its build has no {error.name}; correct the list"
            ) from error
        raise NotImplementedError(f"this commit has no {error.name}") from None


def preload(pair: str) -> None:
    """Import a pair along with its benchmarks, so that forked cases need not each do it."""
    for variant in (None, "before", "tuned"):
        with suppress(ImportError, NotImplementedError, RuntimeError):  # `setup` reports these.
            load(pair, variant)


def _promised_modules(pair: str, commit: str | None) -> set[str]:
    """The modules that a commit must have because it is listed for the pair."""
    listed = json.loads(COMMITS_FILE.read_bytes()).get(pair, {})
    variants = [variant for variant, listed_commit in listed.items() if listed_commit == commit]
    if not variants:
        return set()
    return {f"impl.{pair}", *(f"impl.{pair}.{variant}" for variant in ["before", *variants])}
