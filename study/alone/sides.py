"""Two interpreters with this one's packages, which differ only in their module `subject`."""

import json
import shutil
import socket
import sysconfig
import timeit
import venv
from importlib.util import find_spec
from pathlib import Path

from study.trials.records import StudyError

_CACHES = Path("/sys/devices/system/cpu/cpu0/cache")
#: Each side's set fits in the cache at the smallest, and neither does at the largest.
_MULTIPLES = {2: (0.5, 1, 2), 3: (0.25, 0.5, 1, 2)}


def working_sets(caches: Path = _CACHES) -> dict[str, int]:
    """In bytes, by label."""
    found = {}
    for index in sorted(caches.glob("index*")):
        level = int((index / "level").read_text())
        for multiple in _MULTIPLES.get(level, ()):
            kibibytes = int(multiple * int((index / "size").read_text().strip().removesuffix("K")))
            found[f"{multiple:g} x L{level}, {kibibytes} KiB"] = 1024 * kibibytes
    if not found:
        raise StudyError(f"the sizes of the caches are not in {caches}; run this on Linux")
    return found


def create(folder: Path) -> tuple[Path, Path]:
    """Also the suite and its config. Returns base's and head's interpreter."""
    left_out = [] if find_spec("numba") else ["set_diag.py"]
    ignore = shutil.ignore_patterns("__pycache__", *left_out)
    shutil.copytree(Path(__file__).with_name("suite"), folder / "suite", ignore=ignore)
    shutil.copy(Path(__file__).with_name("loop.py"), folder)
    config = {"version": 1, "repo": ".", "benchmark_dir": "suite"}
    (folder / "asv.conf.json").write_text(json.dumps(config))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    steps = 100_000
    seconds = min(timeit.repeat(lambda: sum(range(steps)), number=1, repeat=20))
    constants = {
        "FOLDER": str(folder),
        "PORT": port,
        "STEPS_A_MILLISECOND": int(steps / seconds / 1000),
        "WORKING_SETS": working_sets(),
    }
    base, head = (
        _interpreter(folder / name, constants | {"HEAD": name == "head"})
        for name in ("base", "head")
    )
    return base, head


def _interpreter(prefix: Path, constants: dict[str, object]) -> Path:
    venv.create(prefix, symlinks=True)
    [site] = prefix.glob("lib/python*/site-packages")
    (site / "study.pth").write_text(
        f"{sysconfig.get_path('purelib')}\n{Path(__file__).parents[2]}\n"
    )
    (site / "subject.py").write_text("".join(f"{k} = {v!r}\n" for k, v in constants.items()))
    return prefix / "bin/python"
