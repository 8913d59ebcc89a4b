"""The page of figures."""

from collections.abc import Iterator, Sequence
from statistics import median

from study.ordinary_tests.gates import Gate
from study.trials.figures import table

# A gate should take less than two runs of the tests, or than this many seconds.
_QUICK = 15.0


def is_found(gate: Gate) -> bool:
    """Whether a test changed in the right direction, and was reported under the right function."""
    wanted = "better" if gate.kind == "gain" else "worse"
    suspects = (case.suspect or "" for case in gate.cases if case.verdict == wanted)
    return any(suspect.endswith(f".{gate.function}") for suspect in suspects)


def _gains(gates: Sequence[Gate]) -> Iterator[list[object]]:
    commits = dict.fromkeys((g.project, g.commit, g.function) for g in gates if g.function)
    for project, commit, function in commits:
        both = {gate.kind: gate for gate in gates if gate.commit == commit and gate.function}
        cells = (_outcome(both[kind]) if kind in both else "" for kind in ("gain", "reversed"))
        yield [project, commit, f"`{function}`", *cells]


def _outcome(gate: Gate) -> str:
    ratios = sorted(case.ratio for case in gate.cases if case.ratio)
    extreme = f" ({ratios[0 if gate.kind == 'gain' else -1]:.2f})" if ratios else " (no test)"
    return ("found" if is_found(gate) else "missed") + extreme


def _ordinary(gates: Sequence[Gate]) -> Iterator[list[object]]:
    for project in dict.fromkeys(gate.project for gate in gates if gate.kind == "ordinary"):
        own = [gate for gate in gates if (gate.project, gate.kind) == (project, "ordinary")]
        cases = [case for gate in own for case in gate.cases]
        worse = [case for case in cases if case.verdict == "worse"]
        pytest = max(gate.pytest or 0.0 for gate in own)
        # The first that times a test has no traces yet.
        times = [gate.seconds for gate in own if gate.cases][1:]
        quick = sum(each < max(_QUICK, 2 * pytest) for each in times)
        yield [
            project,
            f"{sum(bool(gate.cases) for gate in own)} of {len(own)}",
            f"{sum(case.verdict == 'unsure' for case in cases)} of {len(cases)}",
            f"{sum(bool(case.alone and case.alone[0] > 1) for case in worse)} of {len(worse)}",
            f"{pytest:.1f} s",
            f"{median(times):.0f} s ({min(times):.0f} to {max(times):.0f})" if times else "",
            f"{quick} of {len(times)}",
        ]


def _worse(gates: Sequence[Gate]) -> Iterator[list[object]]:
    for gate in (each for each in gates if each.kind == "ordinary"):
        for case in (each for each in gate.cases if each.verdict == "worse"):
            alone = "{:.3f} to {:.3f}".format(*case.alone) if case.alone else "it did not run"
            yield [gate.project, gate.commit, f"`{case.suspect}`", f"{case.ratio:.3f}", alone]


def page(gates: Sequence[Gate]) -> str:
    gains = [gate for gate in gates if gate.function]
    header = ["Project", "Commits with a test to time", "Cases `unsure`", "`worse` that held alone"]
    header += ["One run of pytest", "A gate's median time", "Under twice that run, or 15 s"]
    blocks = [
        "# Ordinary tests on public projects",
        "Written by `python -m study.ordinary_tests`. [docs/study.md](../../docs/study.md#ordinary-"
        "tests-imports-and-commands) has the method.",
        "## Commits whose authors measured a gain",
        f"{sum(map(is_found, gains))} of {len(gains)} were found, with the function named. "
        "Brackets hold the ratio that is furthest in the expected direction.",
        table(["Project", "Commit", "Function", "The gain", "Reversed"], _gains(gates)),
        "## Consecutive commits",
        "Times include the builds, and are of the commits that had a test to time and kept traces.",
        table(header, _ordinary(gates)),
    ]
    if rows := list(_worse(gates)):
        blocks += [
            "## Each `worse` among them",
            table(["Project", "Commit", "Function", "The gate's ratio", "Alone"], rows),
        ]
    return "\n\n".join(blocks) + "\n"
