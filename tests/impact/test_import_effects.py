"""What an import does on one side only, to an object that the case reads."""

import pytest

from pairbench.impact.spread import VERSION_NAMES
from pairbench.workflows.comparison import affected
from tests.support.traced_builds import Subject

COMMON = {
    "lib/__init__.py": "from . import state, start\n",
    "lib/state.py": "CACHE = {}\ndef work(): return len(CACHE)\ndef warm(): CACHE[1] = 1\n",
    "lib/patch.py": "from .state import CACHE\ndef apply(): CACHE[2] = 2\napply()\n",
    "lib/first.py": "from . import ring\n",
    "lib/second.py": "from . import ring\n",
    "lib/ring.py": "from . import link\n",
    "lib/link.py": "from . import patch, ring\n",
}
SUITE = "from lib import state\ndef time_work(): state.work()\ndef time_idle(): pass\n"
START = "from .state import CACHE, warm\n"
#: The text of lib/start.py, and what stands in it on either side.
EDITS = {
    "a function's own write": ("def prepare(): %s\nprepare()", "CACHE[3] = 3", "pass"),
    "a function's call": ("def prepare(): %s\nprepare()", "warm()", "pass"),
    "a branch in a function": ("ON = %s\ndef prepare():\n if ON: warm()\nprepare()", "1", "0"),
    "a branch at the top": ("ON = %s\nif ON: warm()", "1", "0"),
    "an import": ("%s", "from . import patch", ""),
    "an import with a condition": ("ON = %s\nif ON: from . import patch", "1", "0"),
    "an import in a function": ("def prepare(): %s\nprepare()", "from . import patch", "pass"),
    "two imports that lead to a cycle": ("%s", "from . import first, second", ""),
    "a list that is filled and read": (
        "SIZES = []\nSIZES.append(%s)\ndef use(): CACHE[3] = SIZES.pop()\nuse()",
        "1",
        "2",
    ),
    "a default that is read but not used": (
        "import inspect\ndef f(n=%s): pass\nCACHE[3] = inspect.signature(f).parameters['n']",
        "1",
        "2",
    ),
    "the name of a class's keyword": (
        "class Base:\n def __init_subclass__(cls, **given): CACHE.update(given)\n"
        "class Kind(Base, %s=True): pass",
        "fast",
        "slow",
    ),
}


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    return Subject(tmp_path_factory.mktemp("effects"), {"cases.py": SUITE})


@pytest.fixture(autouse=True)
def _no_promotion_by_the_clock(monkeypatch):
    monkeypatch.setattr(affected._Survey, "_promoted", lambda *_: set())


@pytest.mark.parametrize("edit", EDITS)
def test_it_reaches_the_case_from_either_side(subject, edit):
    text, *fillings = EDITS[edit]
    sides = [COMMON | {"lib/start.py": START + text % each} for each in fillings]

    assert subject.measured(*sides) == {"work"}
    assert subject.measured(*reversed(sides)) == {"work"}


def test_a_module_that_is_gone_no_longer_does_what_it_did(subject):
    base = COMMON | {"lib/start.py": "try: from . import patch\nexcept ImportError: pass"}
    head = {name: text for name, text in base.items() if name != "lib/patch.py"}

    assert subject.measured(base, head) == {"work"}


def test_a_name_that_is_gone_lets_the_handler_of_its_import_run(subject):
    start = START + "try: from .extra import NAME\nexcept ImportError: warm()"
    sides = [COMMON | {"lib/start.py": start, "lib/extra.py": t} for t in ("NAME = 1", "")]

    assert subject.measured(*sides) == {"work"}
    assert subject.measured(*reversed(sides)) == {"work"}


def test_a_generated_version_reaches_no_case_through_the_fallbacks_around_it(subject):
    start = (
        "try:\n from absent_tool import version\nexcept ImportError:\n"
        " try:\n  from ._version import version\n except ImportError:\n"
        "  from . import patch\n  version = '0'\n"
    )
    sides = ({"lib/start.py": start, "lib/_version.py": f"version = '{n}'"} for n in (1, 2))

    assert subject.measured(*(COMMON | side for side in sides)) == set()


def test_a_function_that_a_later_call_may_run_reads_its_constants(subject):
    state = "SIZE = %d\nSEEN = []\ndef flush(): return SIZE\n"
    state += "def work():\n SEEN.append(1)\n if len(SEEN) > 10**9: flush()\n"
    sides = [{"lib/__init__.py": "", "lib/state.py": state % size} for size in (1, 2)]

    assert subject.measured(*sides) == {"work"}


def test_to_fill_a_registry_is_not_to_depend_on_its_other_entries(subject):
    start = START + "KINDS = {}\nKINDS['a'] = %d\ndef add():\n KINDS['b'] = warm()\nadd()"

    assert subject.measured(*(COMMON | {"lib/start.py": start % n} for n in (1, 2))) == set()


VERSIONED = {
    "other-1.dist-info/RECORD": "other.py,,\n",
    "other.py": "__version__ = version = '9'",
    "lib/renamed.py": "from ._version import version as __version__",
    "lib/__init__.py": (
        "from ._version import __version__, version\ntry:\n MORE = ['state']\n"
        " __all__ = ['__version__', *MORE]\nexcept ImportError: from . import state"
    ),
}


@pytest.mark.parametrize(
    "read",
    [
        "def work(): return %s.__version__",
        "def work(module=%s): return module.__version__",
        "def work(): return getattr(%s, '__version__')",
        "def ask(module): return module.__version__\nSEEN = ask(%s)\ndef work(): return SEEN",
        "NAME = 'lib._version'\ndef work(): return NAME, %s.__version__",
        "SEEN = %s.__version__\ndef work(): return SEEN",
        "def work(): return vars(%s)['__VERSION__'.lower()]",
    ],
)
@pytest.mark.parametrize("owner", ["other", "lib", "lib.renamed"])
def test_a_generated_version_reaches_only_a_case_that_reads_the_projects(subject, read, owner):
    files = VERSIONED | {"lib/state.py": f"import other, lib.renamed\n{read % owner}"}
    sides = (files | {"lib/_version.py": f"__version__ = version = '{n}'"} for n in (1, 2))

    assert subject.measured(*sides) == (set() if owner == "other" else {"work"})


@pytest.mark.parametrize(("owner", "reached"), [("other", set()), ("lib", {"work"})])
def test_the_same_holds_for_its_other_name(subject, owner, reached):
    files = VERSIONED | {"lib/state.py": f"import lib, other\ndef work(): return {owner}.version"}
    sides = (files | {"lib/_version.py": f"__version__ = version = '{n}'"} for n in (1, 2))

    assert subject.measured(*sides) == reached


@pytest.mark.parametrize("name", sorted(VERSION_NAMES))
def test_the_tracer_sees_each_name_that_the_rules_leave_to_it(subject, name):
    state = f"from . import made\nHELD = [made]\ndef work(): return HELD[0].{name.strip('_')}"
    files = {"lib/__init__.py": "", "lib/state.py": state}
    sides = (files | {"lib/made.py": f"{name} = {name.strip('_')} = '{n}'"} for n in (1, 2))

    assert subject.measured(*sides) == {"work"}


def test_a_value_is_reached_among_the_names_of_a_module_that_imports_it(subject):
    files = {
        "lib/__init__.py": "from .sizes import SIZE",
        "lib/state.py": "import lib\ndef work(): return vars(lib)['size'.upper()]",
    }

    assert subject.measured(*(files | {"lib/sizes.py": f"SIZE = {n}"} for n in (1, 2))) == {"work"}


def test_to_ask_about_the_platform_is_no_reason_for_doubt(subject):
    start = "import platform\nBITS = platform.architecture(), platform.processor()\nUNUSED = %d"

    assert subject.measured(*(COMMON | {"lib/start.py": start % n} for n in (1, 2))) == set()


PEAKS = {
    "a version": ("version = '1.%d'", False),
    "its parts": ("parts = (1, %d, 'dev')", False),
    "a value that is worked out": ("ZEROS = (0,) * 10**%d", True),
    "a long table": (f"TABLE = {'0, ' * 500}%d", True),
    "a size that is used": ("SIZE = %d\nBUFFER = bytes(SIZE)", True),
}


@pytest.fixture(scope="module")
def peak(tmp_path_factory):
    suite = {"suite.py": "import lib\ndef peakmem_idle(): pass\n"}
    return Subject(tmp_path_factory.mktemp("peak"), suite)


@pytest.mark.parametrize("edit", PEAKS)
def test_a_peak_is_reached_by_all_that_an_import_holds_but_a_short_literal(peak, edit):
    text, reaches = PEAKS[edit]

    assert bool(peak.measured(*({"lib/__init__.py": text % n} for n in (1, 2)))) == reaches
