"""The steps of action.yml. They read its inputs, and the runner's, from the environment."""

import json
import os
import platform
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from datetime import date
from pathlib import Path

from pairbench.errors import PairbenchError, UserError
from pairbench.project.builds.cache import digest
from pairbench.project.config.project import load_project
from pairbench.project.git.command import ask
from pairbench.project.git.revisions import Repository
from pairbench.render.wording.text import log_text

_OUTPUTS = {
    "--json": "run.json",
    "--markdown": "summary.md",
    "--junit": "junit.xml",
    "--html": "report.html",
}


def prepare() -> int:
    """Check the inputs, fetch the base, and name the folders, the artifact and the cache."""
    name, shard = _input("name"), _input("shard")
    if not re.fullmatch(r"[\w.-]+", name):
        raise UserError(f"name {name!r} may hold only letters, digits, dots, dashes and _")
    if shard and not re.fullmatch(r"\d+/\d+", shard):
        raise UserError(f"shard {shard!r} is not of the form I/N, such as 2/4")
    if _input("merge") not in ("true", "false") or (shard and _input("merge") == "true"):
        raise UserError("merge is true or false, and a job that merges has no shard")
    scratch = Path(tempfile.mkdtemp(prefix="pairbench-", dir=os.environ["RUNNER_TEMP"]))
    for folder in ("folder", "shards"):
        (scratch / folder).mkdir()
        _set_output(folder, scratch / folder)
    _set_output("artifact", f"{name}-shard-{shard.replace('/', '-of-')}" if shard else name)
    if _input("merge") == "true":
        return 0
    project = load_project(Path(_input("config")) if _input("config") else None)
    base = _base(Repository(project))
    # The week lets unpinned dependencies move on, which a restored environment never would.
    week = date.today().isocalendar()[:2]
    setting = digest(sys.version, platform.machine(), platform.libc_ver(), project.document, week)
    prefix = f"{name}-{sys.platform}-{setting}-"
    _set_output("base", base)
    _set_output("builds", project.state_dir)
    _set_output("cache-prefix", prefix)
    _set_output("cache-key", prefix + digest(base, os.getenv("GITHUB_SHA")))
    return 0


def judge() -> int:
    """Run gate or merge, write the job summary, and exit as pairbench did."""
    folder = Path(os.environ["STEP_FOLDER"])
    command = _merge_arguments() if _input("merge") == "true" else _gate_arguments()
    for flag, name in _OUTPUTS.items():
        command += ["-o" if (command[0], flag) == ("merge", "--json") else flag, str(folder / name)]
    with subprocess.Popen([Path(sys.executable).with_name("pairbench"), *command]) as process:
        # The runner signals only this process when a job is cancelled.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda received, _: process.send_signal(received))
    code = process.returncode if process.returncode >= 0 else 128 - process.returncode
    summary = folder / _OUTPUTS["--markdown"]
    stopped = f"### pairbench: no verdicts\n\nIt stopped with exit code {code}; the log says why.\n"
    with open(os.environ["GITHUB_STEP_SUMMARY"], "ab") as stream:
        stream.write(summary.read_bytes() if summary.exists() else stopped.encode())
    _set_output("exit-code", code)
    return code


def _gate_arguments() -> list[str]:
    try:
        extra = shlex.split(_input("args"))
    except ValueError as error:
        raise UserError(f"args: {error}") from error
    named = [f"--{name}={_input(name)}" for name in ("config", "shard") if _input(name)]
    return ["gate", f"--base={os.environ['STEP_BASE']}", *named, *extra]


def _merge_arguments() -> list[str]:
    runs = sorted(map(str, Path(os.environ["STEP_SHARDS"]).rglob(_OUTPUTS["--json"])))
    if not runs:
        raise UserError("no shard uploaded a run; this job must `need` theirs, and share its name")
    return ["merge", *runs]


def _base(repository: Repository) -> str:
    wanted = _input("base")
    if repository.is_remote:
        if wanted:
            return wanted
        raise UserError(
            '"repo" in the asv config is a URL, so this checkout would not be measured; make it '
            'the path of the checkout, such as ".", or give base, and --head in args'
        )
    checkout = repository.path
    head = _commit(checkout, "HEAD") or "HEAD"
    if ask(checkout, "rev-parse", "--is-shallow-repository") == "true":
        # All of it: the fork point, versions made from tags and commit trailers need the history.
        ask(checkout, "fetch", "--quiet", "--unshallow", "--tags", "origin", head)
    if wanted:
        return _commit(checkout, wanted) or _fetch(checkout, wanted)
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    target = (
        event.get("pull_request", {}).get("base", {}).get("ref")
        or event.get("merge_group", {}).get("base_sha")
        or event.get("repository", {}).get("default_branch")
        or "HEAD"
    )
    base = ask(checkout, "merge-base", head, _fetch(checkout, target))
    if base == head:
        before = event.get("before") if "pull_request" not in event else None
        base = (before and _commit(checkout, before)) or _commit(checkout, "HEAD^")
    if base is None:
        raise UserError(f"the checkout has no earlier commit in common with {target}; give base")
    return base


def _fetch(checkout: Path, name: str) -> str:
    fetched = ask(checkout, "fetch", "--quiet", "--end-of-options", "origin", name) is not None
    # A checkout that kept no credentials cannot fetch, but may have brought every branch along.
    if commit := _commit(checkout, "FETCH_HEAD" if fetched else f"origin/{name}"):
        return commit
    raise UserError(
        f"cannot fetch {name!r} from origin; check the name, "
        "or give actions/checkout `fetch-depth: 0`"
    )


def _commit(checkout: Path, name: str) -> str | None:
    return ask(checkout, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")


def _input(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper()}", "").strip()


def _set_output(name: str, value: object) -> None:
    if "\n" in str(value):
        raise UserError(f"{name} has a line break: {value!r}")
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as stream:
        stream.write(f"{name}={value}\n")


if __name__ == "__main__":
    try:
        sys.exit({"prepare": prepare, "judge": judge}[sys.argv[1]]())
    except PairbenchError as failure:
        print(log_text(f"pairbench: {failure}"), file=sys.stderr)
        sys.exit(failure.exit_code)
