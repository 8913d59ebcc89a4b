"""Whether a saved run can go on. Rounds of other code or settings are no evidence about it."""

from pathlib import Path

from msgspec.structs import asdict

from pairbench.errors import BuildError, UserError
from pairbench.records.run import Run, Side

# These change neither which cases there are nor how they are judged.
_FREE = ("budget", "seed", "strict", "ignore_broken", "jobs")


def check_resumable(earlier: Run, run: Run, path: Path) -> None:
    if run.errors and run.environments != earlier.environments:
        raise BuildError("\n".join(run.errors))
    then, now = _identity(earlier), _identity(run)
    changed = [name for name in now if now[name] != then[name]]
    for old, new in ((earlier.base, run.base), (earlier.head, run.head)):
        # The first release kept no fingerprint.
        if old.fingerprint and old.fingerprint != new.fingerprint:
            python = new.label if run.kind == "gate" else "the existing environment"
            changed.append(f"the code installed in {python}")
    if changed:
        raise UserError(
            f"cannot resume {path}: since it was measured, these changed: "
            f"{', '.join(dict.fromkeys(changed))}. Put them back, or leave out --resume to start "
            "again"
        )


def _identity(run: Run) -> dict[str, object]:
    options = asdict(run.options)
    settings = asdict(run.settings)
    return {
        "the command": run.kind,
        "the base commit": _code(run.base),
        "the head commit": _code(run.head),
        "the suite's files": run.suite,
        "the environments": run.environments,
        "the config's settings": {k: v for k, v in settings.items() if k not in _FREE},
        **{f"--{k.replace('_', '-')}": v for k, v in options.items() if k not in _FREE},
    }


def _code(side: Side) -> str:
    return side.commit or side.tree or side.label
