"""docs/tutorial.md, followed command by command."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.manual import ROOT, code_blocks

_END = "== exit code "
#: What must match between a shown output and the real one. Figures vary from run to run.
_FACTS = r"test_glossary\.py::\w+|import::\w+|\bworse\b|Chose \d of \d|\w+ \(glossary\.py:\d+"


def follow(scripts, folder):
    """Each script's output and exit code, from one shell as a reader has."""
    session = "".join(f'{script}echo "{_END}$?"\n' for script in scripts)
    env = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull}
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.invalid"}
    done = subprocess.run(
        ["bash", "-c", session], cwd=folder, env=os.environ | env, stdout=subprocess.PIPE, text=True
    )
    print(done.stdout)
    return [(text, int(code)) for text, code in re.findall(rf"(?s)(.*?){_END}(\d+)\n", done.stdout)]


def test_the_tutorial_goes_from_a_red_gate_to_a_green_one(tmp_path):
    blocks = code_blocks(ROOT / "docs/tutorial.md")
    results = follow([text for kind, text in blocks if kind == "sh"], tmp_path)
    # The slowdown is many times over, so no machine is too noisy for these.
    assert [code for _, code in results] == [0, 0, 0, 1, 0, 0]
    outputs = iter(results)
    for kind, text in blocks:
        if kind == "sh":
            real, _ = next(outputs)
        else:
            shown = set(re.findall(_FACTS, text))
            assert shown
            assert shown <= set(re.findall(_FACTS, real))
