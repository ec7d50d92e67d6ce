"""`apply` and `run` on the store itself."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from uuid import UUID

from application import controls, manifest, reports, requirements, runs
from application.controls import ControlSummary
from application.conversations import requesting, results
from application.examiner.examination import NO_MODEL
from application.manifest import Applied, Manifest
from application.organizations import local_operator
from application.performing import lease_name
from application.ports import Services
from application.ports.stores import Lease
from application.reports import Report
from application.requirements import RequirementSummary
from application.work import Actor, Work, execute
from domain.errors import Invalid, RunInProgress
from domain.run import Run
from domain.set_run import SetRun
from projections import runs as run_views
from projections import set_runs
from projections.projection import EVERYTHING
from tieout.cli.set_printing import SetReport
from tieout.cli.terminal import tell
from workers.runs import Progress, Runner
from workers.sweeper import sweep


def _tell_progress(run: Run, text: str) -> None:
    tell(f"{run.request.test}: {text}")


class LocalClient:
    """Performs its runs itself, with this shell's model and settings, even while a server runs on the same store."""

    def __init__(
        self, services: Services, concurrency: int, actor: Actor | None = None, progress: Progress = _tell_progress
    ) -> None:
        self._services = services
        self._actor = actor or local_operator(services)
        self._runner = Runner(services, concurrency, progress)

    def apply(self, content: Manifest) -> Applied:
        return execute(self._services, self._actor, manifest.apply, content)

    def run(self, system: UUID, codes: Sequence[str], options: runs.RunOptions) -> list[Report]:
        def request(work: Work) -> list[UUID]:
            ids = []
            for code in codes:
                try:
                    ids.append(runs.request_run(work, system, code, options).id)
                except RunInProgress as refusal:
                    raise RunInProgress(f"{code}: {refusal}") from None
            return ids

        if options.agent and self._services.model is None:
            raise Invalid(NO_MODEL)
        self._finish_abandoned(system)
        return self.reports(self.perform(request))

    def preview_set(self, system: UUID, code: str, asked: requesting.RunOfSet) -> requesting.Estimate:
        return execute(self._services, self._actor, requesting.preview, system, code, asked)

    def run_sets(self, system: UUID, asked: Sequence[tuple[str, requesting.Asked]]) -> list[SetReport]:
        self._finish_abandoned(system)
        waiting = self.perform(lambda work: [requesting.request_set_run(work, system, *one).id for one in asked])
        done = []
        while waiting:
            self._await([run := waiting.pop(0)])
            work = Work(self._services, self._actor)
            found = results.results_of(work, ended := work.get(SetRun, run))
            shown = results.show_set_run(work, ended, found)
            done.append(SetReport(**dict(shown), tests=results.show_results(work, list(found.values()))))
            waiting[:0] = filter(None, [shown.followed_by])
        return done

    def statuses(self, system: UUID) -> tuple[list[ControlSummary], list[RequirementSummary]]:
        work = Work(self._services, self._actor)
        return (
            controls.list_controls(work, system, None, EVERYTHING).items,
            requirements.list_requirements(work, system, EVERYTHING).items,
        )

    def perform(self, request: Callable[[Work], list[UUID]]) -> list[UUID]:
        """Store the requests, and start on their runs."""
        leases: dict[UUID, Lease | None] = {}

        def leased(work: Work) -> list[UUID]:
            ids = request(work)
            # Taken before the request is stored, or a server on the same store would get there first.
            leases.update({run: leases.get(run) or self._services.leases.acquire(lease_name(run)) for run in ids})
            return ids

        try:
            ids = execute(self._services, self._actor, leased)
            for run in ids:
                self._runner.offer(run, leases.pop(run))
        finally:
            for lease in filter(None, leases.values()):
                lease.release()
        return ids

    def reports(self, ids: list[UUID]) -> list[Report]:
        self._await(ids)
        return [execute(self._services, self._actor, reports.get_report, run) for run in ids]

    def _finish_abandoned(self, system: UUID) -> None:
        with self._services.views.reading() as views:
            rows = (*set_runs.still_open(views), *run_views.still_open(views))
        still_open = [row["id"] for row in rows if row["ai_system"] == system]
        abandoned = {run: lease for run in still_open if (lease := self._services.leases.acquire(lease_name(run)))}
        for run, lease in abandoned.items():
            self._runner.offer(run, lease)
        self._await(list(abandoned))
        for found in map(self._services.log.load, abandoned):
            if isinstance(found, Run) and found.end:
                tell(f"{found.request.test or 'A draft'}: finished the interrupted run {found.id}: {found.end.verdict}")
            elif isinstance(found, SetRun):
                tell(f"{found.request.set}: finished the interrupted run {found.id}")

    def _await(self, ids: list[UUID]) -> None:
        services, waiting = self._services, set(ids)
        while waiting:
            head = services.log.head()
            sweep(services, self._runner, timedelta(0), only=waiting)
            if waiting := {run for run in waiting if not self._is_settled(run)}:
                services.log.wait(head, 1.0)

    def _is_settled(self, run: UUID) -> bool:
        work = Work(self._services, self._actor)
        return bool(of_a_set.end) if (of_a_set := work.find(SetRun, run)) else reports.get_run(work, run).settled
