"""Writing the study's tables, its chart, and the results that they come from."""

import gzip
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import msgspec

from pairbench.files import write_atomically
from pairbench.project.machine import describe_machine
from study.verdicts import chart, tables
from study.verdicts.figures import figures
from study.verdicts.trials import Result


def publish(results: Sequence[Result], folder: Path, short: bool) -> str:
    """Returns the tables."""
    found = figures(results, short)
    machine = describe_machine()
    peers = f"asv {version('asv')} and pyperf {version('pyperf')}"
    text = tables.render(found, f"{machine['num_cpu']} CPUs ({machine['cpu']}), with {peers}")
    write_atomically(folder / "verdicts.md", text)
    write_atomically(
        folder / "verdicts.json.gz", gzip.compress(msgspec.json.encode(results), mtime=0)
    )
    chart.draw(found, folder / "verdicts.png")
    return text
