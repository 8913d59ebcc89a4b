"""Show that constant folding takes linear time, on graphs too large for the benchmark suite.

Run `python -m study.merge_scaling` from the repository's root. It prints a Markdown table.
"""

import statistics
import timeit
from functools import partial

from benchmarks._graphs import merges
from impl.merge_folding import after, before

SIZES = (1_000, 10_000, 100_000)
DEPTH = 6  # as in the benchmark merge_folding.Pass: ten nodes to each Merge
ROUNDS = 3


def main() -> None:
    workloads = {nodes: merges(nodes // (4 + DEPTH), DEPTH) for nodes in SIZES}
    calls = {
        (nodes, variant): partial(variant.fold_constants, *workload)
        for nodes, workload in workloads.items()
        for variant in (before, after)
    }
    # Every round times every call, so that the machine's drift falls on all sizes.
    rounds = [
        {key: timeit.timeit(call, number=1) for key, call in calls.items()} for _ in range(ROUNDS)
    ]
    print("| Nodes | before, µs per node | after, µs per node |\n|---:|---:|---:|")
    for nodes in SIZES:
        old, new = (statistics.median(r[nodes, v] for r in rounds) / nodes for v in (before, after))
        print(f"| {nodes:,} | {old * 1e6:.1f} | {new * 1e6:.1f} |")


if __name__ == "__main__":
    main()
