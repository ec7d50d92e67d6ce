"""Reading Jobs."""

from collections.abc import Sequence
from itertools import islice
from uuid import UUID
from zoneinfo import ZoneInfo

from application.conversations.sets.queries import sets_ever_made
from application.jobs.outcome import outcome_of
from application.jobs.schemas import FiringView, JobView, SetChoice
from application.numbering import Series
from application.read_context import ReadContext
from application.shared.access import authorize
from application.shared.paging import Page, page_of_aggregates, page_of_list
from domain.ai_systems.ai_system import AISystem
from domain.jobs.job import PREFIX, Firing, Job
from domain.jobs.schedule import cron_of
from domain.shared.errors import NotFound
from domain.shared.window import Window
from projections import jobs

_TIMES_SHOWN = 5


def all_jobs(ctx: ReadContext, system: AISystem) -> list[Job]:
    """All Jobs, including removed ones."""
    with ctx.views(fresh=False) as views:
        listed = jobs.count(views, system.id)
    return Series(Job, system.id, PREFIX).all(ctx, listed)


def present_jobs(ctx: ReadContext, system: AISystem) -> list[Job]:
    return [job for job in all_jobs(ctx, system) if not job.removed]


def existing_job(ctx: ReadContext, system: AISystem, code: str) -> Job:
    job = ctx.find(Job, Job.id_of(system.id, code))
    if job is None:
        raise NotFound(f"The AI System {system.name} has no Job {code}.")
    return job


def show_job(ctx: ReadContext, job: Job) -> JobView:
    times = [slot.astimezone(ZoneInfo(job.plan.timezone)) for slot in islice(job.upcoming(ctx.now), _TIMES_SHOWN)]
    return JobView(
        **dict(job.plan),
        code=job.code,
        cron=cron_of(job.plan.schedule),
        next_times=tuple(times),
        next_period=job.plan.period_at(times[0]) if times else None,
        removed=job.removed,
        version=job.version,
    )


def show_firing(firing: Firing) -> FiringView:
    return FiringView.model_validate(vars(firing) | dict(firing.fired) | {"outcome": outcome_of(firing.fired)})


def get_job(ctx: ReadContext, ai_system: UUID, code: str) -> JobView:
    return show_job(ctx, existing_job(ctx, authorize(ctx, ai_system), code))


def list_jobs(ctx: ReadContext, ai_system: UUID, window: Window) -> Page[JobView]:
    return page_of_list(present_jobs(ctx, authorize(ctx, ai_system)), window, lambda job: show_job(ctx, job))


def list_firings(ctx: ReadContext, ai_system: UUID, code: str, window: Window) -> Page[FiringView]:
    job = existing_job(ctx, authorize(ctx, ai_system), code)
    with ctx.views() as views:
        rows = jobs.firings(views, job.id, window)
    return page_of_aggregates(ctx, rows, Firing, show_firing)


def sets_to_choose(ctx: ReadContext, ai_system: UUID, held: Sequence[str]) -> list[SetChoice]:
    """The test sets, with the deleted ones that a Job still holds."""
    sets = (one for one in sets_ever_made(ctx, authorize(ctx, ai_system)) if not one.deleted or one.code in held)
    return [SetChoice(code=one.code, label=one.name + " (deleted)" * one.deleted, deleted=one.deleted) for one in sets]
