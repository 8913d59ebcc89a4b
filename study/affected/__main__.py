"""python -m study.affected {commits,edits,times} CONFIG [-b PATTERN], or `tables`."""

import argparse
import sys
from pathlib import Path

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
    parser.add_argument("--every", type=int, default=1, help="time only every so many commits")
    parser.add_argument("--edits", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for config in options.configs:
        _study(config.resolve(), options)
    print(tables([Findings.of(file.stem) for file in sorted(RESULTS.glob("*.json"))]))


def _study(config: Path, options: argparse.Namespace) -> None:
    project = load_project(config)
    found = Findings.of(project.name)
    found.patterns[options.part] = options.bench or found.patterns.get(options.part, [])
    replay = Replay(project, found.patterns[options.part])
    base, head = replay.steps(1)[0]
    if options.part == "commits":
        found.commits = list(replay.shares(options.commits))
    elif options.part == "edits":
        with replay.plan(head, head) as plan:
            found.edits = []
            for edit in seeded_edits(plan, options.edits, options.seed):
                print(edit, file=sys.stderr, flush=True)
                found.edits.append(edit)
                found.save()
    elif options.part == "times":
        found.asv_seconds = [replay.asv(base, head)]
        found.clocked = list(replay.clock(options.commits, options.every))
    found.save()


if __name__ == "__main__":
    main()
