"""Writing the workflows, and saying what is left to do."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path

import jinja2
import yaml

from pairbench.errors import UserError
from pairbench.files import write_atomically
from pairbench.workflows.init.survey import PLACEHOLDER, Survey

DEFAULT_NAME = "pairbench"
#: By template, what follows the name in its file's name.
_TEMPLATES = {"measure.yml.jinja": ".yml", "comment.yml.jinja": "-comment.yml"}


def render_workflows(found: Survey) -> dict[Path, str]:
    # Jinja's usual braces are GitHub's too.
    environment = jinja2.Environment(
        variable_start_string="<<",
        variable_end_string=">>",
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["scalar"] = _scalar
    repository, _, ref = found.action.partition("@")
    values = vars(found) | {
        "repository": repository,
        "ref": ref,
        "is_named": found.name != DEFAULT_NAME,
        # In a filter of branches these characters make a pattern.
        "branch_filter": re.sub(r"[+!]", r"\\\g<0>", found.branch),
    }
    folder = found.top / ".github/workflows"
    return {
        folder / f"{found.name}{ending}": environment.from_string(
            files(__package__).joinpath(template).read_text(encoding="utf-8")
        ).render(values)
        for template, ending in _TEMPLATES.items()
    }


def refuse_second_gate(found: Survey, gates: Sequence[Path]) -> None:
    """Someone who has chosen a name wants a further one."""
    is_new = not (found.top / f".github/workflows/{found.name}.yml").exists()
    if is_new and found.name == DEFAULT_NAME and gates:
        raise UserError(
            f"nothing was written, as pairbench already runs as a gate in {_named(gates)}. "
            "Remove that gate first, or give --name to write further workflows beside it"
        )


def _named(gates: Sequence[Path]) -> str:
    return " and ".join(map(os.path.relpath, gates))


def write_workflows(texts: dict[Path, str], force: bool) -> dict[Path, str]:
    """Says what was done with each. If one is in the way, none is written."""
    same = {path for path, text in texts.items() if _holds(path, text)}
    others = [path for path in texts if path.exists() and path not in same]
    if others and not force:
        raise UserError(
            f"nothing was written, as that would replace {' and '.join(map(str, others))}. "
            "Give --force to replace, or --name to write further workflows beside them"
        )
    for path in texts.keys() - same:
        write_atomically(path, texts[path])
    done = dict.fromkeys(texts, "Wrote") | dict.fromkeys(others, "Replaced")
    return done | dict.fromkeys(same, "Unchanged:")


def left_to_do(found: Survey, gates: Sequence[Path]) -> Iterator[str]:
    if gates:
        yield f"pairbench also runs as a gate in {_named(gates)}. Remove that unless you want both."
    if found.action == PLACEHOLDER:
        yield (
            "In both files, replace OWNER/pairbench with the GitHub repository that holds "
            "pairbench, and REF with one of its commits. --action does that for you."
        )
    yield "Run `pairbench gate --quick` to check that the project builds and its cases run."
    yield (
        f"Commit both files and merge them into {found.branch}. If that is not the repository's "
        "default branch, run this again with --branch and --force."
    )
    if found.kinds:
        yield (
            f"After the first run on {found.branch}, open Settings, Pages on GitHub and deploy "
            f"from the branch gh-pages. The report is in the folder {found.name}/ of that site. "
            "If you have a site already, keep its setting: the rest of it is left alone, and "
            "where a workflow deploys it, that workflow must copy the folder from gh-pages. A "
            "private repository's report goes on a public site only with `public-report: true`."
        )
    else:
        yield (
            "For a history and a dashboard, add benchmarks, or set `imports` or `commands` under "
            "[tool.pairbench] in pyproject.toml. Then run this again with --force."
        )
    yield f"To keep slowdowns from being merged, make `{found.name}` a required check."
    yield "To be able to accept a slowdown, create the label pairbench-accept."


def _holds(path: Path, text: str) -> bool:
    """An editor or git may have changed the line ends, or added a BOM."""
    return path.is_file() and path.read_text(encoding="utf-8-sig", errors="replace") == text


def _scalar(text: str) -> str:
    """Quoted unless YAML reads it as this very string, which it does not for 3.10 or `on`."""
    plain = re.fullmatch(r"\w[\w./-]*", text) and yaml.safe_load(text) == text
    return text if plain else json.dumps(text, ensure_ascii=False)
