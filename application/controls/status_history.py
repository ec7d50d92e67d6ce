"""How long each Control was in each status."""

from collections.abc import Iterable
from datetime import datetime
from typing import cast
from uuid import UUID

from application.controls import queries as control_queries
from application.controls.schemas import StatusHistory
from application.read_context import ReadContext
from application.repository import project_aggregate
from application.shared.access import authorize
from application.shared.paging import Page, next_of
from domain.controls.control import Control
from domain.controls.status import ControlStatus
from domain.controls.status_history import spells_of
from domain.shared.event import Recorded
from domain.shared.period import Period
from domain.shared.window import Window
from projections import controls_list


def status_histories(ctx: ReadContext, controls: Iterable[UUID], period: Period) -> list[StatusHistory]:
    return [_of_events(events, period, ctx.now) for events in ctx.histories(controls).values()]


def _of_events(events: list[Recorded], period: Period, now: datetime) -> StatusHistory:
    control, spells = cast(Control, project_aggregate(None, events)), spells_of(events, period, now)
    seconds = {status: sum(one.seconds for one in spells if one.status is status) for status in ControlStatus}
    return StatusHistory(code=control.code, name=control.name, seconds=seconds, spells=tuple(spells))


def get_status_history(ctx: ReadContext, ai_system: UUID, code: str, period: Period) -> StatusHistory:
    return status_histories(ctx, [control_queries.existing_control(ctx, authorize(ctx, ai_system), code).id], period)[0]


def list_status_histories(ctx: ReadContext, ai_system: UUID, period: Period, window: Window) -> Page[StatusHistory]:
    system = authorize(ctx, ai_system)
    with ctx.views() as views:
        rows = controls_list.by_offset(views, system.id, window)
    return Page(items=status_histories(ctx, (row["id"] for row in rows.items), period), next=next_of(rows))
