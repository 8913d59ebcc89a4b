"""The public interface of the release at 311b5c5. Additions pass; removals and changes fail.

Each reader describes one part as it is now, and must cover what the fixture recorded from the
release. The fixture is a promise to users: don't record it again to make a test pass.
"""

import argparse
import inspect
import json
import shutil
from pathlib import Path
from unittest import mock

import msgspec
import pytest
import typer
import yaml

import pairbench
from pairbench.cli.main import run
from pairbench.records.anchored import Link
from pairbench.records.changes import Changes
from pairbench.records.profile import Explanations

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
RUN = FIXTURES / "run-0.1.json"
RELEASED = json.loads((FIXTURES / "interface-311b5c5.json").read_text())


def broken(released, now, where=""):
    """What `now` lacks or has changed. Objects may gain keys, and lists may gain members."""
    if isinstance(released, dict) and isinstance(now, dict):
        for key, value in released.items():
            if key in now:
                yield from broken(value, now[key], f"{where}/{key}")
            else:
                yield f"{where}/{key} is gone"
    elif isinstance(released, list) and isinstance(now, list):
        yield from (f"{where} lost {item!r}" for item in released if item not in now)
    elif released != now:
        yield f"{where} was {released!r}, and is {now!r}"


def assert_kept(released, now):
    problems = list(broken(released, now))
    assert not problems, "\n".join(problems)


def assert_nothing_more_is_required(released, now):
    assert [name for name in now if now[name]["required"] and name not in released] == []


def parser_of(owner, method, arguments):
    """The object on which a command line calls `method`, which is kept from running."""
    with mock.patch.object(owner, method, autospec=True, side_effect=KeyboardInterrupt) as spy:
        run(arguments)
    return spy.call_args.args[0]


def shown(default):
    """As text, so that a default compares exactly. An empty list means none was given."""
    return json.dumps(None if default in ((), []) else default, default=str)


def parameters_of(command):
    """By spelling, or by position. The empty command is `pairbench` itself."""
    group = typer.main.get_command(parser_of(typer.Typer, "__call__", [*command.split(), "--help"]))
    context = group.make_context("pairbench", [], resilient_parsing=True)
    if command:
        context = group.commands[command].make_context(
            command, [], parent=context, resilient_parsing=True
        )
    found, position = {}, 0
    for parameter in context.command.get_params(context):
        entry = {
            "takes_value": not getattr(parameter, "is_flag", False),
            "repeats": parameter.multiple or parameter.nargs == -1,
            "required": parameter.required,
            "default": shown(parameter.default),
        }
        if parameter.param_type_name == "argument":
            position += 1
            found[f"argument {position}"] = entry
        else:
            found |= dict.fromkeys([*parameter.opts, *parameter.secondary_opts], entry)
    return found


def asv_parameters():
    """What `continuous` leaves to asv's parser."""
    found, position = {}, 0
    for action in parser_of(argparse.ArgumentParser, "parse_args", ["continuous", "HEAD"])._actions:
        entry = {
            "takes_value": action.nargs != 0,
            # asv has an action of its own, which gathers repeated K=V into a dictionary.
            "repeats": type(action).__name__ in ("_AppendAction", "DictionaryArgAction"),
            "required": action.required,
            "default": shown(action.default),
        }
        if action.choices:
            entry["choices"] = list(action.choices)
        position += not action.option_strings
        found |= dict.fromkeys(action.option_strings or [f"argument {position}"], entry)
    return found


def keys_of(schema):
    """Each key's path in the document, with its types and fixed values. Record names are free."""
    found = {}

    def walk(node, path):
        if "$ref" in node:
            node = schema["$defs"][node["$ref"].rpartition("/")[2]]
        values = node.get("enum", [node["const"]] if "const" in node else [])
        kinds = [node["type"]] if "type" in node else []
        found.setdefault(path, []).extend([*kinds, *(f"={value}" for value in values)])
        for option in node.get("anyOf", []):
            walk(option, path)
        for key, child in node.get("properties", {}).items():
            walk(child, f"{path}.{key}")
        for index, child in enumerate(node.get("prefixItems", [])):
            walk(child, f"{path}[{index}]")
        for keyword, suffix in (("items", "[]"), ("additionalProperties", ".*")):
            if isinstance(node.get(keyword), dict):
                walk(node[keyword], path + suffix)

    walk(schema, "$")
    return found


def document_keys(name):
    if name == "run.schema.json":
        return keys_of(json.loads((ROOT / "docs" / name).read_text()))
    records = {
        "run": pairbench.Run,
        "changes and bisect": Changes,
        "explain": Explanations,
        "history link": Link,
    }
    return keys_of(msgspec.json.schema(records[name]))


def action():
    document = yaml.safe_load((ROOT / "action.yml").read_text())
    inputs = {
        name: {"default": entry.get("default"), "required": entry.get("required", False)}
        for name, entry in document["inputs"].items()
    }
    return {"inputs": inputs, "outputs": list(document["outputs"])}


def signature_of(name):
    found = {}
    for index, each in enumerate(inspect.signature(getattr(pairbench, name)).parameters.values()):
        variadic = each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        entry = {"kind": each.kind.name, "required": each.default is each.empty and not variadic}
        if each.default is not each.empty:
            entry["default"] = repr(each.default)
        if each.kind is not each.KEYWORD_ONLY:
            entry["position"] = index
        found[each.name] = entry
    return found


def edited_run(folder, case, options=None, **keys):
    """The released run file, cut down to one case that has these keys."""
    document = json.loads(RUN.read_text())
    document["cases"] = [document["cases"][0] | case]
    document["options"] |= options or {}
    path = folder / "edited.json"
    path.write_text(json.dumps(document | keys))
    return str(path)


@pytest.fixture(autouse=True)
def _apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_commands_keep_their_flags_and_arguments(command):
    now = parameters_of(command)
    assert_kept(RELEASED["commands"][command], now)
    assert_nothing_more_is_required(RELEASED["commands"][command], now)


def test_continuous_keeps_asvs_flags():
    now = asv_parameters()
    assert_kept(RELEASED["continuous from asv"], now)
    assert_nothing_more_is_required(RELEASED["continuous from asv"], now)


def test_a_config_with_every_setting_is_accepted():
    assert run(["export", str(RUN), "--to", "asv", "-o", "results"]) == 0

    def changes(settings):
        config = {"version": 1, "repo": ".", "pairbench": settings}
        Path("asv.conf.json").write_text(json.dumps(config))
        return run(["changes", "results", "--config", "asv.conf.json", "--json", "found.json"])

    for settings, threshold in ((RELEASED["settings"], 0.05), ({}, 0.03)):
        assert changes(settings) == 0
        expected = {"format": 1, "kind": "changes", "changes": [], "threshold": threshold}
        assert_kept(expected, json.loads(Path("found.json").read_text()))
    assert changes({"no_such_setting": 1}) == 2


@pytest.mark.parametrize(
    ("case", "keys", "code"),
    [
        ({"verdict": "same"}, {}, 0),
        ({"verdict": "better"}, {}, 0),
        ({"verdict": "unsure"}, {}, 0),
        ({"verdict": "worse", "advisory": "noisy"}, {}, 0),
        ({"verdict": "unsure", "advisory": "noisy"}, {"options": {"strict": True}}, 0),
        ({"verdict": "worse", "blocking": True}, {}, 1),
        ({"verdict": "worse", "blocking": True}, {"kind": "pairs"}, 1),
        ({}, {"format": 1000}, 2),
        ({"verdict": "failed"}, {}, 3),
        ({"verdict": "unmeasured"}, {}, 3),
        ({"verdict": "worse", "blocking": True}, {"errors": ["head did not build"]}, 3),
        ({"verdict": "unsure"}, {"options": {"strict": True}}, 4),
        ({"verdict": "changed"}, {"options": {"strict": True}}, 4),
        ({"verdict": "gone"}, {"options": {"strict": True}}, 4),
        ({"verdict": "failed"}, {"state": "interrupted"}, 130),
    ],
)
def test_a_run_keeps_its_exit_code(tmp_path, case, keys, code):
    assert run(["merge", edited_run(tmp_path, case, **keys), "-o", "whole.json"]) == code


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("--version", 0),
        ("export run.json --to csv -o run.csv", 0),
        ("continuous --config missing.json HEAD", 1),
        ("", 2),
        ("no-such-command", 2),
        ("gate --no-such-flag", 2),
        ("gate --config missing.json", 2),
        ("continuous", 2),
        ("bisect", 2),
        ("export missing.json --to csv -o run.csv", 2),
        ("export run.json --to no-such-format -o out", 2),
        ("export run.json --to csv -o run.json/run.csv", 3),
    ],
)
def test_a_call_keeps_its_exit_code(line, code):
    shutil.copy(RUN, "run.json")
    assert run(line.split()) == code


@pytest.mark.parametrize("to", ["markdown", "junit", "csv", "pyperf", "asv"])
def test_export_keeps_its_formats(to):
    assert run(["export", str(RUN), "--to", to, "-o", "out"]) == 0
    assert Path("out").exists()


@pytest.mark.parametrize("name", RELEASED["documents"])
def test_documents_keep_their_keys(name):
    assert_kept(RELEASED["documents"][name], document_keys(name))


def test_a_written_run_keeps_the_released_keys_and_values():
    assert run(["merge", str(RUN), "-o", "whole.json"]) == 1
    released, now = (json.loads(path.read_text()) for path in (RUN, Path("whole.json")))
    for document in released, now:
        document["cases"] = {
            case["id"]: case | {"rounds": dict(enumerate(case["rounds"]))}
            for case in document["cases"]
        }
    assert_kept(released, now)


@pytest.mark.parametrize("verdict", RELEASED["verdicts"])
def test_verdicts_keep_their_names(tmp_path, verdict):
    (case,) = pairbench.load_run(edited_run(tmp_path, {"verdict": verdict})).cases
    assert case.verdict == verdict


def test_the_action_keeps_its_inputs_and_outputs():
    now = action()
    assert_kept(RELEASED["action"], now)
    assert_nothing_more_is_required(RELEASED["action"]["inputs"], now["inputs"])


@pytest.mark.parametrize("name", RELEASED["signatures"])
def test_functions_keep_their_signatures(name):
    now = signature_of(name)
    assert_kept(RELEASED["signatures"][name], now)
    assert_nothing_more_is_required(RELEASED["signatures"][name], now)


def test_the_api_keeps_its_names_fields_and_columns():
    assert_kept(RELEASED["names"], [name for name in pairbench.__all__ if hasattr(pairbench, name)])
    loaded = pairbench.load_run(RUN)
    case = loaded.cases[0]
    assert isinstance(loaded, pairbench.Run)
    assert isinstance(case, pairbench.Case)
    records = {"run": loaded, "case": case, "side": loaded.base, "round": case.rounds[0]}
    assert_kept(RELEASED["fields"], {name: dir(record) for name, record in records.items()})
    assert_kept(RELEASED["columns"], list(pairbench.to_dataframe(loaded).columns))


def test_the_api_keeps_its_exceptions():
    assert issubclass(pairbench.UserError, pairbench.PairbenchError)
    assert issubclass(pairbench.PairbenchError, Exception)
    with pytest.raises(pairbench.UserError):
        pairbench.load_run("missing.json")
    with pytest.raises(pairbench.UserError):
        pairbench.compare_callables(lambda: 1, lambda: 2)
