from pairbench.project.builds.source_paths import locator
from pairbench.project.config.loading import load_project
from tests.support.projects import make_project


def test_a_file_of_a_namespace_is_found_in_the_sibling_that_has_it(tmp_path):
    names = ("a/pyproject.toml", "a/src/ns/one.py", "b/pyproject.toml", "b/src/ns/two.py")
    locate = locator(load_project(make_project(tmp_path, dict.fromkeys(names, "")).root))
    found = list(map(locate, ["ns/one.py", "ns/two.py", "ns/lost.py"]))
    assert found == ["a/src/ns/one.py", "b/src/ns/two.py", "ns/lost.py"]
