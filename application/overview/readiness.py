"""How ready one AI System is, and how that has changed. The figures are defined by the portfolio."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from enum import StrEnum
from uuid import UUID

from sqlalchemy import RowMapping

from application.controls.causes import Cause, why_not_executed
from application.inspections.still_failing import still_failing_tests
from application.portfolio.counting import figures_of, review_due
from application.portfolio.kept import current_figures
from application.portfolio.schemas import SystemFigures
from application.ports.stores import Views
from application.read_context import ReadContext
from application.shared.access import authorize
from domain.controls.labels import label_key
from domain.controls.status import ControlStatus
from projections import portfolio


class Part(StrEnum):
    """Each Control in scope is in exactly one."""

    PASSING = "executed_passing"
    UNTESTED = "executed_untested"
    IN_DOUBT = "executed_in_doubt"
    """It is stale, or a test of it is failing, gave no verdict, is disputed, or has not run yet while another has."""
    TAKEN_OUT = "taken_out"
    """Of Executed, by a failed test or by a Review."""
    NEVER_EXECUTED = "never_executed"


@dataclass(frozen=True)
class CountedControl:
    id: UUID
    code: str
    name: str
    status: ControlStatus
    assignee: UUID
    frameworks: Sequence[str]
    review_due_at: datetime | None
    figures: Sequence[str]
    """The names of the portfolio's figures that it counts in."""
    cause: Cause | None
    """Why it is Not executed."""

    @property
    def part(self) -> Part | None:
        if not self.status.is_in_scope:
            return None
        if self.status is not ControlStatus.EXECUTED:
            return Part.NEVER_EXECUTED if self.cause is Cause.NEVER_EXECUTED else Part.TAKEN_OUT
        if "passing_controls" in self.figures:
            return Part.PASSING
        is_untested = "untested_controls" in self.figures and "stale_controls" not in self.figures
        return Part.UNTESTED if is_untested else Part.IN_DOUBT

    def is_in(self, framework: str) -> bool:
        """Those that have none are in the framework with the empty name."""
        return label_key(framework) in map(label_key, self.frameworks or [""])


@dataclass(frozen=True)
class Share:
    """Of some Controls."""

    executed: int
    in_scope: int
    parts: Mapping[Part, int]
    gained: int
    """How many more are Executed than at the trend's first point."""


@dataclass(frozen=True)
class Day:
    """At its end."""

    day: date
    share: float | None
    """Of the Controls in scope, those that were Executed."""


@dataclass(frozen=True)
class Readiness:
    figures: SystemFigures
    controls: Sequence[CountedControl]
    overall: Share
    frameworks: Mapping[str, Share]
    """By name, and last the Controls with none. A Control counts in the frameworks that it has today."""
    trend: Sequence[Day]
    """From so many days ago to today."""


def list_counted_controls(ctx: ReadContext, ai_system: UUID) -> list[CountedControl]:
    system = authorize(ctx, ai_system)
    with ctx.views() as views:
        rows = portfolio.each_control(views, system.id, list(still_failing_tests(views, [system.id])))
    causes = {code: why.cause for code, why in why_not_executed(ctx, ai_system).items()}
    return [
        CountedControl(
            **{name: row[name] for name in ("id", "code", "name", "assignee")},
            status=ControlStatus(row["status"]),
            frameworks=json.loads(row["frameworks"]),
            review_due_at=review_due(row),
            figures=figures_of(row, ctx.now),
            cause=causes.get(row["code"]),
        )
        for row in rows
    ]


def get_readiness(ctx: ReadContext, ai_system: UUID, days: int, zone: tzinfo, *, views: Views) -> Readiness:
    controls, today = list_counted_controls(ctx, ai_system), ctx.now.astimezone(zone).date()
    shown = [today - timedelta(days=back) for back in range(days, -1, -1)]
    with ctx.views() as connection:
        changes = portfolio.status_changes(connection, ai_system, datetime.combine(shown[1], time.min, zone))
    figures = current_figures(ctx, [ai_system], views=views)[0].shown
    before = {row["control"]: row["from"] for row in changes}
    members: dict[str, list[CountedControl]] = {}
    for control in controls:
        for name in control.frameworks or [""]:
            members.setdefault(label_key(name), []).append(control)
    names = sorted(figures.frameworks, key=lambda name: not name)
    shares = {name: _share(members.get(label_key(name), []), before) for name in names}
    in_scope = {name: share for name, share in shares.items() if share.in_scope}
    return Readiness(figures, controls, _share(controls, before), in_scope, _trend(controls, changes, shown, zone))


def disputed_passes_by_day(ctx: ReadContext, ai_system: UUID, zone: tzinfo) -> Counter[date]:
    system = authorize(ctx, ai_system)
    with ctx.views() as views:
        return Counter(at.astimezone(zone).date() for at in portfolio.disputed_passes(views, system.id))


def _share(controls: Sequence[CountedControl], before: Mapping[UUID, str | None]) -> Share:
    parts = Counter(one.part for one in controls if one.part)
    executed = parts.total() - parts[Part.TAKEN_OUT] - parts[Part.NEVER_EXECUTED]
    executed_before = sum(before.get(one.id, one.status) == ControlStatus.EXECUTED for one in controls)
    return Share(executed, parts.total(), parts, executed - executed_before)


def _trend(
    controls: Sequence[CountedControl], changes: Sequence[RowMapping], days: Sequence[date], zone: tzinfo
) -> list[Day]:
    """Goes back from today's statuses, so that its last point is the figure beside it."""
    statuses: dict[UUID, str | None] = {one.id: one.status for one in controls}
    counts, left, found = Counter(statuses.values()), list(reversed(changes)), []
    for day in reversed(days):
        in_scope = counts[ControlStatus.EXECUTED] + counts[ControlStatus.NOT_EXECUTED]
        found.append(Day(day, counts[ControlStatus.EXECUTED] / in_scope if in_scope else None))
        while left and left[-1]["time"].astimezone(zone).date() >= day:
            if (change := left.pop())["control"] in statuses:
                counts[statuses[change["control"]]] -= 1
                counts[change["from"]] += 1
                statuses[change["control"]] = change["from"]
    return found[::-1]
