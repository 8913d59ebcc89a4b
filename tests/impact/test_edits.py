"""Each kind of edit reaches exactly its own cases, whichever side it is on."""

import textwrap

import pytest

from pairbench.workflows.comparison import affected
from tests.support.traced_builds import Subject

LIBRARY = {
    "lib/__init__.py": """
        from . import registry, tables
        from .core import *
        from .shapes import Square
    """,
    "lib/limits.py": "DEPTH = 10\nWIDTH = 3\nLOW_RATE = 1\n",
    "lib/rates.py": "FAST_RATE = 2\n",
    "lib/words.json": "[1, 2, 3]",
    "lib/late.txt": "late",
    "lib/patch.py": "from . import core\ncore.STEP = 5\n",
    "lib/lazy.py": "SIZE = 4\n",
    "lib/registry.py": """
        HANDLERS = {}

        def register(function):
            assert function.__name__ not in HANDLERS
            HANDLERS[function.__name__] = function
            return function

        @register
        def first():
            return 1

        @register
        def second():
            return 2

        def count():
            return len(HANDLERS)
    """,
    "lib/tables.py": """
        import functools, json, os
        from .limits import WIDTH as COLUMNS

        def _build():
            return list(range(7 * COLUMNS))

        def _primes():
            return [2, 3, 5]

        @functools.lru_cache
        def primes():
            return _primes()

        class _Rule:
            def apply(self, size=6):
                return size

        TABLE = _build()
        RULED = getattr(_Rule(), "ap" + "PLY".lower())()
        COUNT = len(primes())
        OPTIONS = {"size": 1}
        ALIAS = OPTIONS
        ALIAS["size"] = 2
        with open(os.path.join(os.path.dirname(__file__), "words.json")) as stream:
            WORDS = json.load(stream)
    """,
    "lib/shapes.py": """
        class Shape:
            def area(self):
                return 1

        class Square(Shape):
            sides = 4

            def area(self):
                return 4

        class Circle(Shape):
            def radius(self):
                return 9
    """,
    "lib/core.py": '''
        """The core."""
        import inspect, pkgutil, threading
        from . import rates
        from .limits import DEPTH

        __all__ = ["plain", "deep"]
        STEP: int = 1
        _calls = 0

        def plain():
            """Adds."""
            return 1 + 1

        def deep():
            return sum(range(DEPTH))

        def stepped():
            return STEP

        def repeated(times):
            def decorate(function):
                def wrapper():
                    return [function() for _ in range(times)]
                return wrapper
            return decorate

        @repeated(2)
        def decorated():
            return 3

        def default(size=8):
            return size

        def in_thread():
            return 11

        def threaded():
            thread = threading.Thread(target=in_thread)
            thread.start()
            thread.join()

        def again():
            return 12

        def second_call(seen=[]):
            return again() if seen else seen.append(1)

        def flush():
            return 13

        def rarely():
            global _calls
            _calls += 1
            if _calls % 10**9 == 0:
                flush()

        def jit(function):
            space = {}
            exec(inspect.getsource(function).partition("\\n")[2], space)
            return space[function.__name__]

        @jit
        def compiled():
            return 14

        def read_late():
            return pkgutil.get_data("lib", "late.txt")

        def import_late():
            from .lazy import SIZE
            return SIZE

        def rate(kind):
            return getattr(rates, kind.upper() + "_RATE")

        def for_cache():
            return 15

        def for_setup():
            return 16

        def unused():
            return 17
    ''',
}
LIBRARY = {name: textwrap.dedent(text) for name, text in LIBRARY.items()}
SUITE = """
    import lib
    from lib import core, registry, shapes, tables

    SQUARE = lib.Square()

    def time_plain(): lib.plain()
    def time_deep(): lib.deep()
    def time_stepped(): core.stepped()
    def time_table(): sum(tables.TABLE)
    def time_ruled(): tables.RULED
    def time_primes(): tables.primes()
    def time_options(): tables.OPTIONS["size"]
    def time_words(): sum(tables.WORDS)
    def time_decorated(): core.decorated()
    def time_default(): core.default()
    def time_threaded(): core.threaded()
    def time_second_call(): core.second_call()
    def time_rarely(): core.rarely()
    def time_compiled(): core.compiled()
    def time_read_late(): core.read_late()
    def time_import_late(): core.import_late()
    def time_rate(): core.rate("fast")
    def time_handler(): registry.first()
    def time_handlers(): registry.count()
    def time_square(): SQUARE.area()
    def time_circle(): shapes.Circle().area()

    class Cached:
        def setup_cache(self): return core.for_cache()
        def time_cached(self, cache): pass

    class Prepared:
        def setup(self): self.size = core.for_setup()
        def time_set_up(self): pass
"""
ALL = "every case"
NEW_HANDLER = "@register\ndef third():\n    return 3\n\ndef count"
CACHED_METHOD = "@functools.cache\n    def apply"
EDITS = {
    "docstring": ("core", "Adds.", "Adds\n    up.", ""),
    "annotation": ("core", "def plain():", "# Why.\ndef plain() -> int:", ""),
    "order of imports": ("core", "inspect, pkgutil, threading", "threading, pkgutil, inspect", ""),
    "new import": ("core", "import inspect,", "import copy, inspect,", ""),
    "unused function": ("core", "return 17", "return 18", ""),
    "new function": ("core", '"deep"]', '"deep", "new"]\ndef new(): pass', ""),
    "new method": ("shapes", "def radius", "def girth(self): pass\n    def radius", ""),
    "function": ("core", "1 + 1", "1 + 2", "plain"),
    "imported constant": ("limits", "DEPTH = 10", "DEPTH = 11", "deep"),
    "constant behind a table": ("limits", "WIDTH = 3", "WIDTH = 4", "table"),
    "function behind a table": ("tables", "7 *", "8 *", "table"),
    "default of a method behind a table": ("tables", "size=6", "size=7", "ruled"),
    "decorator of a method behind a table": ("tables", "def apply", CACHED_METHOD, "ruled"),
    "function behind a warm cache": ("tables", "3, 5]", "3, 5, 7]", "primes"),
    "change through an alias": ("tables", '"] = 2', '"] = 3', "options"),
    "computed name": ("rates", "= 2", "= 3", "rate"),
    "lazy import": ("lazy", "4", "5", "import_late"),
    "data read on import": ("words.json", "3", "3, 4", "words"),
    "data read in the call": ("late.txt", "late", "later", "read_late"),
    "decorator's argument": ("core", "@repeated(2)", "@repeated(3)", "decorated"),
    "decorator's body": ("core", "range(times)", "range(times + 1)", "decorated"),
    "decorator": ("core", "def default", "@repeated(2)\ndef default", "default"),
    "default": ("core", "size=8", "size=9", "default"),
    "thread": ("core", "return 11", "return 0", "threaded"),
    "second call": ("core", "return 12", "return 0", "second_call"),
    "rare call": ("core", "return 13", "return 0", "rarely"),
    "compiled function": ("core", "return 14", "return 0", "compiled"),
    "setup_cache": ("core", "return 15", "return 0", "cached"),
    "setup": ("core", "return 16", "return 0", "set_up"),
    "new entry in a registry": ("registry", "def count", NEW_HANDLER, "handlers"),
    "class attribute": ("shapes", "sides = 4", "sides = 5", "square"),
    "override": ("shapes", "def radius", "def area(self): pass\n    def radius", "circle"),
    "imported patch": ("__init__", "Square", "Square\nfrom . import patch", "stepped"),
    "state of the process": ("rates", "FAST", "import gc\ngc.set_threshold(9)\nFAST", ALL),
}  # fmt: skip


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    return Subject(tmp_path_factory.mktemp("edits"), {"cases.py": SUITE})


@pytest.fixture(autouse=True)
def _no_promotion_by_the_clock(monkeypatch):
    monkeypatch.setattr(affected._Survey, "_promoted", lambda *_: set())


def edited(file, old, new):
    name = f"lib/{file}" if "." in file else f"lib/{file}.py"
    assert LIBRARY[name].count(old) == 1
    return LIBRARY | {name: LIBRARY[name].replace(old, new)}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_reaches_its_own_cases_and_no_others(subject, edit):
    *change, names = EDITS[edit]
    cases = subject.cases(LIBRARY, edited(*change))
    expected = set(cases) if names == ALL else set(names.split())

    assert {name for name, case in cases.items() if case.touched} == expected
    assert {name for name, case in cases.items() if case.verdict != "untouched"} == expected
    # Base is not traced, so a method that only base has reaches all who use its name or class.
    undone = {"override": {"square"}, "new method": {"circle"}}.get(edit, set())
    assert subject.measured(edited(*change), LIBRARY) == expected | undone
