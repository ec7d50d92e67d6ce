"""What a report, an export or a bundle is about: a span of time, or a period that runs tested."""

from typing import Self
from uuid import UUID

from pydantic import Field, model_validator
from sqlalchemy import RowMapping

from application.read_context import ReadContext
from application.shared.access import authorize, require_reader_of_all
from domain.ai_systems.ai_system import AISystem
from domain.runs.audit_period import GivenPeriod
from domain.shared.period import Period
from projections import ai_systems, run_history


class Scope(Period):
    period: GivenPeriod | None = Field(
        None, description="In the place of `since` and `until`: selects the runs that tested any part of this period."
    )

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.period and (self.since or self.until):
            raise ValueError("give either the period tested, or `since` and `until`, but not both")
        return self

    @property
    def span(self) -> Period:
        return self.period.span if self.period else self

    @property
    def is_bounded(self) -> bool:
        return bool(self.period or self.since or self.until)

    @property
    def why_no_run(self) -> str:
        if self.period:
            return f"No run tested {self.period.words}."
        return "No test was run between those dates." if self.is_bounded else "No test has been run."


def runs_in(ctx: ReadContext, system: AISystem, scope: Scope) -> list[RowMapping]:
    """Oldest first, without drafts."""
    with ctx.views() as views:
        if scope.period:
            return run_history.that_tested(views, system.id, scope.period)
        return run_history.in_period(views, system.id, scope)


def span_with_its_runs(ctx: ReadContext, system: AISystem, scope: Scope) -> Period:
    """A period is tested after its end, so what bears on it goes on until the last run that tested it."""
    if scope.period is None:
        return scope
    ends = (row["ended_at"] or ctx.now for row in runs_in(ctx, system, scope))
    return Period.model_construct(since=scope.span.since, until=max([scope.period.end, *ends]))


def has_a_run(ctx: ReadContext, ai_system: UUID | None, scope: Scope) -> bool:
    """Whether a bundle would have a test's run of its own. With no AI System, it is that of the organization."""
    require_reader_of_all(ctx)
    chosen = [authorize(ctx, ai_system).id] if ai_system else None
    with ctx.views() as views:
        systems = chosen or ai_systems.all_ids(views, ctx.organization.id)
        return run_history.has_any(views, systems, scope.span, scope.period)
