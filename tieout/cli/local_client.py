"""`apply` and `run` directly on the store, without a server."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING
from uuid import UUID

from application.actor import Actor
from application.controls import queries as control_queries
from application.controls.schemas import ControlSummary, RequirementSummary
from application.conversations.set_runs import commands as set_run_commands
from application.conversations.set_runs import planning
from application.conversations.set_runs import queries as set_run_queries
from application.conversations.set_runs.schemas import Asked, Estimate, RunOfSet
from application.identity.queries import local_operator
from application.manifest import commands as manifest_commands
from application.manifest.schemas import Applied, DryRun, Manifest
from application.ports.groups import ManifestPorts
from application.ports.models import NO_MODEL
from application.runs import commands as run_commands
from application.runs import queries as run_queries
from application.runs.schemas import Report, RunOptions
from application.services import Services
from application.unit_of_work import UnitOfWork
from domain.conversations.set_run import SetRun
from domain.runs.run import Run
from domain.shared.errors import Invalid, RunInProgress
from domain.shared.window import EVERYTHING
from domain.sources.settings import SentTree
from tieout.cli.set_output import SetReport
from tieout.cli.terminal import tell
from workers.consumers.run_agents import Progress
from workers.runtime.inline import InlineWorker

if TYPE_CHECKING:
    from application.manifest.draft_schemas import DraftOrder, DraftPlan


def _tell_progress(run: Run, text: str) -> None:
    tell(f"{run.request.test or run.request.definition.name}: {text}")


class LocalClient:
    """Performs its runs itself, with this shell's model and settings, even while a server runs on the same store."""

    def __init__(
        self, services: Services, concurrency: int, actor: Actor | None = None, progress: Progress = _tell_progress
    ) -> None:
        self._services = services
        self._actor = actor or local_operator(services.app)
        self._worker = InlineWorker(services, self._actor, concurrency, progress)

    def apply(self, content: Manifest) -> Applied:
        return self._services.app.execute(
            self._actor, manifest_commands.apply, content, ports=self._services.ports(ManifestPorts)
        )

    def dry_run(self, content: Manifest, credentials: bool) -> DryRun:
        from application.manifest.rehearsals import dry_run

        ports = self._services.ports(ManifestPorts)
        return self._services.app.execute(self._actor, dry_run, content, credentials, ports=ports)

    def plan_drafts(self, content: Manifest) -> "DraftPlan":
        from application.manifest.drafts import plan_drafts

        return self._services.app.execute(self._actor, plan_drafts, content, ports=self._services.ports(ManifestPorts))

    def run_drafts(self, system: UUID, order: "DraftOrder", sent: Mapping[str, SentTree]) -> list[Report]:
        """It finishes no interrupted run, since that could change a Control."""
        from application.manifest.drafts import start_drafts

        ports = self._services.ports(ManifestPorts)
        return self.reports_of(lambda uow: [run.id for run in start_drafts(uow, system, order, sent, ports=ports).runs])

    def run(self, system: UUID, codes: Sequence[str], options: RunOptions) -> list[Report]:
        def request(uow: UnitOfWork) -> list[UUID]:
            ids = []
            for code in codes:
                try:
                    ids.append(run_commands.request_run(uow, system, code, options).id)
                except RunInProgress as refusal:
                    raise RunInProgress(f"{code}: {refusal}") from None
            return ids

        if options.agent and self._services.model is None:
            raise Invalid(NO_MODEL)
        self._finish_abandoned(system)
        return self.reports_of(request)

    def preview_set(self, system: UUID, code: str, asked: RunOfSet) -> Estimate:
        return self._services.app.query(self._actor, planning.preview, system, code, asked)

    def run_sets(self, system: UUID, asked: Sequence[tuple[str, Asked]]) -> list[SetReport]:
        self._finish_abandoned(system)
        waiting = self._worker.start(
            lambda uow: [set_run_commands.request_set_run(uow, system, *one).id for one in asked]
        )
        done = []
        while waiting:
            self._worker.wait_for([run := waiting.pop(0)])
            ctx = self._services.app.read_context(self._actor)
            found = set_run_queries.results_of(ctx, ended := ctx.get(SetRun, run))
            shown = set_run_queries.show_set_run(ctx, ended, found)
            done.append(SetReport(**dict(shown), tests=set_run_queries.show_results(ctx, list(found.values()))))
            waiting[:0] = filter(None, [shown.followed_by])
        return done

    def statuses(self, system: UUID) -> tuple[list[ControlSummary], list[RequirementSummary]]:
        ctx = self._services.app.read_context(self._actor)
        return (
            control_queries.list_controls(ctx, system, None, EVERYTHING).items,
            control_queries.list_requirements(ctx, system, EVERYTHING).items,
        )

    def reports_of(self, request: Callable[[UnitOfWork], list[UUID]]) -> list[Report]:
        """Execute a command that requests runs, and return their reports once they are done."""
        self._worker.wait_for(ids := self._worker.start(request))
        return [self._services.app.query(self._actor, run_queries.get_report, run) for run in ids]

    def _finish_abandoned(self, system: UUID) -> None:
        for run in self._worker.finish_abandoned(system):
            ctx = self._services.app.read_context(self._actor)
            if of_a_set := ctx.find(SetRun, run):
                tell(f"{of_a_set.request.set}: finished the interrupted run {run}")
            else:
                found = run_queries.get_run(ctx, run)
                tell(f"{found.test or 'A draft'}: finished the interrupted run {run}: {found.shown_verdict}")
