"""When the benchmarks skip at an old commit, and when they must fail instead."""

import json
import sys

import pytest

import impl
from benchmarks import _variants


@pytest.fixture(autouse=True)
def old_commit(tmp_path, monkeypatch):
    """An impl whose pair `young` has only `before` and `broken`, and that lacks `absent`."""
    (tmp_path / "young").mkdir()
    for name, source in {"__init__": "", "before": "", "broken": "import impl.missing"}.items():
        (tmp_path / "young" / f"{name}.py").write_text(source)
    listed = {"before": "first", "after": "second"}
    (tmp_path / "commits.json").write_text(json.dumps({"young": listed, "absent": listed}))
    monkeypatch.setattr(_variants, "COMMITS_FILE", tmp_path / "commits.json")
    monkeypatch.setattr(impl, "__path__", [str(tmp_path)])
    yield
    for name in ("impl.young", "impl.young.before"):
        sys.modules.pop(name, None)


def test_loads_a_variant_or_the_package():
    assert _variants.load("young", "before").__name__ == "impl.young.before"
    assert _variants.load("young").__name__ == "impl.young"


@pytest.mark.parametrize(
    ("commit", "pair", "variant", "error"),
    [
        ("unlisted", "absent", None, NotImplementedError),
        ("unlisted", "absent", "before", NotImplementedError),
        ("first", "young", "after", NotImplementedError),
        ("second", "young", "tuned", NotImplementedError),
        ("first", "absent", None, RuntimeError),
        ("first", "absent", "tuned", RuntimeError),
        ("second", "young", "after", RuntimeError),
        ("unlisted", "young", "broken", ModuleNotFoundError),
    ],
)
def test_only_what_the_commit_predates_is_skipped(monkeypatch, commit, pair, variant, error):
    monkeypatch.setenv("ASV_COMMIT", commit)
    with pytest.raises(error) as caught:
        _variants.load(pair, variant)
    assert caught.type is error  # NotImplementedError is a RuntimeError too.
