"""The run file's JSON Schema, made from the records.

To publish it: python -m pairbench.store.schema > docs/run.schema.json
"""

import json
from typing import Any

import msgspec

from pairbench.records.run import FORMAT, Run

#: The keys that every run file has and that never change, by record.
FIXED = {
    "Run": ["format", "kind", "cases"],
    "Case": [
        *("id", "name", "params", "env", "verdict", "ratio", "interval"),
        *("unit", "base", "head", "reason"),
    ],
}


def run_schema() -> dict[str, Any]:
    schema = msgspec.json.schema(Run)
    for name, keys in FIXED.items():
        schema["$defs"][name]["required"] = keys
    schema["$defs"]["Run"]["properties"]["format"]["const"] = FORMAT
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, "title": "pairbench run file", **schema}


if __name__ == "__main__":
    print(json.dumps(run_schema(), indent=2))
