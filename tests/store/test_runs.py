import codecs
import gzip
import json
import math
from pathlib import Path

import jsonschema
import pytest

from pairbench.errors import UserError
from pairbench.records.run import Round
from pairbench.store import documents
from pairbench.store.runs import load_run, save_run
from pairbench.store.schema import FIXED, run_schema
from tests.support.sample_runs import bare, every_verdict, measured, run_of

PUBLISHED = Path(__file__).parents[2] / "docs" / "run.schema.json"


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "a run é.json"
    save_run(every_verdict(), path)
    return path


def refusal(path):
    with pytest.raises(UserError) as caught:
        load_run(path)
    assert caught.value.exit_code == 2
    assert str(path) in str(caught.value)
    return str(caught.value)


def test_a_run_survives_the_file(saved):
    assert load_run(saved) == every_verdict()


def test_values_that_json_lacks_leave_a_strict_file_that_loads(tmp_path):
    case = measured("a.track_x", interval=(0.5, math.inf), head=math.nan)
    case.rounds = [Round(base=[math.nan], head=[1.0]), Round(base=[1.0], head=[2.0])]
    save_run(run_of(case), tmp_path / "run.json")
    json.loads((tmp_path / "run.json").read_text(), parse_constant=pytest.fail)
    (loaded,) = load_run(tmp_path / "run.json").cases
    assert (loaded.interval, loaded.head, loaded.rounds) == (None, None, case.rounds[1:])


def test_text_that_is_not_unicode_does_not_lose_the_run(tmp_path):
    """Python keeps the undecodable bytes of a path or an argument as lone surrogates."""
    save_run(run_of(bare("a.time_x", "failed", reason="no caf\udce9")), tmp_path / "run.json")
    assert load_run(tmp_path / "run.json").cases[0].reason == "no caf\\udce9"


def test_a_file_as_editors_and_later_releases_save_it(saved):
    document = json.loads(saved.read_text()) | {"added_later": {"x": 1}}
    text = json.dumps(document, indent=2).replace("\n", "\r\n")
    saved.write_bytes(codecs.BOM_UTF8 + text.encode())
    assert load_run(saved) == every_verdict()


def test_a_zipped_file(saved):
    zipped = saved.with_suffix(".gz")
    zipped.write_bytes(gzip.compress(saved.read_bytes()))
    assert load_run(zipped) == every_verdict()
    zipped.write_bytes(zipped.read_bytes()[:-40])
    assert "cut off" in refusal(zipped)


def test_a_file_cut_anywhere_is_called_cut_off(tmp_path):
    path = tmp_path / "run.json"
    save_run(run_of(measured("a.time_é", rounds=1, base=1.5e-7, notes=["a\x1b\n"])), path)
    whole = path.read_bytes().rstrip()
    for length in range(1, len(whole)):
        path.write_bytes(whole[:length])
        assert "cut off" in refusal(path), whole[:length]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"[1, 2]", "is not a run file"),
        (b'{"version": "1.0", "benchmarks": []}', "missing required field `format`"),
        (b'{"format": 1, "kind": "changes", "changes": []}', "missing required field `cases`"),
        (b'{"format": 2, "cases": "another shape"}', "has format 2, .* upgrade pairbench"),
        (b'{"format": 0, "kind": "gate", "cases": []}', "there is no format 0"),
        (b'{"format": 1, "kind": "gate", "cases": [{"id": 3}]}', r"cases\[0\]\.id"),
        (b'{"format": 1, "kind": "gate", "cases": [], "elapsed": NaN}', "JSON in UTF-8"),
        ('{"format": 1}'.encode("utf-16"), "JSON in UTF-8"),
        (b"\x89PNG\r\n", "JSON in UTF-8"),
        (b"[" * 1_000_000, "is not a run file"),
        (b'{"x": ' + b"[" * 1_000_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "other.json"
    path.write_bytes(content)
    with pytest.raises(UserError, match=f"other.json.*{cause}"):
        load_run(path)


def test_a_missing_file_and_a_folder(tmp_path):
    assert "No such file" in refusal(tmp_path / "absent.json")
    assert "Is a directory" in refusal(tmp_path)


def test_the_size_limit_holds_for_a_file_and_for_what_it_unzips_to(tmp_path, monkeypatch):
    with (tmp_path / "sparse.json").open("wb") as stream:
        stream.truncate(documents.MAX_BYTES + 1)
    assert "limit of 1024 MiB" in refusal(tmp_path / "sparse.json")
    monkeypatch.setattr(documents, "MAX_BYTES", 1 << 20)
    (tmp_path / "small.gz").write_bytes(gzip.compress(b" " * (2 << 20)))
    assert "limit of 1 MiB" in refusal(tmp_path / "small.gz")


def test_the_published_schema_is_current():
    regenerate = "python -m pairbench.store.schema > docs/run.schema.json"
    assert json.loads(PUBLISHED.read_text()) == json.loads(json.dumps(run_schema())), regenerate


def test_the_schema_takes_a_saved_run_and_demands_each_fixed_key(saved):
    validator = jsonschema.Draft202012Validator(json.loads(PUBLISHED.read_text()))
    document = json.loads(saved.read_text())
    validator.validate(document)
    for key in FIXED["Case"]:
        case = {name: value for name, value in document["cases"][0].items() if name != key}
        assert not validator.is_valid(document | {"cases": [case]}), key
