"""The machine, described as asv does, so that the results of both tools form one series."""

import json
import os
import platform
import re
import subprocess
import sys
from pathlib import Path


def describe_machine(name: str | None = None) -> dict[str, str]:
    """asv's machine fields: those that `asv machine` stored if any, else its defaults.

    `name` is asv's `--machine`. This never prompts, and writes nothing.
    """
    host = platform.uname()
    defaults = {
        "machine": name or host.node,
        "os": f"{host.system} {host.release}",
        "arch": host.machine,
        "cpu": _cpu(),
        "num_cpu": str(os.cpu_count()),
        "ram": str(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")),
    }
    stored = _stored_machines()
    entry = stored.get(defaults["machine"], {})
    if not entry and len(stored) == 1 and defaults["machine"] == host.node:
        # asv takes a lone entry for this machine, whatever the host is called today.
        (entry,) = stored.values()
    return defaults | {field: str(value) for field, value in entry.items()}


def _stored_machines() -> dict[str, dict[str, object]]:
    try:
        stored = json.loads(Path("~/.asv-machine.json").expanduser().read_bytes())
        return {name: entry for name, entry in stored.items() if isinstance(entry, dict)}
    except (OSError, ValueError, AttributeError, RuntimeError):
        return {}


def _cpu() -> str:
    if sys.platform == "darwin":
        command = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.check_output(command, text=True).strip()
    try:
        model = re.search(r"^model name\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    except OSError:
        return ""
    return model[1].strip() if model else ""
