"""What base's copy of the suite adds, so that an edit of the suite cannot hide a slowdown."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from msgspec.structs import replace

from pairbench.measure.engine import SideName, Target
from pairbench.records.run import SuiteCopy
from pairbench.render.wording.alerts import named
from pairbench.workflows.comparison.cases import Candidate, Listed, new_candidate
from pairbench.workflows.comparison.suite_edits import SuiteEdits

EDITED = "the benchmark was edited since base"
_USED: dict[SuiteCopy, str] = {
    "base": "these figures are from base's copy of the suite, run on both sides",
    "own": "neither copy of the suite runs on both sides, so each side ran its own",
}


def add_old_cases(
    candidates: list[Candidate], head: Listed, old: Listed, list_old_on_head: Callable[[], Listed]
) -> list[Candidate]:
    """`head` is head's copy in head's build, and `old` is base's copy in base's build."""
    edits = SuiteEdits(old.suite, head.suite, [*old.discovery.cases, *head.discovery.cases])
    by_id = {candidate.case.id: candidate for candidate in candidates}
    shapes = {(case.name, *case.params) for case in head.discovery.cases}
    old_on_head = cache(lambda: {each.case.id: each for each in list_old_on_head().targets()})
    for was in old.targets():
        candidate = by_id.get(was.case.id)
        if candidate is None:
            # Labels can hold the suite's own path, and then differ between its two copies.
            remains = (was.case.name, *was.case.params) in shapes
            if not remains or edits.edits(was.case, was.case) or edits.may_alter(was.case):
                _add_missing(by_id, was, old, head)
        elif now := candidate.targets.get("head"):
            edited = edits.edits(was.case, now.case)
            unloaded = "base" not in candidate.targets
            if edited:
                candidate.case.notes.append(EDITED)
            candidate.edited_files = edits.shared
            if edited or unloaded or edits.may_alter(now.case):
                if again := old_on_head().get(was.case.id):
                    _add_other(candidate, "base", {"base": was, "head": again})
                if edited or (unloaded and not again):
                    _add_other(candidate, "own", {"base": was, "head": now})
    return sorted(by_id.values(), key=lambda candidate: candidate.case.name)


def use_old_tests(unloaded: Sequence[Candidate], base: Listed, head: Listed) -> None:
    """A file that imports a new name does not load on base, yet most of its tests are not new."""
    on_base, on_head = ({t.case.id: t for t in side.targets()} for side in (base, head))
    for candidate in unloaded:
        if (id_ := candidate.case.id) in on_base and id_ in on_head:
            candidate.targets, candidate.troubles = {"base": on_base[id_], "head": on_head[id_]}, {}
            candidate.case.suite_copy = "base"
            candidate.case.notes.append(_USED["base"])


def _add_missing(by_id: dict[str, Candidate], was: Target, old: Listed, head: Listed) -> None:
    """It is gone, or head has broken the module that holds it."""
    if not set(head.discovery.unread).isdisjoint((was.case.module, *was.case.within)):
        return
    candidate = new_candidate(was.case, old.discovery, head.build.environment.name)
    candidate.targets["base"] = was
    by_id[was.case.id] = candidate
    for name in head.discovery.broken.keys() & was.case.within:
        candidate.troubles["head"] = head.discovery.broken[name]
        if name in by_id and by_id[name].found is None:
            del by_id[name]


def _add_other(candidate: Candidate, copy: SuiteCopy, targets: dict[SideName, Target]) -> None:
    case = replace(candidate.case, suite_copy=copy, notes=[*candidate.case.notes, _USED[copy]])
    candidate.others.append(Candidate(case, targets, entry=candidate.entry))


def notes_on_old_suite(chosen: Sequence[Candidate]) -> Iterator[str]:
    edited, unloaded, altered = [], [], []
    names = sorted({name for each in chosen if each.others for name in each.edited_files})
    files = named(names) if names else ""
    for candidate in chosen:
        if EDITED in candidate.case.notes:
            edited.append(candidate.case.name)
        elif candidate.others and "base" not in candidate.targets:
            unloaded.append(candidate.case.name)
        elif candidate.others:
            altered.append(candidate.case.name)
    also = "Base's copy of the suite is measured too, and a slowdown in either copy counts."
    if edited:
        yield f"Edited since base: {named(edited)}. {also}"
    if altered:
        yield f"Files that {named(altered)} may use were edited since base: {files}. {also}"
    elif files and edited:
        yield f"Files that the suite may use were edited too: {files}."
    if unloaded:
        yield (
            f"Head's copy of the suite does not load {named(unloaded)} on base, "
            "so base's own copy of the suite is used for that."
        )
