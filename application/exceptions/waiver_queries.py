"""Reading waivers."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import cache, partial
from uuid import UUID

from application.exceptions.schemas import WaiverView
from application.identity.queries import name_of
from application.read_context import ReadContext
from application.shared.access import authorize
from application.shared.paging import Page, next_of
from domain.ai_systems.ai_system import AISystem
from domain.exceptions.acceptance import Covered
from domain.exceptions.keys import exception_id
from domain.exceptions.waiver import Waiver, Waivers, WaiverState
from domain.inspections.base import Test
from domain.runs.finding import accepted_by
from domain.runs.report import ExaminationBody
from domain.runs.run import Run
from domain.shared.errors import NotFound
from domain.shared.period import Period
from domain.shared.window import EVERYTHING, Window
from projections import waivers


def show_waivers(ctx: ReadContext, ai_system: UUID, found: Sequence[Waiver]) -> Iterator[WaiverView]:
    ctx.prefetch(one for waiver in found for one in (waiver.request.covers, waiver.request.reason, waiver.comment))
    name = cache(partial(name_of, ctx))
    for waiver in found:
        request, content, state = waiver.request, ctx.content(waiver.request.covers), waiver.state(ctx.now)
        covered = Covered.model_validate_json(content) if content else None
        yield WaiverView(
            id=waiver.id,
            test=request.test,
            exception=exception_id(Test.id_of(ai_system, request.test), request.exception),
            exception_code=request.exception_code,
            criterion=covered.criterion if covered else None,
            key=covered.key if covered else None,
            reason=ctx.text(request.reason),
            until=request.until,
            state=state,
            lapse=waiver.closed.lapse if waiver.closed else "ended" if state is WaiverState.LAPSED else None,
            **{field: getattr(waiver, field) for field in _WHO_AND_WHEN},
            comment=ctx.text(waiver.comment),
            account=_account(waiver, ctx.now, name),
        )


_WHO_AND_WHEN = ("requested_by", "requested_at", "approved_by", "approved_at", "closed_by", "closed_at")


def _account(waiver: Waiver, now: datetime, name: Callable[[str], str]) -> str:
    said = f"Requested by {name(str(waiver.requested_by))} on {waiver.requested_at:%Y-%m-%d}"
    if waiver.approved_by == waiver.requested_by:
        said += ", with no second person"
    elif waiver.approved_by:
        said += f", and approved by {name(str(waiver.approved_by))} on {waiver.approved_at:%Y-%m-%d}"
    if (closed := waiver.closed) and closed.lapse != "ended":
        by = f" by {name(str(waiver.closed_by))}" * (not closed.lapse)
        return f"{said}. On {waiver.closed_at:%Y-%m-%d} it {closed.words}{by}."
    ending = {WaiverState.LAPSED: " It lapsed at its end.", WaiverState.PENDING: " It awaits a second person."}
    return f"{said}.{ending.get(waiver.state(now), '')}"


def applied_by(ctx: ReadContext, run: Run, report: ExaminationBody) -> list[WaiverView]:
    if not (applied := accepted_by(report.findings)):
        return []
    of_test = ctx.get(Waivers, Waivers.id_of(Test.id_of(run.ai_system, run.request.test or "")))
    return list(show_waivers(ctx, run.ai_system, [one for one in of_test.all.values() if one.id in applied]))


def waivers_with(ctx: ReadContext, system: AISystem, waiver: UUID) -> Waivers:
    with ctx.views() as views:
        test = waivers.test_of(views, system.id, waiver)
    if test is None:
        raise NotFound(f"The AI System {system.name} has no waiver {waiver}.")
    return ctx.get(Waivers, Waivers.id_of(test))


def get_waiver(ctx: ReadContext, ai_system: UUID, waiver: UUID) -> WaiverView:
    return next(show_waivers(ctx, ai_system, [waivers_with(ctx, authorize(ctx, ai_system), waiver).one(waiver)]))


def _listed(
    ctx: ReadContext, system: UUID, state: WaiverState | None, window: Window
) -> tuple[list[Waiver], str | None]:
    with ctx.views() as views:
        rows = waivers.of_system(views, system, state, ctx.now, window)
    ctx.load(Waivers.id_of(row["test_id"]) for row in rows.items)
    return [ctx.get(Waivers, Waivers.id_of(row["test_id"])).one(row["id"]) for row in rows.items], next_of(rows)


def list_waivers(ctx: ReadContext, ai_system: UUID, state: WaiverState | None, window: Window) -> Page[WaiverView]:
    """Newest first."""
    found, cursor = _listed(ctx, authorize(ctx, ai_system).id, state, window)
    return Page(items=list(show_waivers(ctx, ai_system, found)), next=cursor)


def in_force_during(ctx: ReadContext, system: AISystem, period: Period) -> list[WaiverView]:
    """Those that were in force at any time of the period, oldest first."""

    def overlaps(waiver: Waiver) -> bool:
        end = min(waiver.request.until, waiver.closed_at or waiver.request.until)
        return bool(waiver.approved_at and not period.is_over_by(waiver.approved_at) and period.has_begun_by(end))

    return list(
        show_waivers(ctx, system.id, list(filter(overlaps, _listed(ctx, system.id, None, EVERYTHING)[0][::-1])))
    )
