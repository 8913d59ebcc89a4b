"""`history` on a cluster: the hosts measure the next commits while the current one is awaited.

An anchor depends on what is stored, so results are still taken and stored in the commits' order.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TypeVar

from msgspec.structs import replace

from pairbench.errors import PairbenchError, UserError
from pairbench.measure.process_engine import ProcessEngine
from pairbench.project.builds.builder import Builder
from pairbench.project.cache_keys import cache_key
from pairbench.project.config.project import Project
from pairbench.project.shipping import pack_code, pack_files
from pairbench.records.progress import Silent
from pairbench.records.run import Run, Side
from pairbench.records.settings import Options
from pairbench.records.suite import Environment
from pairbench.workflows.cluster.dispatch import Cluster, Task
from pairbench.workflows.comparison.commits import ComparisonRequest, Listing, LocalMeasurer

T = TypeVar("T")

#: Comparisons in hand for each host: with two, a slow commit leaves no other host idle.
_AHEAD = 2


class ClusterMeasurer:
    """Builds and measures on the hosts. Nothing is built on this machine."""

    def __init__(
        self,
        cluster: Cluster,
        project: Project,
        environments: Sequence[str],
        project_arguments: Sequence[str],
    ) -> None:
        self._cluster = cluster
        self._project = project
        self._on_host = partial(_on_host, environments, project_arguments)
        self._files = pack_files(project)
        self._tasks: dict[str, Task[Run]] = {}
        self._later: Iterable[ComparisonRequest] = ()

    def list_cases(self, commit: Side, environment: Environment, options: Options) -> Listing:
        work = partial(
            LocalMeasurer.list_cases, commit=commit, environment=environment, options=options
        )
        task = self._add(f"listing the cases of {commit.label}", work, environment, [commit])
        return self._cluster.wait([task]).result()

    def untouched(self, request: ComparisonRequest) -> Run:
        name = f"finding what {request.head.label} reaches"
        work = partial(LocalMeasurer.untouched, request=request)
        task = self._add(name, work, request.environment, [request.base, request.head])
        return self._cluster.wait([task]).result()

    def expect(self, later: Iterable[ComparisonRequest]) -> None:
        self._later = later

    def measure(self, request: ComparisonRequest) -> Run:
        """A comparison that was started ahead counts only if it is then asked for."""
        for each in (request, *islice(self._later, _AHEAD * self._cluster.count_hosts() - 1)):
            if (key := _key(each)) not in self._tasks:
                name = f"{each.head.label} against {each.base.label}"
                work = partial(LocalMeasurer.measure, request=each)
                self._tasks[key] = self._add(name, work, each.environment, [each.base, each.head])
        self._later = ()
        task = self._tasks.pop(_key(request))
        try:
            return self._cluster.wait([task]).result()
        except KeyboardInterrupt:
            self._cluster.interrupt()
            if task.answer is not None:
                with suppress(PairbenchError):
                    # The state is how the caller learns of the interrupt.
                    return replace(task.result(), state="interrupted")
            raise

    def _add(
        self,
        name: str,
        work: Callable[[LocalMeasurer], T],
        environment: Environment,
        sides: Sequence[Side],
    ) -> Task[T]:
        archives = self._files, pack_code(self._project, sides)
        task: Task[T] = Task(name, partial(self._on_host, environment, work), archives)
        self._cluster.add(task)
        return task


def _key(request: ComparisonRequest) -> str:
    """A commit's share of the budget moves as others end, and is no reason to start it again."""
    return cache_key(replace(request, options=replace(request.options, budget=None)))


def _on_host(
    specs: Sequence[str],
    project_arguments: Sequence[str],
    environment: Environment,
    work: Callable[[LocalMeasurer], T],
    project: Project,
) -> T:
    builder = Builder(project, specs, Silent())
    with LocalMeasurer(ProcessEngine(), builder, project, Silent(), project_arguments) as measurer:
        if environment.name not in (each.name for each in builder.environments):
            raise UserError(
                f"the environment {environment.name} cannot be made there; install its Python on "
                "every host, and name that version with -E"
            )
        return work(measurer)
