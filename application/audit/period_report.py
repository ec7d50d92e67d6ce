"""The auditor's report for a period that is tested after it has ended."""

from collections import defaultdict
from uuid import UUID

from application.audit.observations import list_observations, observations_of
from application.audit.scope import Scope, runs_in
from application.read_context import ReadContext
from application.shared.access import authorize
from application.shared.paging import Page, page_of_list
from domain.ai_systems.ai_system import AISystem
from domain.audit.observation import (
    Observation,
    ObservationKind,
    RunFact,
    passed_with_cautions,
    passed_without_second_examiner,
)
from domain.shared.period import Period
from domain.shared.window import Window
from projections import run_history

_OF_SEVERAL_RUNS = {
    ObservationKind.PASSED_WITH_CAUTIONS: (run_history.passes_with_cautions, passed_with_cautions),
    ObservationKind.PASSED_WITHOUT_SECOND_EXAMINER: (
        run_history.passes_without_second_examiner,
        passed_without_second_examiner,
    ),
}


def observations_in(ctx: ReadContext, system: AISystem, scope: Scope) -> list[Observation]:
    """Oldest first. Of a period: those made during it, and the later ones that bear on the runs that tested it."""
    during = observations_of(ctx, system, scope.span)
    if not (scope.period and (runs := runs_in(ctx, system, scope))):
        return during
    after, ids = Period(since=scope.period.end), {row["id"] for row in runs}
    tests, last = {row["test"] for row in runs}, max(row["ended_at"] or ctx.now for row in runs)
    later = [
        one
        for one in observations_of(ctx, system, after)
        if one.kind not in _OF_SEVERAL_RUNS
        and after.holds(one.time)
        and (one.run in ids or (one.test in tests and one.time <= last))
    ]
    for passes, observe in _OF_SEVERAL_RUNS.values():
        by_test: dict[str, list[RunFact]] = defaultdict(list)
        with ctx.views() as views:
            for row in passes(views, system.id, after):
                if row["id"] in ids:
                    by_test[row["test"]].append(RunFact.model_validate(row))
        later += (observe(code, of_test) for code, of_test in by_test.items())
    return during + sorted(later, key=lambda one: one.time)


def list_observations_in(
    ctx: ReadContext, ai_system: UUID, scope: Scope, kind: ObservationKind | None, window: Window
) -> Page[Observation]:
    if not scope.period:
        return list_observations(ctx, ai_system, scope, kind, window)
    found = observations_in(ctx, authorize(ctx, ai_system), scope)
    return page_of_list([one for one in found if kind in (None, one.kind)], window, lambda one: one)
