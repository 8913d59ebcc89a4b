"""The command that measures one case again."""

import re
import shlex

from pairbench.records.run import Case
from pairbench.workflows.comparison.plan import Plan


def reproduce(case: Case, plan: Plan) -> str | None:
    """With the flags that decide what is measured, and how it is judged."""
    if not plan.command:
        return None
    options = plan.options
    # Readable in a shell: the name's dots stay bare, and a dot stands for each quote.
    pattern = re.sub(r"[][(){}*+?|^$\\]|\.(?![a-zA-Z_])", r"\\\g<0>", case.id).replace("'", ".")
    words = ["pairbench", *plan.command, "-b", f"^{pattern}$"]
    flags = {"--threshold": options.threshold, "--fail-above": options.fail_above}
    for flag, fraction in flags.items():
        if fraction is not None:
            words += [flag, f"{fraction * 100:.6f}".rstrip("0").rstrip(".") + "%"]
    if options.budget:
        words += ["--budget", f"{options.budget:.3f}".rstrip("0").rstrip(".") + "s"]
    if options.seed is not None:
        words += ["--seed", str(options.seed)]
    return shlex.join(words)
