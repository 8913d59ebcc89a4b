"""The steps of action.yml and comment/action.yml, which pass their inputs in the environment."""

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

from accepting import find_acceptance
from checkout import admit, find_base
from commenting import comment_from_gate, comment_from_second_workflow
from github_api import Api
from runner import list_input, read_event, set_output, switch_input, text_input

from pairbench.errors import PairbenchError, UserError
from pairbench.project.cache_keys import cache_key
from pairbench.project.config.loading import read_project
from pairbench.project.git.command import git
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
    name, shard = _name(), text_input("shard")
    if shard and not re.fullmatch(r"\d+/\d+", shard):
        raise UserError(f"shard {shard!r} is not of the form I/N, such as 2/4")
    merge, commenting = switch_input("merge"), switch_input("comment")
    if shard and (merge or commenting):
        raise UserError(
            "a shard neither merges nor comments; set those in the job after the shards"
        )
    set_output("merge", str(merge).lower())
    set_output("comment", str(commenting).lower())
    set_output("folder", _new_folder())
    set_output("shards", _new_folder())
    set_output("artifact", f"{name}-shard-{shard.replace('/', '-of-')}" if shard else name)
    if merge:
        return 0
    admit(Path.cwd())
    config = Path(text_input("config")) if text_input("config") else None
    project = read_project(config, repo=text_input("repo") or None)
    repository = Repository(project)
    base = _base(repository)
    # The week lets unpinned dependencies move on, which a restored environment never would.
    week = date.today().isocalendar()[:2]
    machine = (sys.version, platform.machine(), platform.libc_ver())
    setting = cache_key(machine, project.recipe, list_input("with"), week)
    prefix = f"{name}-{sys.platform}-{setting}-"
    set_output("base", base)
    set_output("head", "" if repository.is_remote else git(repository.path, "rev-parse", "HEAD"))
    set_output("builds", project.state_dir)
    set_output("traces", project.state_dir / "traces")
    set_output("cache-prefix", prefix)
    set_output("cache-key", prefix + cache_key(base, os.getenv("GITHUB_SHA")))
    return 0


def accept() -> int:
    """Ask GitHub who accepts a slowdown, so that the step that measures needs no token."""
    api = Api("the permissions `pull-requests: read` and `actions: read`")
    found = find_acceptance(api, read_event(), os.environ["STEP_HEAD"], text_input("label"))
    flags = ["--trailers" if found.trailers else "--no-trailers"]
    set_output("flags", " ".join([*flags, "--accept=."] if found.label else flags))
    return 0


def judge() -> int:
    """Run gate or merge, write the job summary, and exit as pairbench did."""
    folder = Path(os.environ["STEP_FOLDER"])
    command = _merge_arguments() if switch_input("merge") else _gate_arguments()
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
    set_output("exit-code", code)
    return code


def comment() -> int:
    comment_from_gate(read_event(), _name(), _run_file())
    return 0


def prepare_relay() -> int:
    """Name what the second workflow downloads, and an empty folder that no code is read from."""
    set_output("artifact", _name())
    set_output("folder", _new_folder())
    return 0


def relay() -> int:
    comment_from_second_workflow(read_event(), _name(), _run_file())
    return 0


def _name() -> str:
    name = text_input("name")
    if not re.fullmatch(r"[\w.-]+", name):
        raise UserError(f"name {name!r} may hold only letters, digits, dots, dashes and _")
    return name


def _new_folder() -> str:
    return tempfile.mkdtemp(prefix="pairbench-", dir=os.environ["RUNNER_TEMP"])


def _run_file() -> Path:
    return Path(os.environ["STEP_FOLDER"], _OUTPUTS["--json"])


def _gate_arguments() -> list[str]:
    try:
        extra = shlex.split(text_input("args"))
    except ValueError as error:
        raise UserError(f"args: {error}") from error
    flags = {name: name for name in ("config", "repo", "suite", "tests", "with", "shard")}
    flags |= {"imports": "import", "commands": "command"}
    named = [f"--{flag}={value}" for name, flag in flags.items() for value in list_input(name)]
    switches = [f"--{name}" for name in ("affected", "memory") if switch_input(name)]
    accepted = os.environ["STEP_ACCEPTED"].split()
    return ["gate", f"--base={os.environ['STEP_BASE']}", *named, *switches, *accepted, *extra]


def _merge_arguments() -> list[str]:
    runs = sorted(map(str, Path(os.environ["STEP_SHARDS"]).rglob(_OUTPUTS["--json"])))
    if not runs:
        raise UserError("no shard uploaded a run; this job must `need` theirs, and share its name")
    return ["merge", *runs]


def _base(repository: Repository) -> str:
    wanted = text_input("base")
    if not repository.is_remote:
        return find_base(repository.path, wanted, read_event())
    if not wanted:
        raise UserError(
            '"repo" in the asv config is a URL, so this checkout would not be measured; give the '
            'action `repo: "."`, or give it base, and --head in args'
        )
    return wanted


if __name__ == "__main__":
    steps = {s.__name__: s for s in (prepare, accept, judge, comment, prepare_relay, relay)}
    try:
        sys.exit(steps[sys.argv[1]]())
    except PairbenchError as failure:
        print(log_text(f"pairbench: {failure}"), file=sys.stderr)
        sys.exit(failure.exit_code)
