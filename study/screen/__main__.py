"""Record the screen's rounds on a clean commit of a real suite, and replay the screen's rule.

The sides are HEAD and its parent. `python -m study.evidence clean --builds-only` makes such a
commit and a CONFIG, in a folder under WORK/clean. Without CONFIG it only writes the table again.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from pairbench.files import write_atomically
from study.screen.recording import record
from study.screen.replay import replay_run
from study.trials import records, running
from study.trials.figures import provenance, table
from study.trials.records import Result, StudyError, Trial

RECORDS = Path("reports/study/screen.jsonl.gz")
_ROUNDS = 4


def _rows(results: Sequence[Result]) -> Iterator[list[object]]:
    for suite, held_out in sorted({(each.trial.suite, each.held_out) for each in results}):
        runs = [each for each in results if each.trial.suite == suite]
        clean, slower = ([e for run in runs for e in replay_run(run, ratio)] for ratio in (1, 1.05))
        cleared = [each.rounds for each in clean if each.how == "cleared"]
        counts = [
            sum(count <= 1 for count in cleared),
            sum(count <= 2 for count in cleared),
            len(cleared),
            sum(each.how == "passed on" for each in clean),
            sum(each.how == "cleared" for each in slower),
        ]
        shares = (f"{count / len(clean):.1%}" for count in counts)
        yield [suite, "no" if held_out else "yes", len(clean) // 2, *shares]


def page(results: Sequence[Result]) -> str:
    header = ["Suite", "Tuned on it", "Cases, over all runs", "Cleared in 1 round", "In 2"]
    header += [f"In {_ROUNDS}", "Passed on needlessly", "5% slowdowns cleared"]
    blocks = [
        "# The screen's rule on recorded rounds",
        f"Written by `python -m study.screen`. {provenance(results)}",
        f"Each run took {_ROUNDS} rounds of every case on a commit that changes nothing they run. "
        "The rule is replayed on them as they are, and with 5% added to one case at a time. Each "
        "case counts twice, the second time with its sides swapped. The last column is the "
        f"screen's misses within those {_ROUNDS} rounds. It takes the 5% to show in full, so it "
        "says nothing of a pairing that makes a change look smaller.",
        table(header, _rows(results)),
    ]
    return "\n\n".join(blocks) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m study.screen", description=__doc__)
    add = parser.add_argument
    add("config", type=Path, nargs="?")
    add("--name", default="suite", help="of the suite in the table")
    add("-b", "--bench", action="append", default=[], metavar="REGEX", help="a part of the suite")
    add("--runs", type=int, default=3)
    add("--held-out", action="store_true", help="the rule was not tuned on this suite")
    add("--records", type=Path, default=RECORDS, help="default: %(default)s")
    arguments = parser.parse_args()
    done = sum(each.trial.suite == arguments.name for each in records.read(arguments.records))
    for number in range(done, arguments.runs if arguments.config else 0):
        began = time.monotonic()
        cases = record(arguments.config, "HEAD~1", "HEAD", arguments.bench, number, _ROUNDS)
        trial = Trial(
            suite=arguments.name, part="screen", tool="pairbench", change="", number=number
        )
        result = Result(
            trial=trial, seconds=time.monotonic() - began, cases=cases, held_out=arguments.held_out
        )
        records.append(arguments.records, running.stamped(result))
    if not (results := records.read(arguments.records)):
        raise StudyError(f"{arguments.records} has no runs; name a CONFIG")
    write_atomically(arguments.records.with_name("screen.md"), text := page(results))
    print(text)


if __name__ == "__main__":
    running.exit_on_error(main)
