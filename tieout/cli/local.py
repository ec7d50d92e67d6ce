"""`apply` and `run` on the store itself."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from application import controls, manifest, reports, requirements, runs
from application.controls import ControlSummary
from application.examiner.examination import NO_MODEL
from application.manifest import Applied, Manifest
from application.organizations import local_operator
from application.performing import lease_name
from application.ports import Lease, Services
from application.reports import Report
from application.requirements import RequirementSummary
from application.work import Work, execute
from domain.errors import Invalid, RunInProgress
from projections import runs as run_views
from projections.projection import Window
from tieout.cli.terminal import tell
from workers.runs import Runner
from workers.sweeper import sweep

_EVERYTHING = Window(limit=10**9)


class LocalClient:
    """Performs its runs itself, with this shell's model and settings, even while a server runs on the same store."""

    def __init__(self, services: Services, concurrency: int) -> None:
        self._services = services
        self._actor = local_operator(services)
        self._runner = Runner(services, concurrency, lambda run, text: tell(f"{run.request.test}: {text}"))

    def apply(self, content: Manifest) -> Applied:
        return execute(self._services, self._actor, manifest.apply, content)

    def run(self, system: UUID, codes: Sequence[str], options: runs.RunOptions) -> list[Report]:
        if options.agent and self._services.model is None:
            raise Invalid(NO_MODEL)
        self._finish_abandoned(system)
        leases: dict[UUID, Lease | None] = {}

        def request(work: Work) -> list[UUID]:
            ids = []
            for code in codes:
                try:
                    ids.append(runs.request_run(work, system, code, options).id)
                except RunInProgress as refusal:
                    raise RunInProgress(f"{code}: {refusal}") from None
            # Taken before the request is stored, or a server on the same store would get there first.
            leases.update({run: leases.get(run) or self._services.leases.acquire(lease_name(run)) for run in ids})
            return ids

        try:
            ids = execute(self._services, self._actor, request)
            for run in ids:
                self._runner.offer(run, leases.pop(run))
        finally:
            for lease in filter(None, leases.values()):
                lease.release()
        return self._await(ids)

    def statuses(self, system: UUID) -> tuple[list[ControlSummary], list[RequirementSummary]]:
        work = Work(self._services, self._actor)
        return (
            controls.list_controls(work, system, None, _EVERYTHING).items,
            requirements.list_requirements(work, system, _EVERYTHING).items,
        )

    def _finish_abandoned(self, system: UUID) -> None:
        with self._services.views.reading() as views:
            still_open = [row["id"] for row in run_views.still_open(views) if row["ai_system"] == system]
        abandoned = {run: lease for run in still_open if (lease := self._services.leases.acquire(lease_name(run)))}
        for run, lease in abandoned.items():
            self._runner.offer(run, lease)
        for report in self._await(list(abandoned)):
            tell(f"{report.test or 'A draft'}: finished the interrupted run {report.id}: {report.verdict}")

    def _await(self, ids: list[UUID]) -> list[Report]:
        services, waiting = self._services, set(ids)
        while waiting:
            head = services.log.head()
            sweep(services, self._runner, timedelta(0), only=waiting)
            waiting = {run for run in waiting if not execute(services, self._actor, reports.get_run, run).settled}
            if waiting:
                services.log.wait(head, 1.0)
        return [execute(services, self._actor, reports.get_report, run) for run in ids]
