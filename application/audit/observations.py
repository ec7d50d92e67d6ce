"""The auditor's report: the observations of one AI System and period."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from uuid import UUID

from application.examiner.stored_reports import evidence_digests
from application.exceptions.waiver_queries import in_force_during
from application.inspections.queries import all_tests
from application.read_context import ReadContext
from application.shared.access import authorize
from application.shared.as_of import all_as_of
from application.shared.paging import Page, page_of_list
from domain.ai_systems.ai_system import AISystem
from domain.audit.observation import (
    Observation,
    ObservationKind,
    Outcomes,
    RunFact,
    after_failures,
    only_errors,
    passed_with_cautions,
    passed_without_second_examiner,
)
from domain.inspections.base import Test
from domain.runs.run import Run
from domain.runs.verdict import Verdict
from domain.shared.period import Period
from domain.shared.window import EVERYTHING, Window
from domain.sources.source import Source
from projections import controls_list, observations, run_history


def observations_of(
    ctx: ReadContext, system: AISystem, period: Period, kind: ObservationKind | None = None, most: int | None = None
) -> list[Observation]:
    """Oldest first."""
    with ctx.views() as views:
        rows = observations.of_system(views, system.organization, system.id, period, kind, most)
    of_runs = (
        *_after_failures(ctx, system, period),
        *_only_errors(ctx, system, period),
        *_qualified_passes(ctx, system, period),
    )
    found = [
        *map(Observation.model_validate, rows),
        *(_waivers(ctx, system, period) if kind in (None, ObservationKind.WAIVER) else ()),
        *(one for one in of_runs if period.holds(one.time) and kind in (None, one.kind)),
    ]
    return sorted(found, key=lambda one: one.time)[:most]


def list_observations(
    ctx: ReadContext, ai_system: UUID, period: Period, kind: ObservationKind | None, window: Window
) -> Page[Observation]:
    most = None if window.probe is None else window.offset + window.probe
    return page_of_list(observations_of(ctx, authorize(ctx, ai_system), period, kind, most), window, lambda one: one)


def _after_failures(ctx: ReadContext, system: AISystem, period: Period) -> Iterator[Observation]:
    """Only the tests that have ever failed are read."""
    runs: dict[str, list[RunFact]] = defaultdict(list)
    with ctx.views() as views:
        for row in run_history.failures_and_recoveries(views, system.id):
            runs[row["test"]].append(RunFact.model_validate(row))
    if not runs:
        return
    sources = ctx.histories(Source.id_of(system.id, name) for name in system.sources).values()
    of_sources = [recorded for history in sources for recorded in history]
    histories = ctx.histories(Test.id_of(system.id, code) for code in runs)
    recoveries = [
        (failed.id, passed.id)
        for of_test in runs.values()
        for failed, passed in pairwise(of_test)
        if passed.verdict is Verdict.PASSED and period.holds(passed.ended_at)
    ]
    digests = evidence_digests(ctx, ctx.find_all(Run, (run for pair in recoveries for run in pair)))
    unchanged = {pair for pair in recoveries if _have_same_evidence(ctx, digests, *pair)}
    for code, of_test in runs.items():
        history = histories[Test.id_of(system.id, code)]
        yield from after_failures(code, history, of_sources, of_test, lambda *pair: pair in unchanged)


def _have_same_evidence(ctx: ReadContext, digests: dict[UUID, str], first: UUID, second: UUID) -> bool:
    before, after = (ctx.get(Run, run).request.period for run in (first, second))
    if before and after and not before.overlaps(after):
        return False
    same_snapshot = ctx.get(Run, first).snapshot == ctx.get(Run, second).snapshot
    return same_snapshot or (first in digests and digests[first] == digests.get(second))


def _only_errors(ctx: ReadContext, system: AISystem, period: Period) -> Iterator[Observation]:
    outcomes: dict[str, Outcomes] = defaultdict(Outcomes)
    with ctx.views() as views:
        for row in run_history.outcomes_in(views, system.id, period):
            outcomes[row["test"]] = Outcomes(row["runs"] - row["errors"], row["errors"], RunFact.model_validate(row))
    if all(one.verdicts for one in outcomes.values()):
        return
    guards = defaultdict(list)
    for test in all_as_of(ctx, all_tests(ctx, system), min(period.until or ctx.now, ctx.now)):
        for control in () if test.archived else test.definition.controls:
            guards[control].append(outcomes[test.code])
    with ctx.views() as views:
        controls = controls_list.of_system(views, system.id, EVERYTHING, codes=list(guards)).items
    for row in controls:
        yield from only_errors(row["code"], guards[row["code"]])


def _qualified_passes(ctx: ReadContext, system: AISystem, period: Period) -> Iterator[Observation]:
    for passes, observe in (
        (run_history.passes_with_cautions, passed_with_cautions),
        (run_history.passes_without_second_examiner, passed_without_second_examiner),
    ):
        runs: dict[str, list[RunFact]] = defaultdict(list)
        with ctx.views() as views:
            for row in passes(views, system.id, period):
                runs[row["test"]].append(RunFact.model_validate(row))
        yield from (observe(code, of_test) for code, of_test in runs.items())


def _waivers(ctx: ReadContext, system: AISystem, period: Period) -> Iterator[Observation]:
    """Also those that were approved before the period, and were still in force in it."""
    for one in in_force_during(ctx, system, period):
        said = f"The exception {one.exception_code} ({one.name}) was waived until {one.until:%Y-%m-%d}. {one.account}"
        yield Observation(
            kind=ObservationKind.WAIVER,
            time=one.approved_at or one.requested_at,
            message=f"{said} The reason: {one.reason}",
            actor=str(one.approved_by),
            person=one.requested_by,
            test=one.test,
        )
