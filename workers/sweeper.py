"""The sweeper: whatever became of a message or a worker, no run stays open and no test stays locked."""

from collections.abc import Container
from datetime import timedelta
from uuid import UUID

from application.performing import end_if_overdue, is_overdue, lease_name
from application.ports import Services
from application.work import Actor, execute
from domain.run import Run, RunStatus
from projections import runs
from workers.controls import control_handler
from workers.runs import Runner

PATIENCE = timedelta(seconds=5)
"""How long an open run is left to the worker that its event is on the way to."""


def sweep(
    services: Services, runner: Runner | None, patience: timedelta = PATIENCE, only: Container[UUID] | None = None
) -> None:
    with services.views.reading() as views:
        still_open = runs.still_open(views)
    for row in still_open:
        run = services.log.load(row["id"]) if only is None or row["id"] in only else None
        if not isinstance(run, Run):
            continue
        overlooked = services.clock() - row["since"] >= patience
        if run.end and overlooked:
            control_handler(services).handle(services.log.history(run.id)[-1])
        if run.status is RunStatus.RUNNING:
            _end_if_stuck(services, run)
        if runner and not run.end and (overlooked or run.status is RunStatus.RUNNING):
            runner.offer(run.id)


def _end_if_stuck(services: Services, run: Run) -> None:
    """A run whose worker died gets another claim instead, however long ago that was."""
    if not is_overdue(run, services.clock()):
        return
    if lease := services.leases.acquire(lease_name(run.id)):
        lease.release()
    else:
        execute(services, Actor.because_of(services.log.history(run.id)[0]), end_if_overdue, run.id)
