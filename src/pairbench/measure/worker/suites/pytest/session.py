"""pytest's session, taken apart so that it collects once and runs tests in forks."""

from __future__ import annotations

import atexit
import os
import re
import shutil
import traceback
from collections.abc import Collection, Generator, Sequence
from typing import Any

import pytest

# `pytest.main` cannot pause between collecting and running. These steps are those of its own
# `wrap_session`, unchanged from pytest 7 to 9.
from _pytest.config import ConftestImportFailure, _prepareconfig

from ...adapter import Failed, Skipped, summarize
from ...process import folders
from ..labels import Shown, label_axis
from ..missing import with_advice
from . import sharing
from .plugins import OPTIONS, Plugins


class Session:
    """Collected tests. It is also the plugin that hears how collecting and running went."""

    plugins = Plugins

    def __init__(
        self,
        paths: Sequence[str],
        arguments: list[str],
        packages: Collection[str],
        only: Sequence[str] = (),
    ) -> None:
        """It is configured as for `paths`, and collects `only` these files if there are any."""
        self._arguments, self._packages = arguments, packages
        self._troubles: list[Exception] = []
        self._pid = os.getpid()
        self._shared: list[Any] = []
        self._temporary = f"{folders.working}-pytest"
        # pairbench may itself run in a test under xdist, which would turn the benchmarks off.
        os.environ.pop("PYTEST_XDIST_WORKER", None)
        try:
            self._session = self._collect(paths, only or paths)
        except ConftestImportFailure as error:
            cause = error.__context__ or error
            detail = traceback.format_exception(type(cause), cause, _below_pytest(cause))
            raise self._failed(f"conftest.py: {summarize(cause)}", "".join(detail)) from None
        except (pytest.UsageError, ImportError) as error:
            self._raise_first_trouble()
            lines = str(error).splitlines() or [summarize(error)]
            reason = next((line for line in lines if "error: " in line), lines[0])
            raise self._failed(f"pytest: {reason.split('error: ')[-1]}", str(error)) from None
        self._raise_first_trouble()
        items = list(filter(self._is_case, self._session.items))
        # An id may hold an object's address, or the path of a side's own data file.
        self.items = dict(zip(label_axis([Shown(item.nodeid) for item in items]), items))

    def _is_case(self, item: Any) -> bool:
        raise NotImplementedError

    def _collect(self, paths: Sequence[str], collected: Sequence[str]) -> pytest.Session:
        options = [
            *self._arguments,
            # Output goes to the worker's own file, and pytest's would be shared by the forks.
            "--capture=no",
            f"--basetemp={self._temporary}",
            "--override-ini=required_plugins=",
            # `BenchmarkPlugins` imports pytest-benchmark before pytest does.
            "-Wignore::pytest.PytestAssertRewriteWarning",
            "--color=no",
            "--no-header",
            *paths,
        ]
        config = _prepareconfig(options, [self, self.plugins()])
        # `addopts` may name the everyday tests.
        config.args = list(collected) or config.args
        self._adjust(config.option)
        session = pytest.Session.from_config(config)
        config._do_configure()
        config.hook.pytest_sessionstart(session=session)
        atexit.register(self._finish, session)
        # Its first use empties the folder, in which another fork may be at work by then.
        if factory := getattr(config, "_tmp_path_factory", None):
            factory.getbasetemp()
        config.hook.pytest_collection(session=session)
        return session

    def _adjust(self, option: Any) -> None:
        """Turn off what would run a test elsewhere, twice, or otherwise than the other side."""
        vars(option).update(OPTIONS, verbose=-2, tbstyle="short")
        if getattr(option, "randomly_seed", None) in ("default", "last"):
            option.randomly_seed = 0

    def _finish(self, session: pytest.Session) -> None:
        try:
            session.config.option.no_summary = True
            session.config.hook.pytest_sessionfinish(session=session, exitstatus=0)
            session.config._ensure_unconfigure()
        finally:
            shutil.rmtree(self._temporary, ignore_errors=True)

    def share(self, nodeids: list[str]) -> None:
        """This may be a fork of the process that collected, which then ends the session."""
        self._pid = os.getpid()
        atexit.register(self._session._setupstate.teardown_exact, None)
        self._shared = sharing.set_up([self.items[key] for key in nodeids if key in self.items])

    def take(self, nodeid: str) -> Any:
        """The test, ready to run in this process."""
        item = self.items.get(nodeid)
        if item is None:
            raise Failed(
                "pytest did not collect it again: its id must be the same in every process"
            )
        sharing.hand_over(item, self._shared, forked=os.getpid() != self._pid)
        self._pid = os.getpid()
        return item

    def run(self, item: Any, following: Any = None) -> None:
        """With its fixtures, of which those stay that the `following` test needs too."""
        self._troubles = []
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        self._raise_first_trouble()

    def _raise_first_trouble(self) -> None:
        failures = [trouble for trouble in self._troubles if isinstance(trouble, Failed)]
        for trouble in failures or self._troubles:
            raise trouble from None

    def _failed(self, reason: str, detail: str) -> Failed:
        return Failed(with_advice(reason, self._packages), detail)

    def _hear(self, report: Any) -> None:
        if report.failed:
            text = report.longreprtext
            step = f"at {report.when}: " if report.when in ("setup", "teardown") else ""
            self._troubles.append(self._failed(step + _headline(report, text)[:300], text))
        elif report.skipped and hasattr(report, "wasxfail"):
            self._troubles.append(Skipped(f"xfail: {report.wasxfail or 'expected to fail'}"))
        elif report.skipped:
            reason = str(report.longrepr[2]).removeprefix("Skipped: ")
            self._troubles.append(Skipped(with_advice(reason, self._packages)))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._hear(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._hear(report)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_report_teststatus(self) -> Generator[None, Any, None]:
        """No dots and letters in the output that is shown with a failure."""
        outcome = yield
        category, _, word = outcome.get_result()
        outcome.force_result((category, "", word))

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self) -> bool:
        """pytest-timeout would count the time in which the test waits for the other side."""
        return True


def _headline(report: Any, text: str) -> str:
    """The line that pytest's own summary would show."""
    crash = getattr(report.longrepr, "reprcrash", None)
    marked = [line[1:] for line in text.splitlines() if line.startswith("E ")]
    errors = [line for line in marked if re.match(r"\s*[\w.]+(Error|Exception)\b", line)]
    lines = crash.message.splitlines() if crash else errors[-1:] or marked or text.splitlines()
    return lines[0].strip() if lines else "failed"


def _below_pytest(error: BaseException) -> Any:
    frames = error.__traceback__
    while frames and frames.tb_next and "conftest" not in frames.tb_frame.f_code.co_filename:
        frames = frames.tb_next
    return frames
