"""A run as JUnit XML: a test for each case, red exactly where the exit code is not 0."""

import re
from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pairbench.records.run import Case, Run
from pairbench.records.standing import is_undecided, standing
from pairbench.render.wording import summary
from pairbench.render.wording.alerts import unfinished
from pairbench.render.wording.text import visible, visible_lines

#: CI systems group tests by class name, which is a name less this.
_LAST_PART = re.compile(r"::[^:]*$|\.\w+$")


def render_junit(run: Run) -> str:
    suite = Element("testsuite", name=visible(f"pairbench {run.kind}"))
    with_env = len(summary.environments(run)) > 1
    remarks = summary.Remarks(run)
    for case in summary.by_attention(run.cases):
        _add_case(suite, case, run, with_env, remarks.texts(case))
    for number, problem in enumerate([*run.errors, *unfinished(run)], 1):
        test = SubElement(suite, "testcase", classname="pairbench", name=f"run ({number})")
        lines = visible_lines(problem) or [""]
        SubElement(test, "error", message=lines[0]).text = "\n".join(lines)
    counts = Counter(result.tag for test in suite for result in test)
    totals = {
        "tests": str(len(suite)),
        "failures": str(counts["failure"]),
        "errors": str(counts["error"]),
        "time": f"{run.elapsed:.3f}",
    }
    suite.attrib.update(totals, skipped=str(counts["skipped"]))
    if notes := summary.run_notes(run) + summary.on_the_change(run):
        SubElement(suite, "system-out").text = "\n".join(map(visible, notes))
    root = Element("testsuites", totals)
    root.append(suite)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _outcome(case: Case, run: Run) -> str | None:
    """JUnit's word for the verdict, or None for a pass."""
    found = standing(case, run)
    if found == "broken":
        return "error"
    if found == "blocking" or (found == "doubtful" and run.options.strict):
        return "failure"
    # A pass would read as proof of no change.
    unproven = is_undecided(case, run) or case.verdict in ("failed", "skipped", "untouched")
    return "skipped" if unproven else None


def _add_case(suite: Element, case: Case, run: Run, with_env: bool, remarks: list[str]) -> None:
    outcome = _outcome(case, run)
    test = SubElement(
        suite,
        "testcase",
        classname=visible(_LAST_PART.sub("", case.name) or case.name),
        name=visible(summary.case_name(case, with_env)),
        time=f"{case.cost.total if case.cost else 0:.3f}",
    )
    headline = visible(_headline(case, summary.label(case, run)))
    said = map(visible, filter(None, [summary.own_share(case), *remarks]))
    lines = [headline, *(text for text in said if not headline.endswith(text))]
    lines += [f"To measure again: {visible(command)}" for command in summary.reproductions([case])]
    for side, output, _ in summary.failures([case]):
        lines += [f"On {visible(side)}:", *visible_lines(output)]
    if outcome in ("failure", "error"):
        SubElement(test, outcome, message=headline, type=case.verdict).text = "\n".join(lines)
        return
    if outcome:
        SubElement(test, outcome, message=headline)
    SubElement(test, "system-out").text = "\n".join(lines)


def _headline(case: Case, verdict: str) -> str:
    change, interval, base, head = summary.figures(case)
    parts = [f"{change} ({interval})" if interval else change]
    parts += [f"{side} {value}" for side, value in (("base", base), ("head", head)) if value]
    detail = ", ".join(filter(None, parts)) or case.reason
    return f"{verdict}: {detail}" if detail else verdict
