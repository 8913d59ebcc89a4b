"""Compare set_diag with its peers and a threaded copy; write the figures and a chart."""

import argparse
import itertools
import json
import platform
import sys
from pathlib import Path
from typing import Any

from impl.set_diag import pool
from study.set_diag import chart, measure
from study.set_diag.contenders import load_peers
from study.set_diag.measure import Batch, CopyResult

SIZES = (32, 128)
# `tuned` has code of its own for sides up to 8, none for 12, and goes by chunks from 256.
SIDES = (4, 8, 12, 64, 256, 1024)
BATCHES = [
    *itertools.starmap(Batch, itertools.product(("float32", "float64"), SIZES, SIDES)),
    Batch("float32", 64, 4),  # 2**20 matrices
]
# The same diagonal in a buffer that grows 16-fold, then a diagonal that grows 16-fold.
FORWARDED_SHAPES = [
    (1024, 64, 64),
    (256, 256, 256),
    (64, 1024, 1024),
    (256, 64, 64),
    (4096, 64, 64),
]
TINY_SHAPES = [(0, 4, 4), (1, 1), (4, 4), (3, 5), (16, 8, 8), (64, 64)]
BRIEF_SECONDS = 0.1  # for each forwarded or tiny shape


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m study.set_diag", description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("reports"), help="a folder")
    parser.add_argument("--seconds", type=float, default=65, help="for the large batches in all")
    options = parser.parse_args()
    try:
        versions = load_peers()
        options.output.mkdir(parents=True, exist_ok=True)
    except ModuleNotFoundError as error:
        parser.error(f"{error.name} is missing; run: pip install torch tensorflow-cpu")
    except OSError as error:
        parser.error(str(error))

    copying = measure_batches(options.seconds)
    forwarded = [measure.measure_forwarded(shape, BRIEF_SECONDS) for shape in FORWARDED_SHAPES]
    tiny = [
        measure.measure_tiny(shape, may_overwrite, BRIEF_SECONDS)
        for shape, may_overwrite in itertools.product(TINY_SHAPES, (False, True))
    ]
    document: dict[str, Any] = {
        "machine": f"{platform.system()} {platform.machine()}",
        "threads": pool.THREADS,
        "versions": {"python": platform.python_version(), **versions},
        "copying": [{**result._asdict(), "batch": result.batch._asdict()} for result in copying],
        "forwarded": [result._asdict() for result in forwarded],
        "tiny": [result._asdict() for result in tiny],
    }
    path = options.output / "set_diag_limit.json"
    rounded = json.loads(json.dumps(document), parse_float=lambda text: float(f"{float(text):.4g}"))
    path.write_text(json.dumps(rounded, indent=1) + "\n")
    chart.draw(copying, SIZES, pool.THREADS, path.with_suffix(".png"))
    print(f"wrote {path} and {path.with_suffix('.png')}", file=sys.stderr)


def measure_batches(seconds: float) -> list[CopyResult]:
    """Print a line for each batch as it is measured. Larger batches get more of the time."""
    peers = ("limit", "NumPy", "torch", "TensorFlow", "after")
    print(f"{'speed of tuned over':<26}", *(f"{peer:>10}" for peer in peers))
    total = sum(batch.mebibytes**0.5 for batch in BATCHES)
    results = []
    for batch in BATCHES:
        result = measure.measure_copying(batch, seconds * batch.mebibytes**0.5 / total)
        label = f"{batch.dtype} {batch.mebibytes:>3} MiB {batch.side}x{batch.side}"
        ratios = (f"{result.tuned_speed_over[peer]:>10.2f}" for peer in peers)
        print(f"{label:<26}", *ratios, flush=True)
        results.append(result)
    return results


if __name__ == "__main__":
    main()
