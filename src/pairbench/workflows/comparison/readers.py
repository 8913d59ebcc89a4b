"""Finding out whose code reads each data file, by running every case once."""

import json
import math
import tempfile
import time
from collections import defaultdict
from contextlib import closing, suppress

from msgspec.structs import replace

from pairbench.errors import UserError
from pairbench.measure.process_engine import ProcessEngine
from pairbench.measure.tracing.attempts import AttemptingBench, Look
from pairbench.measure.tracing.visits import TracingBench
from pairbench.measure.worker.watching.readers import LOG
from pairbench.records.impact import Visit
from pairbench.records.progress import Progress
from pairbench.records.suite import Suite
from pairbench.workflows.comparison.lineup import Lineup, workload_of
from pairbench.workflows.comparison.plan import BuiltSides, Plan

#: Of a budget. A file that was not seen to be read by then stays each side's own.
_SHARE = 0.25
#: For each file that the cases open, the files of code that do so.
Readers = dict[str, set[str]]


def find_readers(progress: Progress, plan: Plan, suite: Suite) -> Readers:
    """On head, with this suite in place of the plan's."""
    progress.message("Finding the data files that the suite reads")
    deadline = time.monotonic() + _SHARE * (plan.options.budget or plan.settings.budget or math.inf)
    readers = defaultdict(set)
    with tempfile.NamedTemporaryFile(prefix="pairbench-") as log:
        head = plan.builds[0].head
        head = replace(head, variables=head.variables | {LOG: log.name})
        builds = [BuiltSides(head, head)]
        plan = replace(plan, suite=suite, old_suite=None, old_tests=None, builds=builds)
        # The comparison meets the same trouble, and reports it.
        with suppress(UserError), ProcessEngine().open(workload_of(plan, 0)) as bench:
            assert isinstance(bench, TracingBench)
            assert isinstance(bench, AttemptingBench)
            lineup = Lineup(bench, plan)
            runnable = [each for each in lineup.chosen if "head" in each.targets]
            jobs = [lineup.job(key, each) for key, each in enumerate(runnable) if not each.is_test]
            tests = defaultdict(list)
            for target in (each.targets["head"] for each in runnable if each.is_test):
                tests[target.case.source].append(target)
            attempts = (bench.attempt(own, "head", [], Look()) for own in tests.values())
            for run in (bench.run_once(jobs, Visit(side="head")), *attempts):
                with closing(run):
                    any(time.monotonic() > deadline for _ in run)
        for file, reader in map(json.loads, log):
            readers[file].add(reader)
    return readers
