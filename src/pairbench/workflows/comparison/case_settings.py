"""The settings that apply to one case."""

import re

from msgspec.structs import asdict, replace

from pairbench.records.run import Case
from pairbench.records.settings import (
    DEFAULT_THRESHOLD,
    BenchmarkSettings,
    Direction,
    Options,
    Settings,
)
from pairbench.workflows.comparison.patterns import Patterns

ACCEPTED = "accepted for this change"
# The units of a tracked value that is a time or a size, and so better when lower.
_COST_UNIT = re.compile(
    r"(?i)(nano|micro|milli)?seconds?|secs?|[nuµμm]?s|minutes?|(kilo|mega|giga)?bytes?|([kmg]i?)?b"
)


def settings_for(
    case: Case, settings: Settings, options: Options, patterns: Patterns | None = None
) -> BenchmarkSettings:
    """A benchmark's own setting comes first, then the flag, then the standing setting."""
    patterns = patterns or Patterns([case])
    found = BenchmarkSettings(
        threshold=options.threshold or settings.threshold or DEFAULT_THRESHOLD,
        direction=_natural_direction(case),
        launch_method=options.launch_method or settings.launch_method,
        setup_once=settings.setup_once,
    )
    for pattern, own in settings.benchmarks.items():
        if patterns.match([pattern], case):
            found = replace(found, **{k: v for k, v in asdict(own).items() if v is not None})
    if not found.advisory and patterns.match(options.accept, case):
        found = replace(found, advisory=ACCEPTED)
    return found


def _natural_direction(case: Case) -> Direction | None:
    is_cost = case.type in ("time", "memory", "peakmemory") or _COST_UNIT.fullmatch(case.unit)
    return "lower" if is_cost else None
