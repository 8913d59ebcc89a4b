"""Changes that reach a case although no code that it runs names what changed."""

import textwrap

import pytest

from pairbench.workflows.comparison import affected
from tests.support.traced_builds import Subject

FILES = {
    "dep-1.dist-info/RECORD": "dep.py,,\n",
    "dep.py": """
        def grammar(rule):
            return getattr(rule, "__doc__")

        def settings(module):
            return {name: getattr(module, name) for name in dir(module) if name.isupper()}
    """,
    "lib/__init__.py": "",
    "lib/called.py": "def rule():\n    '1'\ndef work(): return int(rule.__doc__)\n",
    "lib/top.py": "'2'\nSIZE = int(__doc__)\ndef work(): return SIZE\n",
    "lib/parsed.py": """
        import dep
        def rule():
            '3'
        GRAMMAR = dep.grammar(rule)
        def work(): return GRAMMAR
    """,
    "lib/copied.py": """
        import functools
        class Lazy:
            def __init__(self, function):
                self._plain_doc = function.__doc__
            @property
            def __doc__(self): return self._render()
            @__doc__.setter
            def __doc__(self, text): self._plain_doc = text
            def _render(self): return self._plain_doc.strip()
        @Lazy
        def model():
            "Four."
        @functools.wraps(model)
        def work():
            return 4
        work.__doc__ += model.__doc__
    """,
    "lib/kept.py": """
        class Rule:
            def __init__(self, function):
                self._plain_doc = function.__doc__
        @Rule
        def rule():
            "44"
        def work(): return int(rule._plain_doc)
    """,
    "lib/typed.py": """
        import typing
        def model(size: int): pass
        if typing.TYPE_CHECKING:
            def unseen(size: bytes): "Five."
        def work(): return typing.get_type_hints(model), model.__doc__
    """,
    "lib/config.py": "FAST_SIZE = 5\n",
    "lib/computed.py": """
        import importlib
        def work(kind="fast"):
            module = importlib.import_module(".".join([__package__, "gifnoc"[::-1]]))
            return getattr(module, kind.upper() + "_SIZE")
    """,
    "lib/listed.py": """
        import sys, dep
        ITEMS = 6
        def work(): return dep.settings(sys.modules[__name__])
    """,
    "lib/filled.py": """
        TABLE = []
        def fill(table):
            table.extend(range(7))
            return 0
        N = fill(table=TABLE)
        def work(): return sum(TABLE)
    """,
    "lib/visitor.py": """
        class Visitor:
            def visit(self, kind): return getattr(self, "on_" + kind, self.slowly)()
            def slowly(self): pass
            def on_name(self): pass
        def work(): return Visitor().visit("name")
    """,
    "lib/ordered.py": """
        RULES = []
        @RULES.append
        def common(): return True
        @RULES.append
        def rare(): return False
        def work(): return RULES[0]
    """,
    "lib/grown.py": """
        SEEN = {}
        def rebuild(): return 8
        def work():
            SEEN[len(SEEN)] = None
            if len(SEEN) > 10**9:
                rebuild()
    """,
    "lib/starred.py": "from .middle import *\ndef work(): return USED\n",
    "lib/middle.py": "from .plain import *\n",
    "lib/plain.py": "USED = 11\nUNUSED = 12\n",
    "lib/within.py": """
        import warnings
        with warnings.catch_warnings():
            from .public import *
            QUIET = True
        def work(): return SIZE
    """,
    "lib/public.py": "__all__ = ['SIZE']\nSIZE = 13\n",
    "lib/shadowed.py": "from .own_sum import *\ndef work(): return sum([])\n",
    "lib/own_sum.py": "__all__ = ''.split()\ndef sum(items): return 14\n",
    "lib/sample.py": "# Nine.\n",
    "lib/shown.py": """
        import inspect
        from . import sample
        def work(): return inspect.getsource(sample)
    """,
    "lib/linted.py": """
        import tokenize
        # Ten.
        def work():
            with tokenize.open(__file__) as stream:
                return stream.read()
    """,
    "lib/native.py": """
        import ctypes
        libc = ctypes.CDLL(None)
        start = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(lambda _: None)
        def work():
            thread = ctypes.c_void_p()
            libc.pthread_create(ctypes.byref(thread), None, start, None)
            libc.pthread_join(thread, None)
    """,
}
FILES = {name: textwrap.dedent(text) for name, text in FILES.items()}
NAMES = [name[4:-3] for name, text in FILES.items() if "def work" in text]
COMMON, RARE = "def common(): return True", "def rare(): return False"
EDITS = {
    "called": ("called", "'1'", "'11'"),
    "top": ("top", "'2'", "'22'"),
    "parsed": ("parsed", "'3'", "'33'"),
    "no case": ("copied", "Four.", "More."),
    "kept": ("kept", "44", "45"),
    "typed": ("typed", "size: int", "size: float"),
    "computed": ("config", "5", "55"),
    "listed": ("listed", "6", "66"),
    "filled": ("filled", "7", "77"),
    "visitor": ("visitor", "def on_name(self): pass", ""),
    "ordered": ("ordered", f"{COMMON}\n@RULES.append\n{RARE}", f"{RARE}\n@RULES.append\n{COMMON}"),
    "grown": ("grown", "return 8", "return 88"),
    "no case, for type checkers": ("typed", 'bytes): "Five."', "str): ..."),
    "no case, through a star": ("plain", "12", "122"),
    "starred": ("plain", "11", "111"),
    "within": ("public", "13", "133"),
    "shadowed": ("own_sum", "''", "'sum'"),
    "shown": ("sample", "Nine.", "More."),
    "linted": ("linted", "Ten.", "More."),
}


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    # A module for each, since text that is read may be that of any file which is loaded.
    suite = {f"of_{n}.py": f"from lib.{n} import work\ndef time_{n}(): work()\n" for n in NAMES}
    return Subject(tmp_path_factory.mktemp("unnamed"), suite)


@pytest.mark.parametrize("reached", EDITS)
def test_the_change_reaches_its_case_and_no_other(subject, monkeypatch, reached):
    monkeypatch.setattr(affected._Survey, "_promoted", lambda *_: set())
    module, old, new = EDITS[reached]
    file = f"lib/{module}.py"
    assert FILES[file].count(old) == 1
    edited = FILES | {file: FILES[file].replace(old, new)}

    cases = subject.cases(FILES, edited)

    expected = set() if reached.startswith("no case") else {reached}
    assert "in a thread that cannot be traced" in cases.pop("native").notes[0]
    assert {name for name, case in cases.items() if case.touched} == expected
    assert {n for n, c in cases.items() if c.verdict != "untouched"} == expected
