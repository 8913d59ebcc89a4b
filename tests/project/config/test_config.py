import json
from importlib.resources import files

import pytest
from asv.config import Config

from pairbench.errors import UserError
from pairbench.project.builds.asv.matrix import asv_config
from pairbench.project.config.loading import load_project, read_project

CLEAN = {
    "version": 1,
    "project": "démo",
    "repo": "..",
    "show_commit_url": "https://example.invalid/c/*,]//",
    "pairbench": {"threshold": "5%", "benchmarks": {r'a\("\\': {"advisory": True}}},
}
TEXT = json.dumps(CLEAN, indent=2, ensure_ascii=False)


def save(folder, content, name="asv.conf.json"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        '// a "title\n' + TEXT.replace(",\n", ", // it's /* so\n") + "\n// the end",
        TEXT.replace("{", "{ /* two\nlines */", 1),
        TEXT.replace("true", "true, // last\n").replace("}\n}", "},\n}"),
        TEXT.replace('"repo": ".."', "repo: '..'"),
        TEXT.replace('"5%"', "5"),
        TEXT.replace('"repo"', '"launch_method": null, "repo_subdir": null, "repo"'),
    ],
)
def test_a_config_as_people_save_it_reads_like_a_clean_one(tmp_path, text):
    clean = read_project(save(tmp_path / "clean", TEXT))
    saved = read_project(save(tmp_path / "ünï code", text))
    assert (saved.recipe, saved.settings) == (clean.recipe, clean.settings)
    assert saved.settings.threshold == 0.05


def test_asvs_own_template_reads_as_in_asv(tmp_path):
    template = (files("asv") / "template" / "asv.conf.json").read_text()
    path = save(tmp_path, template.replace('"repo": ""', '"repo": "https://example.invalid/a.git"'))
    ours, theirs = vars(asv_config(read_project(path))), vars(Config.load(str(path)))
    for key, value in theirs.items():
        assert ours[key] == (str(tmp_path / value) if key.endswith("_dir") else value)


@pytest.mark.parametrize("start", [".", "benchmarks", "src/deep"])
@pytest.mark.parametrize("name", ["asv.conf.json", "asv.conf.jsonc"])
def test_a_config_inside_benchmarks_is_found_from_anywhere(tmp_path, monkeypatch, start, name):
    save(tmp_path / "benchmarks", TEXT, name)
    (tmp_path / ".git").mkdir()
    (tmp_path / "src/deep").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / start)
    project = read_project(None)
    assert project.suite.folder == tmp_path / "benchmarks/benchmarks"
    assert project.state_dir == tmp_path / "benchmarks/env/pairbench"


def test_a_suite_that_is_no_package_is_refused_before_any_build(tmp_path):
    with pytest.raises(UserError, match=r"has no __init__\.py"):
        load_project(save(tmp_path, TEXT))


def test_none_or_several_configs(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="name one with --config"):
        read_project(None)
    save(tmp_path, TEXT)
    save(tmp_path, TEXT, "asv.conf.jsonc")
    with pytest.raises(UserError, match="several asv configs"):
        read_project(None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT.replace('"..",', '".."'), "line 5"),
        ("", "it is empty"),
        ("[]", "one JSON object"),
        ('{"repo": "."}', '"version": 1'),
        ('{"version": 1}', '"repo" is missing'),
        (TEXT.replace('"pairbench"', '"pairbenchh"'), 'did you mean "pairbench"'),
        (TEXT.replace('"repo"', '"pythons": [3.10], "repo"'), "pythons[0]"),
        (TEXT.replace('"repo"', '"install_timeout": NaN, "repo"'), "install_timeout"),
        (TEXT.encode("utf-16"), "save it again as UTF-8"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(" " * 2_000_000, "over 1 MB", id="large"),
    ],
)
def test_a_bad_config_is_named_with_the_cause(tmp_path, content, message):
    path = save(tmp_path, content)
    with pytest.raises(UserError) as caught:
        read_project(path)
    assert str(path) in str(caught.value)
    assert message in str(caught.value)
