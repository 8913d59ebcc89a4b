"""The run file's JSON Schema, made from the records.

To publish it: python -m pairbench.store.schema > docs/run.schema.json
"""

import inspect
import json
import re
from typing import Any

import msgspec

from pairbench.records import run, settings, suite

#: The keys that every run file has and that never change, by record.
FIXED = {
    "Run": {
        "format": "The version of this format. Keys may be added within a version.",
        "kind": "What made the run, such as gate, pairs, continuous, or pyperf for two such files.",
        "cases": "Every selected case, measured or not.",
    },
    "Case": {
        "id": "The name with the parameters' labels, as asv prints it: suite.time_sort(1000).",
        "name": "asv's name for the benchmark.",
        "params": "asv's labels (a string keeps its quotes), by parameter name. In pairs, the "
        "axis has its judged value.",
        "env": "asv's name for the environment. With id, it is unique in a run.",
        "verdict": "What was decided.",
        "ratio": "Head over base, or after over before; null where there is none.",
        "interval": "The low and high bounds of ratio, at the level of rule.confidence; null "
        "where there is none. It describes this case alone and is not widened for the suite.",
        "unit": "Of base, head and the samples: seconds, bytes, or a track_ benchmark's own.",
        "base": "The base side's value, per call; null where there is none.",
        "head": "The head side's value, per call; null where there is none.",
        "reason": "One line, for a verdict that needs explaining; otherwise null.",
    },
}
_COMMENTED_FIELD = re.compile(r"((?:^ +#: .*\n)+) +(\w+):", re.MULTILINE)


def run_schema() -> dict[str, Any]:
    schema = msgspec.json.schema(run.Run)
    records = {**vars(settings), **vars(suite), **vars(run)}
    for name, definition in schema["$defs"].items():
        fixed = FIXED.get(name, {})
        for key, text in {**_comments(records[name]), **fixed}.items():
            definition["properties"][key]["description"] = text
        definition["required"] = list(dict.fromkeys([*fixed, *definition["required"]]))
    schema["$defs"]["Run"]["properties"]["format"]["const"] = run.FORMAT
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, "title": "pairbench run file", **schema}


def _comments(record: type) -> dict[str, str]:
    """The `#:` comment above each field that has one."""
    found = _COMMENTED_FIELD.findall(inspect.getsource(record))
    return {field: " ".join(comment.replace("#:", "").split()) for comment, field in found}


if __name__ == "__main__":
    print(json.dumps(run_schema(), indent=2))
