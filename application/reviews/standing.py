"""How the tests of Controls stand. The answers come from aggregates, so a view that lags hides no failure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from application.inspections.queries import all_tests
from application.numbering import Series
from application.read_context import ReadContext
from application.reviews.failures import failures_up_to
from application.reviews.open_failures import Outcome
from domain.ai_systems.ai_system import AISystem
from domain.controls.control import Control
from domain.controls.review import Failing, FailingPeriod
from domain.inspections.base import Test
from domain.runs.run import Run
from domain.shared.window import EVERYTHING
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


def standings(
    ctx: ReadContext, system: AISystem, controls: Iterable[Control], others: Iterable[str] = ()
) -> list[Standing]:
    """Of the Controls' tests, of those that were failing when their open Reviews were requested, and of `others`."""
    codes, wanted = set(), set(others)
    for control in controls:
        codes.add(control.code)
        wanted.update(control.review.failing if control.review else ())
    tests = [
        test
        for test in all_tests(ctx, system)
        if test.code in wanted or not (test.archived or codes.isdisjoint(test.definition.controls))
    ]
    ended = _latest_ended(ctx, system, tests)
    failures = failures_up_to(ctx, ended, ctx.now)
    return [Standing(test, ended.get(test.id), failures.get(test.id, ())) for test in tests]


def failing_of(control: Control, of_tests: Iterable[Standing]) -> Failing:
    at_the_request = control.review.failing if control.review else ()
    failing = [
        one for one in of_tests if one.failures and (guards(one.test, control) or one.test.code in at_the_request)
    ]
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


def _latest_ended(ctx: ReadContext, system: AISystem, tests: Sequence[Test]) -> dict[UUID, Run]:
    """The views only say where to begin looking, so that all tests take one read of the log."""
    with ctx.views(fresh=False) as views:
        lists = [tests_list.of_system(views, system.id, None, archived, EVERYTHING) for archived in (False, True)]
    listed = {row["id"]: row["runs"] for rows in lists for row in rows.items}
    ctx.load(Run.id_of(test.id, listed.get(test.id, 0) + step) for test in tests for step in (-1, 0, 1))
    found = {}
    for test in tests:
        known = listed.get(test.id, 0)
        last = Series(Run, test.id).last(ctx, known if ctx.find(Run, Run.id_of(test.id, known)) else 0)
        newest = (ctx.find(Run, Run.id_of(test.id, number)) for number in (last, last - 1))
        if run := next((run for run in newest if run and run.end), None):
            found[test.id] = run
    return found
