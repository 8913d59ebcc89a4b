"""python -m study.affected {commits,edits,times} CONFIG [-b PATTERN], or `tables`."""

import argparse
import sys
from pathlib import Path

from pairbench.files import write_atomically
from pairbench.project.config.loading import load_project
from study.affected.edits import seeded_edits
from study.affected.records import RESULTS, Findings
from study.affected.replay import Replay
from study.affected.tables import tables


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m study.affected")
    parser.add_argument("part", choices=["commits", "edits", "times", "tables"])
    parser.add_argument("configs", nargs="*", type=Path, help="asv configs of local clones")
    parser.add_argument("-b", "--bench", action="append", help="by default, as in the last run")
    parser.add_argument("--commits", type=int, default=30)
    parser.add_argument("--every", type=int, default=1, help="how seldom to time without traces")
    parser.add_argument("--plain-every", type=int, default=1, help="and without the flag")
    parser.add_argument("--edits", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for config in options.configs:
        _study(config.resolve(), options)
    page = tables([Findings.of(file.stem) for file in sorted(RESULTS.glob("*.json"))])
    write_atomically(RESULTS.with_suffix(".md"), page)
    print(page, end="")


def _study(config: Path, options: argparse.Namespace) -> None:
    project = load_project(config)
    found = Findings.of(project.name)
    found.patterns[options.part] = options.bench or found.patterns.get(options.part, [])
    replay = Replay(project, found.patterns[options.part])
    base, head = replay.steps(1)[0]
    with replay.plan(head, head) as plan:
        if plan.errors:
            raise SystemExit("\n".join(plan.errors))
        found.head, found.python = head[:10], plan.builds[0].head.environment.python
        files = (
            f for each in plan.suite.sources for f in (plan.suite.folder / each.path).glob("*.py")
        )
        found.modules = sorted({file.stem for file in files} - {"__init__"})
    if options.part == "commits":
        found.commits = list(replay.shares(options.commits))
    elif options.part == "edits":
        with replay.plan(head, head) as plan:
            found.edits, found.edits_seed = [], options.seed
            for edit in seeded_edits(plan, options.edits, options.seed):
                print(edit, file=sys.stderr, flush=True)
                found.edits.append(edit)
                found.save()
    elif options.part == "times":
        found.asv_seconds = [replay.asv(base, head)]
        found.clocked = []
        for row in replay.clock(options.commits, options.every, options.plain_every, options.seed):
            print(row, file=sys.stderr, flush=True)
            found.clocked.append(row)
    found.save()


if __name__ == "__main__":
    main()
