"""What the suite needs installed. Like the suite, it is the working tree's, for every commit."""

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from pairbench.errors import UserError
from pairbench.project.builds.declared.groups import Groups
from pairbench.project.builds.declared.lines import path_in, read_requirements, requirement_files
from pairbench.project.builds.declared.sources import portable, workspace_of
from pairbench.project.builds.shell import tail
from pairbench.project.cache_keys import cache_key
from pairbench.project.config.project import Project
from pairbench.project.config.pyproject import PYPROJECT, parse_toml, table_in
from pairbench.project.config.suite_kinds import Kinds
from pairbench.project.folder_cache import FolderCache
from pairbench.project.git.revisions import Repository

#: The usual names of extras and dependency groups.
_FOR_BENCHMARKS = re.compile(r"bench(marks?|marking)?|perf(ormance)?|codspeed")
_FOR_TESTS = re.compile(r"tests?|testing")
_PIN = re.compile(r"[^;]*== *[\w.!+]+ *($|[;,)])")
_METADATA = (
    "import sys, build.util; data = build.util.project_wheel_metadata(sys.argv[1]); "
    "open(sys.argv[2], 'w').write('\\n'.join([data['Name'], *data.get_all('Requires-Dist', [])]))"
)
_EXTRA_CLAUSE = re.compile(r"""extra *== *["']([\w.-]+)["']""")

_Lists = Mapping[str, list[str]]


def suite_requirements(project: Project) -> list[str]:
    """The runner of the suite, and the extras and groups that are named or else the usual ones."""
    recipe = project.recipe
    usual = recipe.extras is None and recipe.groups is None
    if not (recipe.suite_needs if usual else recipe.extras or recipe.groups):
        return list(recipe.suite_needs)
    path = project.source_dir / PYPROJECT
    document = parse_toml(path)
    name, extras = _extras(project, document, needed=bool(recipe.extras))
    try:
        groups = Groups(document, project.source_dir)
        members = workspace_of(project)
        files = project.suite.files
        # The members with benchmarks, and the root if this is a member, have groups of their own.
        holders = {n: path for n, path in members.items() if any(path in f.parents for f in files)}
        around = [Groups(parse_toml(path / PYPROJECT), path) for path in holders.values()]
        for_tests = "pytest" in recipe.suite_needs
        if usual:
            chosen = _usual([extras, groups, *around], for_tests)
            chosen = chosen or (_in_files(project.source_dir) if for_tests else [])
            present = [*recipe.suite_needs, *recipe.requirements, name]
            present += table_in(document, "project").get("dependencies", ())
            present += _expanded(chosen, name, extras, set())
            others = [*extras.values(), *groups.readable().values(), list(members)]
            chosen += _imported(project, others, present)
        else:
            chosen = _named(extras, recipe.extras, "extra") + _named(groups, recipe.groups, "group")
        chosen += [n for n, path in holders.items() if path not in project.source_dir.parents]
        needs = _expanded([*recipe.suite_needs, *chosen], name, extras, set())
        return sorted(set(portable(project, needs)))
    except (InvalidRequirement, TypeError, AttributeError) as error:
        raise UserError(f"{path}: its extras or groups cannot be read: {error}") from error


def _usual(tables: list[_Lists], for_tests: bool) -> list[str]:
    """pytest loads the project's conftest files and plugins, so it needs what the tests need."""

    def matching(pattern: re.Pattern[str]) -> list[str]:
        return [text for t in tables for name in t if pattern.fullmatch(name) for text in t[name]]

    found = matching(_FOR_BENCHMARKS) + (matching(_FOR_TESTS) if for_tests else [])
    return found or (matching(re.compile("dev")) if for_tests else [])


def _in_files(folder: Path) -> list[str]:
    """Without their pins, which each side takes from its own commit."""
    files, _ = requirement_files(folder)
    found = [each for file in files for each in read_requirements(file, folder, constraints=False)]
    for requirement in found:
        if _PIN.match(str(requirement)):
            requirement.specifier = SpecifierSet()
    return [str(each) for each in found if path_in(each.url) != folder]


def _imported(project: Project, lists: Iterable[list[str]], present: Iterable[str]) -> list[str]:
    """What the benchmarks import and the project lists elsewhere, as in an extra `compare`.

    An exact pin is left, as it is usually for a test of the oldest release that is supported.
    """
    known = set(map(_name, present))
    listed: dict[str, str] = {}
    for texts in lists:
        for text in texts:
            if _name(text) not in known and not _PIN.match(text):
                listed.setdefault(_name(text), text)
    if not listed:
        return []
    files, kinds = project.suite.files, Kinds(project.suite.folder)
    modules: set[str] = set()
    for top, *inner in (name.split(".") for file in files for name in kinds.needed_modules(file)):
        if canonicalize_name(top) == canonicalize_name(project.name):
            # The project's own module for an optional package, as in `cattrs.preconf.orjson`.
            modules.update(map(canonicalize_name, inner))
        elif top not in sys.stdlib_module_names:
            modules.add(canonicalize_name(top))
    found = []
    for module in modules:
        names = (module, f"py{module}", f"python-{module}", f"{module}-py")
        if known.isdisjoint(names):
            found += [listed[name] for name in names if name in listed][:1]
    return found


def _name(text: str) -> str:
    """Text that is no requirement, such as a path, gives a name that no module has."""
    return canonicalize_name(re.split(r"[^\w.-]", text.strip())[0])


def _named(lists: _Lists, names: Iterable[str] | None, kind: str) -> list[str]:
    for name in names or ():
        if canonicalize_name(name) not in lists:
            known = ", ".join(lists) or "none"
            raise UserError(f'the project has no {kind} "{name}" for `{kind}s`; it has {known}')
    return [text for name in names or () for text in lists[canonicalize_name(name)]]


def _expanded(texts: Iterable[str], own: str, extras: _Lists, seen: set[str]) -> Iterator[str]:
    """A project that names itself, as in `demo[plots]`, means this commit and not a release."""
    for requirement in map(Requirement, texts):
        if canonicalize_name(requirement.name) != canonicalize_name(own):
            yield str(requirement)
            continue
        for extra in set(map(canonicalize_name, requirement.extras)) - seen:
            yield from _expanded(extras.get(extra, []), own, extras, seen | {extra})


def _extras(project: Project, document: dict[str, Any], needed: bool) -> tuple[str, _Lists]:
    """The project's own name, and its extras. Only the build backend knows those of a setup.py."""
    table = table_in(document, "project")
    static = table_in(table, "optional-dependencies")
    files = [project.source_dir / name for name in (PYPROJECT, "setup.py", "setup.cfg")]
    texts = [file.read_bytes() for file in files if file.is_file()]
    unknown = not table or "optional-dependencies" in table.get("dynamic", ())
    if not unknown or not re.search(rb"extras|optional-dependencies", b"".join(texts)):
        return table.get("name", project.name), {canonicalize_name(n): static[n] for n in static}
    repository = Repository(project)

    def fill(folder: Path) -> None:
        repository.check_out(repository.working_tree(), folder / "project")
        arguments = [folder / "project" / project.recipe.subdir, folder / "requires"]
        command = [sys.executable, "-P", "-c", _METADATA, *map(str, arguments)]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode and needed:
            raise UserError(
                "the project's extras cannot be read; list what the suite needs in `with` "
                f"instead:\n{tail(done.stderr)}"
            )
        if done.returncode:
            (folder / "requires").write_text(project.name)

    lists = ("requirements*.txt", "*requirements.txt", "requirements/*")
    listed = sorted(f for pattern in lists for f in project.source_dir.glob(pattern) if f.is_file())
    key = cache_key(texts, [file.read_bytes() for file in listed], needed)
    with FolderCache(project.make_state_dir() / "extras", keep=1).hold(key, fill) as folder:
        name, *requires = (folder / "requires").read_text().splitlines()
    extras = defaultdict(list)
    for text in requires:
        for extra in _EXTRA_CLAUSE.findall(text):
            # A clause that always holds takes its place among the other markers.
            extras[canonicalize_name(extra)].append(_EXTRA_CLAUSE.sub('os_name != ""', text))
    return name, {str(extra): texts for extra, texts in extras.items()}
