"""Projects of several layouts, whose pytest benchmarks each cost what one file says."""

import json
from dataclasses import dataclass

from tests.support.projects import BACKEND, DemoProject

LAYOUTS = ("flat", "src", "namespace", "workspace", "unpackaged")
#: It takes only Python files, from `src` if there is one.
_BACKEND = BACKEND.replace(
    'str(path): path.read_bytes()\n        for path in pathlib.Path(project["name"]).rglob("*")',
    'str(path).removeprefix("src/"): path.read_bytes()\n'
    '        for path in [*pathlib.Path("src").rglob("*.py"), '
    '*pathlib.Path(project["name"]).rglob("*.py")]',
)
assert _BACKEND != BACKEND

#: The benchmarks' own clock, on which a call takes as many milliseconds as its cost says.
CLOCK = """\
import pytest

NOW = [0.0]

def spend(cost):
    NOW[0] += cost / 1000

pytestmark = pytest.mark.benchmark(timer=lambda: NOW[0])
"""


def package(name, dependencies=(), more="", folder=""):
    """The files that make a folder build, with no index."""
    text = (
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
        f'[project]\nname = "{name}"\nversion = "1.0"\ndependencies = {json.dumps(dependencies)}\n'
    )
    return {f"{folder}pyproject.toml": text + more, f"{folder}backend.py": _BACKEND}


def settings(tmp_path_factory):
    """All such projects share their environments."""
    state = tmp_path_factory.getbasetemp() / "shared state"
    return f'[tool.pairbench]\nstate_dir = "{state}"\nresults_dir = "../results"\n'


def repository(root, files):
    root.mkdir(parents=True)
    project = DemoProject(root)
    project.git("init", "--quiet", "--initial-branch=main")
    project.commit("Start", files)
    return project


def benchmarks(costs, imports=""):
    """A file with one test for each name, which spends what its expression gives."""
    tests = (
        f"def test_{name}(benchmark):\n    benchmark(lambda: spend({cost}))\n"
        for name, cost in costs.items()
    )
    return "\n".join([imports, CLOCK, *tests])


@dataclass
class Layout:
    files: dict
    #: By the name of a test, the file whose number it spends.
    read: dict

    def slower(self, names):
        return {self.read[n]: self.files[self.read[n]].replace("10", "30") for n in names}


def make_layout(kind, draw, more):
    """`draw` chooses the names, most of which look as if they belonged to tests."""
    code = "def cost():\n    return 10\n"
    home = {"flat": "shop", "namespace": "src/acme/shop", "unpackaged": "shop"}.get(
        kind, "src/shop"
    )
    module = "acme.shop" if kind == "namespace" else "shop"
    loose = draw.choice(["perftools", "latest", "testbed", "benchlib", "helpers", "fixtures"])
    tools = draw.choice(["tools", "scripts/perf", "test_support", "docs/examples"])
    config = draw.choice(["shop.cfg", "conf/test.ini", "data/benchmark.json", ".shoprc"])
    where = draw.choice(["tests", "benchmarks", "tests/perf", f"{home}/tests", home, "speed"])
    read = {
        "installed": f"{home}/core.py",
        "loose": draw.choice([f"{loose}.py", f"{loose}/__init__.py"]),
        "pythonpath": f"{tools}/codegen.py",
        "neighbour": "speed/engine.py",
        "cwd": config,
        "above": "limits.txt",
        "unshipped": f"{home}/table.csv",
    }
    costs = {
        "installed": "core.cost()",
        "loose": f"{loose}.cost()",
        "pythonpath": "codegen.cost()",
        "neighbour": "engine.cost()",
        "cwd": "shop.from_cwd()",
        "above": "shop.from_above()",
        "unshipped": "shop.from_beside()",
    }
    imports = (
        f"import codegen, engine, {loose}\nimport {module} as shop\nfrom {module} import core\n"
    )
    more += f'[tool.pytest.ini_options]\npythonpath = [".", "{tools}", "speed"]\n'
    more += 'addopts = "--import-mode=importlib"\n' if kind == "namespace" else ""
    files = {"pyproject.toml": more + "[tool.uv]\npackage = false\n"}
    if kind == "workspace":
        read["sibling"], costs["sibling"] = "libs/one/src/inner/__init__.py", "inner.cost()"
        imports += "import inner\n"
        more += '[tool.uv.workspace]\nmembers = ["libs/*"]\n'
        more += "[tool.uv.sources]\ninner = {workspace = true}\n"
        files = package("shop", ["inner"], more) | package("inner", folder="libs/one/")
    elif kind != "unpackaged":
        files = package("shop", more=more)
    files |= {name: code if name.endswith(".py") else "10" for name in read.values()}
    files[f"{home}/__init__.py"] = (
        "from pathlib import Path\nHERE = Path(__file__).resolve()\n"
        f"def from_cwd():\n    return int(Path({config!r}).read_text())\n"
        "def from_above():\n"
        f"    return int((HERE.parents[{home.count('/') + 1}] / 'limits.txt').read_text())\n"
        "def from_beside():\n    return int(HERE.with_name('table.csv').read_text())\n"
    )
    files[f"{where}/test_speed.py"] = benchmarks(costs, imports)
    return Layout(files, read)
