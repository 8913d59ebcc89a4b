"""Having a benchmark plugin loaded, and the plugins off that would trace, move or repeat a test."""

from __future__ import annotations

import faulthandler
import importlib
import importlib.util
import os
import sys
from importlib.machinery import PathFinder
from typing import Any

import pytest

from ...adapter import Failed

#: A variable that names the folder of pairbench's own copy of pytest-benchmark.
_SPARE = "PAIRBENCH_SPARE_PLUGIN"
_PLUGINS = ("pytest_benchmark", "pytest_codspeed")
OPTIONS: dict[str, Any] = {
    "no_cov": True,
    **dict.fromkeys(("usepdb", "trace"), False),
    **dict.fromkeys(("benchmark_json", "benchmark_save", "benchmark_autosave"), None),
    **dict.fromkeys(("benchmark_compare", "benchmark_compare_fail", "benchmark_cprofile"), None),
    "benchmark_storage": "file://./.benchmarks",
    "codspeed_mode": None,
    "numprocesses": 0,
    "dist": "no",
    "tx": [],
    "maxfail": 0,
}
#: As a conftest file must find them, since it may skip benchmarks by what it reads.
BENCHMARK_OPTIONS = {
    **dict.fromkeys(("benchmark_enable", "benchmark_only"), True),
    **dict.fromkeys(("benchmark_disable", "benchmark_skip"), False),
}
# The options of plugins that are turned off or replaced, which then need not be installed.
_IDLE = ("--benchmark-", "--codspeed", "--cov", "--no-cov", "-n", "--numprocesses", "--dist")
# Through faulthandler's copy of stderr each fork would write to its parent's; unraisableexception
# ends a session with several full collections; and beside xdist, rerunfailures starts a server.
_OFF = ("faulthandler", "unraisableexception", "rerunfailures")


class Plugins:
    """For any run of pytest."""

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any, parser: Any, args: Any) -> Any:
        """Only a wrapper comes before pytest-cov, which would start its tracer here."""
        self._register(early_config.pluginmanager)
        for name in _OFF:
            early_config.pluginmanager.set_blocked(name)
        faulthandler.enable()
        early_config.known_args_namespace.cov_source = []
        unknown = parser.parse_known_and_unknown_args(args)[1]
        args[:] = [each for each in args if not (each in unknown and each.startswith(_IDLE))]
        yield

    def _register(self, manager: Any) -> None:
        pass

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        for name in ("flaky", "codspeed_benchmark", "no_cover", "xdist_group"):
            config.addinivalue_line("markers", f"{name}: known whether or not its plugin is")


class BenchmarkPlugins(Plugins):
    def __init__(self) -> None:
        self._packages = [name for name in _PLUGINS if importlib.util.find_spec(name)]
        if not self._packages:
            _import_spare()
            self._packages = ["pytest_benchmark"]
        if "pytest_benchmark" in self._packages:
            # To name a saved run it starts `file`, and a `git describe` that writes the index.
            vars(importlib.import_module("pytest_benchmark.plugin"))["get_tag"] = str
            vars(importlib.import_module("pytest_benchmark.session"))["get_machine_id"] = str

    def _register(self, manager: Any) -> None:
        """A project may block a plugin for its everyday tests, or load none by default."""
        for package in self._packages:
            if not manager.is_registered(module := importlib.import_module(f"{package}.plugin")):
                manager.register(module, f"pairbench-{package}")
            if not manager.has_plugin(module.__name__):
                manager.set_blocked(module.__name__)  # A conftest file may ask for it again.
        if "pytest_codspeed" not in self._packages:
            manager.register(_WithoutCodSpeed())

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        """pytest-codspeed has read its flag by now, and the conftest files have not."""
        config.option.codspeed = True
        super().pytest_configure(config)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        if codspeed := session.config.pluginmanager.get_plugin("codspeed_plugin"):
            vars(codspeed)["is_codspeed_enabled"] = False
        if benchmarks := getattr(session.config, "_benchmarksession", None):
            benchmarks.only = False  # It would skip the tests that only CodSpeed times.


class _WithoutCodSpeed:
    @pytest.fixture
    def codspeed_benchmark(self, benchmark: Any) -> Any:
        return benchmark


def _import_spare() -> None:
    """Only a ready-made interpreter lacks both. Nothing else may come from that folder."""
    spec = PathFinder.find_spec("pytest_benchmark", [os.environ[_SPARE]])
    assert spec is not None
    assert spec.loader is not None
    sys.modules[spec.name] = package = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(package)
        importlib.import_module("pytest_benchmark.plugin")
    except Exception as error:
        hint = f"`{sys.executable} -m pip install pytest-benchmark`"
        raise Failed(f"it has no pytest-benchmark; add that with {hint}") from error
