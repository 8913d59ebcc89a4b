"""Git for the studies' throwaway repositories."""

import os
import subprocess
from pathlib import Path


def git(root: Path, *arguments: str) -> str:
    """Without the user's own settings, which may ask to sign commits."""
    identity = ["-c", "user.name=Study", "-c", "user.email=study@example.invalid"]
    variables = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", *identity, *arguments]
    return subprocess.run(
        command, cwd=root, env=variables, check=True, capture_output=True, text=True
    ).stdout
