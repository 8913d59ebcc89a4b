"""How a step hears from GitHub's runner, and how it answers."""

import json
import os
from pathlib import Path
from typing import Any

from pairbench.errors import UserError
from pairbench.render.wording.text import log_line


def text_input(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper()}", "").strip()


def list_input(name: str) -> list[str]:
    """One item on each line, since a path may hold spaces and a requirement may hold commas."""
    return [line.strip() for line in text_input(name).splitlines() if line.strip()]


def switch_input(name: str) -> bool:
    value = text_input(name).lower() or "false"
    if value not in ("true", "false"):
        raise UserError(f"{name} must be true or false, not {text_input(name)!r}")
    return value == "true"


def read_event() -> dict[str, Any]:
    """The payload of the event that started the workflow."""
    event: dict[str, Any] = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    return event


def set_output(name: str, value: object) -> None:
    if "\n" in str(value):
        raise UserError(f"{name} has a line break: {value!r}")
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as stream:
        stream.write(f"{name}={value}\n")


def warn(text: str) -> None:
    """Show `text` on the workflow's page, and not only in the step's log."""
    print(f"::warning title=pairbench::{log_line(text).replace('%', '%25')}")
