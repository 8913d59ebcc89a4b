"""Which cases an edit of the suite's code can alter."""

import pytest

from pairbench.records.suite import FoundCase, Suite
from pairbench.workflows.comparison.suite_edits import SuiteEdits

OLD = {
    "__init__.py": "",
    "data.py": "def rows():\n    return 100\n",
    "sorts.py": (
        "from lib import sort\n"
        "from .data import rows\n"
        "N = 1000\n"
        "class Short:\n    def time_sort(self):\n        sort(N)\n"
        "class Long:\n    def time_sort(self):\n        sort(rows())\n"
    ),
    "other.py": "def time_other():\n    sum(range(9))\n",
}
CASES = [
    FoundCase(id=name, name=name, module=f"benchmarks.{name.partition('.')[0]}", version="pinned")
    for name in ("sorts.Short.time_sort", "sorts.Long.time_sort", "other.time_other")
]
SHORT, LONG, OTHER = (case.id for case in CASES)


@pytest.mark.parametrize(
    ("file", "old", "new", "edited", "altered"),
    [
        ("sorts.py", "sort(N)", "pass", [SHORT], []),
        ("sorts.py", "sort(N)", '"Sorts."\n        sort( N )  # quickly', [], []),
        ("sorts.py", "import sort", "import merge, sort", [], []),
        ("sorts.py", "N = 1000", "N = 1000\nM = 1\ndef helper(): pass", [], []),
        ("sorts.py", "N = 1000", "N = 0", [], [SHORT, LONG]),
        ("sorts.py", "N = 1000", "N = 1000\nN = 0", [], [SHORT, LONG]),
        ("sorts.py", "N = 1000", "N = 1000\nsort.disable()", [], [SHORT, LONG]),
        ("sorts.py", "from lib import", "from stub import", [], [SHORT, LONG]),
        ("sorts.py", "N = 1000", "N = (", [], [SHORT, LONG]),
        ("data.py", "100", "0", [], [SHORT, LONG]),
        ("__init__.py", "", "print()", [], [SHORT, LONG, OTHER]),
    ],
)
def test_an_edit(tmp_path, file, old, new, edited, altered):
    for copy, files in (("old", OLD), ("new", OLD | {file: OLD[file].replace(old, new, 1)})):
        (tmp_path / copy).mkdir()
        for name, text in files.items():
            (tmp_path / copy / name).write_text(text)
    edits = SuiteEdits(Suite(folder=tmp_path / "old"), Suite(folder=tmp_path / "new"), CASES)
    assert [case.id for case in CASES if edits.edits(case, case)] == edited
    assert [case.id for case in CASES if edits.may_alter(case)] == altered
