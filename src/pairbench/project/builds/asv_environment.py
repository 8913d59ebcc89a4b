"""Has asv make a conda, rattler or plugin environment.

This runs as a process of its own, since asv prints as it works and reads from the current folder.
"""

import sys
from pathlib import Path

import msgspec
from asv.console import log
from asv.environment import EnvironmentUnavailable, get_environment_class_by_name
from asv.plugin_manager import plugin_manager
from asv.util import ProcessError, UserError

from pairbench.project.builds.matrix import Cell
from pairbench.project.config.project import load_project


def create(config: str, prefix: str, cell: Cell) -> None:
    conf = load_project(Path(config)).conf
    conf.env_dir = str(Path(prefix).parent)
    for plugin in conf.plugins:
        plugin_manager.import_plugin(plugin)
    kind = get_environment_class_by_name(cell.tool)
    placed = type(kind.__name__, (kind,), {"dir_name": Path(prefix).name})
    variables = {("build", name): value for name, value in cell.build_variables.items()}
    placed(conf, cell.environment.python, dict(cell.requirements), variables).create()


if __name__ == "__main__":
    log.enable()
    try:
        create(*msgspec.json.decode(sys.argv[1], type=tuple[str, str, Cell]))
    except (EnvironmentUnavailable, ProcessError, UserError) as error:
        sys.exit(str(error))
