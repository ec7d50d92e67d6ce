"""How the tests of Controls stand. The answers come from aggregates, so a view that lags hides no failure."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import RowMapping

from application.numbering import Series
from application.read_context import ReadContext
from application.reviews.failures import failures_up_to
from application.shared.inspections import series_of
from domain.controls.control import Control
from domain.controls.review import Failing, FailingPeriod
from domain.inspections.agent_test import AgentTest
from domain.inspections.base import Test
from domain.inspections.metric_test import MetricTest
from domain.runs.open_failures import Outcome
from domain.runs.run import Run
from projections import tests_list


@dataclass(frozen=True)
class Standing:
    test: Test
    latest: Run | None
    """Its latest run that has ended."""
    failures: Sequence[Outcome]
    """Those that no pass has cleared, newest first."""


def guards(test: Test, control: Control) -> bool:
    return not test.archived and control.code in test.definition.controls


def standings(ctx: ReadContext, controls: Iterable[Control], others: Sequence[str] = ()) -> list[Standing]:
    """Of the Controls' tests, of those that were failing when their open Reviews were requested, and of `others`.

    The Controls may be of several AI Systems. The views only say where to begin looking, so that the tests take one
    read of the log, and their runs another.
    """
    codes: dict[UUID, set[str]] = defaultdict(set)
    wanted: dict[UUID, set[str]] = defaultdict(lambda: set(others))
    for control in controls:
        codes[control.ai_system].add(control.code)
        wanted[control.ai_system].update(control.review.failing if control.review else ())
    with ctx.views(fresh=False) as views:
        listed = tests_list.in_systems(views, list(codes))
    tests = [
        test
        for test in _all_tests(ctx, codes, listed)
        if test.code in wanted[test.ai_system]
        or not (test.archived or codes[test.ai_system].isdisjoint(test.definition.controls))
    ]
    ended = _latest_ended(ctx, tests, {row["id"]: row["runs"] for row in listed})
    failures = failures_up_to(ctx, ended, ctx.now)
    return [Standing(test, ended.get(test.id), failures.get(test.id, ())) for test in tests]


def failing_of(control: Control, of_tests: Iterable[Standing]) -> Failing:
    at_the_request = control.review.failing if control.review else ()
    own = (one for one in of_tests if one.test.ai_system == control.ai_system)
    failing = [one for one in own if one.failures and (guards(one.test, control) or one.test.code in at_the_request)]
    return Failing(
        mapped=tuple(one.test.code for one in failing if guards(one.test, control)),
        removed=tuple(one.test.code for one in failing if not guards(one.test, control)),
        periods=tuple(
            FailingPeriod(test=one.test.code, period=failure.period.words)
            for one in failing
            for failure in reversed(one.failures)
            if failure.period
        ),
    )


def _all_tests(ctx: ReadContext, systems: Iterable[UUID], listed: Sequence[RowMapping]) -> list[Test]:
    counts = Counter((row["ai_system"], row["type"]) for row in listed)
    kinds: tuple[type[Test], ...] = (AgentTest, MetricTest)
    known = {series_of(system, kind): counts[system, kind.TYPE] for system in systems for kind in kinds}
    ctx.load([*(row["id"] for row in listed), *(series.id_of(last + 1) for series, last in known.items())])
    return [test for series, last in known.items() for test in series.all(ctx, last)]


def _latest_ended(ctx: ReadContext, tests: Sequence[Test], listed: Mapping[UUID, int]) -> dict[UUID, Run]:
    ctx.load(Run.id_of(test.id, listed.get(test.id, 0) + step) for test in tests for step in (-1, 0, 1))
    found = {}
    for test in tests:
        known = listed.get(test.id, 0)
        last = Series(Run, test.id).last(ctx, known if ctx.find(Run, Run.id_of(test.id, known)) else 0)
        newest = (ctx.find(Run, Run.id_of(test.id, number)) for number in (last, last - 1))
        if run := next((run for run in newest if run and run.end), None):
            found[test.id] = run
    return found
