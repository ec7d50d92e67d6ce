"""How the tests of Controls stand. The answers come from aggregates, so a view that lags hides no failure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from application.inspections.queries import all_tests
from application.numbering import Series
from application.read_context import ReadContext
from domain.ai_systems.ai_system import AISystem
from domain.controls.control import Control
from domain.controls.review import Failing
from domain.inspections.base import Test
from domain.runs.run import Run
from domain.shared.window import EVERYTHING
from projections import tests_list


@dataclass(frozen=True)
class Standing:
    test: Test
    latest: Run | None
    """Its latest run that has ended."""
    failed: Run | None
    """Its latest run that passed or failed, if that is a failure."""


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
    ctx.load(run.latest_settled for run in ended.values() if run.latest_settled)

    def standing(test: Test) -> Standing:
        latest = ended.get(test.id)
        settled = ctx.get(Run, latest.latest_settled) if latest and latest.latest_settled else None
        return Standing(test, latest, settled if settled and settled.failure else None)

    return list(map(standing, tests))


def failing_of(control: Control, of_tests: Iterable[Standing]) -> Failing:
    tests = [one.test for one in of_tests if one.failed]
    at_the_request = control.review.failing if control.review else ()
    return Failing(
        mapped=tuple(test.code for test in tests if guards(test, control)),
        removed=tuple(test.code for test in tests if test.code in at_the_request and not guards(test, control)),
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
