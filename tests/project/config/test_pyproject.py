"""A project without an asv config."""

import json

import pytest

from pairbench.errors import UserError
from pairbench.project.builds.suite_requirements import suite_requirements
from pairbench.project.config.loading import load_project, read_project
from pairbench.project.git.revisions import Repository
from pairbench.project.shipping import pack_files, unpack
from tests.support.projects import built, evaluate, make_project, make_wheel, pyproject

TEST = "def test_work(benchmark):\n    benchmark(sum, [1])\n"
SCRIPT = "import pyperf\npyperf.Runner().bench_func('work', sum, [1])\n"
LISTS = """
[project.optional-dependencies]
Tests = ["hypothesis", "demo[plots]"]
plots = ["matplotlib; os_name == 'posix'", "Demo[tests]"]
docs = ["sphinx"]
[dependency-groups]
benchmark = [{include-group = "data"}]
data = ["pooch>=1"]
dev = ["ruff"]
"""


@pytest.fixture
def demo(tmp_path, monkeypatch):
    gone = dict.fromkeys(["asv.conf.json", "benchmarks/suite.py", "benchmarks/__init__.py"])
    project = make_project(tmp_path / "dé mo", gone | {"bench/test_work.py": TEST})
    monkeypatch.chdir(project.root)
    return project


def configure(demo, text):
    demo.write({"pyproject.toml": pyproject() + text})


def test_requirements_files_stand_in_for_groups_but_their_pins_do_not(demo):
    demo.write(
        {
            "requirements-benchmarks.txt": "-e .\n-r requirements-test.txt\npooch>=1\n",
            "requirements-test.txt": "pytest-asyncio==1.4.0\n",
            "requirements-docs.txt": "sphinx\n",
        }
    )
    found = set(suite_requirements(load_project(None)))
    assert {"pooch>=1", "pytest-asyncio"} <= found
    assert not any("sphinx" in each or "file:" in each for each in found)


def paths(project):
    return [source.path for source in project.suite.sources]


def test_the_project_and_its_benchmarks_are_found_from_any_folder(demo, monkeypatch):
    monkeypatch.chdir(demo.root / "demo")
    project = load_project()
    assert (project.name, project.repo, paths(project)) == (
        "demo",
        demo.root,
        ["bench/test_work.py"],
    )
    assert "bench" in project.notes[0]
    assert project.results_dir.is_relative_to(project.state_dir)


def test_a_package_in_a_folder_of_the_repository(demo, monkeypatch):
    demo.write({"libs/other/setup.py": ""})
    monkeypatch.chdir(demo.root / "libs/other")
    project = read_project()
    assert (project.repo, project.recipe.subdir) == (demo.root, "libs/other")


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_the_table_holds_the_settings(demo, save):
    demo.write({"run.py": SCRIPT})
    table = (
        '[tool.pairbench]\nsuite = "run.py"\nwith = ["six"]\nfail-above = "10%"\n'
        'branches = ["dev"]\n[tool.pairbench.benchmarks."a-b"]\nsetup-once = true\n'
    )
    demo.write({"pyproject.toml": save(pyproject() + table)})
    project = load_project(requirements=["attrs"])
    assert (paths(project), project.branches) == (["run.py"], ("dev",))
    assert project.recipe.requirements == ("six", "attrs")
    assert (project.settings.fail_above, project.settings.benchmarks["a-b"].setup_once) == (
        0.1,
        True,
    )
    assert paths(load_project(suite=["bench"])) == ["bench/test_work.py"]


def test_beside_an_asv_config_the_table_gives_settings_or_another_suite(demo):
    demo.write({"benchmarks/__init__.py": ""})
    demo.configure(version=1, repo=".", pairbench={"threshold": 7})
    configure(demo, "[tool.pairbench]\nthreshold = 5\nbudget = 9\n")
    project = load_project()
    assert (project.settings.threshold, project.settings.budget) == (0.07, 9)
    configure(demo, '[tool.pairbench]\nsuite = ["bench"]\n')
    assert load_project().suite.sources[0].adapter == "pytest"
    assert load_project(demo.config).suite.sources[0].adapter == "asv"


def test_repo_replaces_the_configs(demo, tmp_path):
    other = make_project(tmp_path / "suite", repo="https://example.invalid/demo.git")
    assert load_project(other.root, repo=".").repo == demo.root
    with pytest.raises(UserError, match="--repo"):
        load_project(other.root, repo="bench")


def test_repo_names_the_project_where_there_is_none_here(demo, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    assert load_project(repo=demo.root).state_dir == demo.root / ".pairbench"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[tool.pairbench\n", "line 9"),
        ("[tool.pairbenc]\n", "did you mean [tool.pairbench]"),
        ("[tool]\npairbench = 1\n", "must be a table"),
        ("[tool.pairbench]\nsuites = []\n", 'did you mean "suite"'),
        ("[tool.pairbench]\nextras = [1]\n", "list of texts"),
        ("[tool.pairbench]\nbranches = 1\n", "branches"),
        ('[tool.pairbench]\nstate_dir = "."\n', "a folder of its own"),
        ('[tool.pairbench]\nwith = "./absent"\n', "check the path"),
    ],
)
def test_a_bad_table_is_named_with_the_cause(demo, text, message):
    configure(demo, text)
    with pytest.raises(UserError) as caught:
        load_project()
    assert all(part in str(caught.value) for part in ("pyproject.toml", message))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("", []),
        (LISTS, ["hypothesis", 'matplotlib; os_name == "posix"', "pooch>=1"]),
        (LISTS + '[tool.pairbench]\nextras = ["docs"]', ["sphinx"]),
        (LISTS + "[tool.pairbench]\ngroups = []", []),
        ('[dependency-groups]\ndev = ["mock"]', ["mock"]),
        ('[tool.poetry.group.test.dependencies]\nmock = "^4.1"', ["mock<5.0,>=4.1"]),
        ('[tool.poetry.group.test.dependencies]\nmock = "^0.3"', ["mock<0.4,>=0.3"]),
        ('[tool.poetry.dev-dependencies]\nmock = "~1.2"', ["mock<1.3,>=1.2"]),
        (
            '[tool.poetry.group.test.dependencies]\na = {version = "1.0", extras = ["b"]}\n'
            'c = [{version = "<2", python = "<3.0"}]\nd = {path = "libs/d"}',
            ["a[b]==1.0", 'c<2; python_version < "3.0"', "d @ file:///$CHECKOUT/libs/d"],
        ),
        (
            '[tool.pdm.dev-dependencies]\ntest = ["-e file:///${PROJECT_ROOT}/x#egg=y", "z"]',
            ["y @ file:///$CHECKOUT/x", "z"],
        ),
        ('[dependency-groups]\ntest = ["a"]\nother = ["no good", {unknown = 1}]', ["a"]),
        (
            '[tool.poetry.group.docs.dependencies]\na = "^^"\n[tool.uv]\ndev-dependencies = ["b"]',
            ["b"],
        ),
    ],
)
def test_what_a_pytest_suite_needs(demo, text, wanted):
    configure(demo, text)
    assert suite_requirements(load_project()) == sorted([*wanted, "pytest", "pytest-benchmark"])


@pytest.mark.parametrize(
    ("conftest", "plugins"),
    [
        ("import pytest_codspeed", ["pytest-codspeed"]),
        ("import pytest_codspeed, pytest_benchmark", ["pytest-benchmark", "pytest-codspeed"]),
        ("def folder(worker_id): ...", ["pytest-benchmark", "pytest-xdist"]),
    ],
)
def test_the_plugins_that_a_suite_is_written_for_are_installed(demo, conftest, plugins):
    demo.write({"conftest.py": conftest})
    assert suite_requirements(load_project()) == ["pytest", *plugins]


@pytest.mark.parametrize(("text", "seconds"), [("", 1800), ("[tool.pairbench]\ntimeout = 60", 60)])
def test_asvs_time_limit_is_not_pytests(demo, text, seconds):
    configure(demo, text)
    assert load_project().settings.timeout == seconds


def test_a_script_needs_no_test_extra(demo):
    configure(demo, LISTS)
    demo.write({"run.py": SCRIPT})
    assert suite_requirements(load_project(suite=["run.py"])) == ["pooch>=1", "pyperf"]


@pytest.mark.parametrize(
    ("code", "wanted"),
    [
        ("def test_other(benchmark):\n    import rival_one.fast", ["Rival.One~=3.0"]),
        ("from yaml import load", ["PyYAML"]),
        ("from demo.formats.yaml import load\nimport other.gpu", ["PyYAML"]),
        ("if __name__ == '__main__':\n    import yaml", ["PyYAML"]),
        ("import oldest, given, needed, unlisted, dataclasses\nfrom .gpu import x", []),
        ("try:\n    import gpu\nexcept ImportError:\n    pass", []),
        ("if ON_A_GPU:\n    import gpu", []),
        ("@pytest.mark.skipif(NO_GPU)\ndef test_gpu(benchmark):\n    import gpu", []),
        ("import yaml\npytest.importorskip('gpu')\nimport gpu", ["PyYAML"]),
    ],
)
def test_what_the_benchmarks_import_is_taken_from_any_extra(demo, code, wanted):
    others = [
        "Rival.One~=3.0",
        "PyYAML",
        "gpu",
        "oldest==1.0",
        "given<2",
        "needed<2",
        "dataclasses",
    ]
    lists = f"[project.optional-dependencies]\ncompare = {json.dumps(others)}\n"
    text = f'[project]\nname = "demo"\ndependencies = ["needed"]\n{lists}'
    demo.write({"pyproject.toml": text, "bench/test_work.py": TEST + code})
    assert suite_requirements(load_project(requirements=["given>2"])) == [
        *wanted,
        "pytest",
        "pytest-benchmark",
    ]


def test_an_unknown_extra_names_those_there_are(demo):
    configure(demo, LISTS + '[tool.pairbench]\nextras = ["test"]')
    with pytest.raises(UserError, match="it has tests, plots, docs"):
        suite_requirements(load_project())


@pytest.mark.slow
def test_the_extras_of_a_setup_py(demo):
    extras = json.dumps({"test": ["mock; os_name == 'posix'"], "docs": ["sphinx"]})
    setup = (
        f"import setuptools; setuptools.setup(name='demo', packages=[], extras_require={extras})"
    )
    demo.commit(files={"pyproject.toml": None, "setup.py": setup})
    assert [text.partition(";")[0] for text in suite_requirements(load_project())] == [
        "mock",
        "pytest",
        "pytest-benchmark",
    ]
    assert demo.git("status", "--short", "--ignored") == "!! .pairbench/"


def test_the_cluster_gets_the_same_project(demo, tmp_path):
    configure(demo, LISTS)
    project = load_project()
    there = unpack([pack_files(project)], tmp_path / "there", tmp_path / "cache")
    assert suite_requirements(there) == suite_requirements(project)
    assert (there.suite.folder / paths(there)[0]).read_text() == TEST


def test_both_sides_get_the_working_trees_needs_and_the_checkout_stays_clean(
    demo, tmp_path, monkeypatch
):
    make_wheel(tmp_path / "wheels", "pbhelper", "1.0", ["demo"])
    make_wheel(tmp_path / "wheels", "demo", "9999")
    for version in ("1.0", "2.0"):
        make_wheel(tmp_path / "wheels", "pbpinned", version)
    monkeypatch.setenv("PIP_FIND_LINKS", (tmp_path / "wheels").as_uri())
    configure(demo, '[dependency-groups]\ntest = ["pbhelper", "pbpinned>=2"]')
    for rev in ("HEAD", None):
        with built(demo, rev, requirements=["pbpinned==1.0"]) as build:
            found = evaluate(
                build, "pytest, pbhelper, pbpinned, demo", "pbpinned.VERSION, demo.SIZE"
            )
            assert (found, build.packages) == ("1.0 1000", ("demo",))
    assert demo.git("status", "--short") == "M pyproject.toml"
    assert Repository(load_project()).working_tree().commit is None
