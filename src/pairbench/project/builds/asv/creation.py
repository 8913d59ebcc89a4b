"""Has asv make a conda, rattler or plugin environment.

This runs as a process of its own, since asv prints as it works and reads from the current folder.
"""

import pickle
import sys
from pathlib import Path

from asv.console import log
from asv.environment import EnvironmentUnavailable, get_environment_class_by_name
from asv.plugin_manager import plugin_manager
from asv.util import ProcessError, UserError

from pairbench.project.builds.asv.matrix import asv_config
from pairbench.project.builds.cells import Cell
from pairbench.project.config.project import Project

#: What asv calls at each commit. pairbench does these steps itself, in a copy of the environment.
_NEVER_CALLED = frozenset(
    {
        *("checkout_project", "install_project", "can_install_project"),
        *("_build_project", "_install_project", "_uninstall_project"),
        *("run_executable", "find_executable", "_interpolate_commands"),
    }
)


def create(project: Project, cell: Cell, prefix: Path) -> None:
    conf = asv_config(project)
    conf.env_dir = str(prefix.parent)
    for plugin in conf.plugins:
        plugin_manager.import_plugin(plugin)
    kind = get_environment_class_by_name(cell.tool)
    plugins = [each for each in kind.__mro__ if each.__module__.partition(".")[0] != "asv"]
    if overridden := sorted(_NEVER_CALLED & {name for each in plugins for name in vars(each)}):
        raise UserError(
            f"the plugin {kind.__module__}.{kind.__name__} (environment type {cell.tool!r}) has "
            f"its own {', '.join(overridden)}, and pairbench supports only plugins that create an "
            "environment; run with `-E virtualenv`, or with --base-python and --head-python"
        )
    placed = type(kind.__name__, (kind,), {"dir_name": prefix.name})
    variables = {("build", name): value for name, value in cell.build_variables.items()}
    placed(conf, cell.environment.python, dict(cell.matrix_row), variables).create()


if __name__ == "__main__":
    log.enable()
    try:
        create(*pickle.loads(Path(sys.argv[1]).read_bytes()))
    except (EnvironmentUnavailable, ProcessError, UserError) as error:
        sys.exit(str(error))
