"""A Job's firings, with what came of the runs that they started."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from application.conversations.sets.queries import sets_ever_made
from application.jobs.queries import existing_job, show_firing
from application.jobs.schemas import FiringView
from application.read_context import ReadContext
from application.runs.schemas import RunSummary
from application.shared.access import authorize
from domain.conversations.set_run import SetRun
from domain.jobs.job import Firing, Job
from domain.shared.text import fold
from domain.shared.window import Window
from projections import jobs, runs_of_test, set_scores
from projections.runs_of_test import FiringSearch

__all__ = ["FiringSearch", "last_results", "list_results"]


@dataclass(frozen=True)
class FiringResult:
    firing: FiringView
    runs: list[RunSummary]
    set_runs: dict[str, SetRun]


def _results(ctx: ReadContext, ai_system: UUID, ids: Sequence[UUID]) -> list[FiringResult]:
    firings = [show_firing(one) for one in ctx.find_all(Firing, ids)]
    with ctx.views() as views:
        rows = runs_of_test.of_jobs_at(views, ai_system, {one.time for one in firings})
        set_runs = set_scores.runs(views, [run for one in firings for run in one.set_runs.values()])
    runs = {row["id"]: row for row in rows}
    return [
        FiringResult(
            one,
            [RunSummary.model_validate(runs[run]) for run in one.runs.values()],
            {code: set_runs[run] for code, run in one.set_runs.items()},
        )
        for one in firings
    ]


def list_results(
    ctx: ReadContext, ai_system: UUID, code: str, wanted: FiringSearch, window: Window
) -> tuple[list[FiringResult], int]:
    """A page of the firings, and how many there are in all."""
    job = existing_job(ctx, system := authorize(ctx, ai_system), code)
    words = fold(wanted.find).split()
    sets = sets_ever_made(ctx, system) if words else []
    found = [one.id for one in sets if all(word in fold(f"{one.code} {one.name}") for word in words)]
    with ctx.views() as views:
        ids, total = runs_of_test.firings(views, job, wanted, found, window)
    return _results(ctx, job.ai_system, ids), total


def last_results(ctx: ReadContext, ai_system: UUID, codes: Collection[str]) -> dict[str, FiringResult]:
    """By the code of each of these Jobs that has fired."""
    system = authorize(ctx, ai_system)
    with ctx.views() as views:
        ids = jobs.last_firings(views, [Job.id_of(system.id, code) for code in codes])
    return {one.firing.job: one for one in _results(ctx, system.id, ids)}
