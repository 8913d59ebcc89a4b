"""Git for the studies' throwaway repositories."""

import os
import subprocess
from pathlib import Path


def git(root: Path, *arguments: str, date: str | None = None) -> str:
    """Without the user's own settings, which may ask to sign commits.

    With a `date`, the same commit made again has the same hash, and so finds its builds.
    """
    identity = ["-c", "user.name=Study", "-c", "user.email=study@example.invalid"]
    variables = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    if date:
        variables |= {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    command = ["git", *identity, *arguments]
    return subprocess.run(
        command, cwd=root, env=variables, check=True, capture_output=True, text=True
    ).stdout
