"""Tests as they were at a given time. Access is checked against current permissions."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from sqlalchemy import RowMapping

from application.controls import queries as control_queries
from application.inspections import queries as test_queries
from application.inspections.schemas import OpenFailure, TestSummary, TestView
from application.inspections.still_failing import still_failing_tests
from application.read_context import ReadContext
from application.shared.access import authorize
from application.shared.as_of import all_as_of, one_as_of
from application.shared.paging import Page, page_of_list
from domain.inspections.base import Test, TestType
from domain.shared.window import Window
from projections import run_history


def get_test(ctx: ReadContext, ai_system: UUID, code: str, kind: TestType, moment: datetime) -> TestView:
    return test_queries.show_test(
        one_as_of(ctx, test_queries.existing_test(ctx, authorize(ctx, ai_system), code, kind), moment)
    )


def summaries_of(ctx: ReadContext, tests: Sequence[Test], moment: datetime) -> list[TestSummary]:
    with ctx.views() as views:
        newest = run_history.newest_by(views, [test.id for test in tests], moment)
        failing = still_failing_tests(views, {test.ai_system for test in tests}, moment)
    return [_summary(test, newest[test.id], failing.get(test.id, ()), moment) for test in tests]


def _page(ctx: ReadContext, tests: Sequence[Test], window: Window, moment: datetime) -> Page[TestSummary]:
    page = page_of_list(tests, window, lambda test: test)
    return Page(items=summaries_of(ctx, page.items, moment), next=page.next)


def _summary(test: Test, newest: list[RowMapping], failing: tuple[OpenFailure, ...], moment: datetime) -> TestSummary:
    ended = next((run for run in newest if run["ended_at"] and run["ended_at"] <= moment), None)
    return TestSummary(
        code=test.code,
        type=test.TYPE,
        name=test.name,
        owner=test.owner,
        archived=test.archived,
        latest_verdict=ended["verdict"] if ended else None,
        latest_caution_count=ended["caution_count"] if ended else 0,
        latest_accepted_exceptions=ended["accepted_exceptions"] if ended else 0,
        latest_run=ended["id"] if ended else None,
        latest_run_at=ended["ended_at"] if ended else None,
        active_run=newest[0]["id"] if newest and newest[0] is not ended else None,
        still_failing=failing,
    )


def list_tests(
    ctx: ReadContext, ai_system: UUID, kind: TestType | None, archived: bool, window: Window, moment: datetime
) -> Page[TestSummary]:
    found = all_as_of(ctx, test_queries.all_tests(ctx, authorize(ctx, ai_system)), moment)
    wanted = [test for test in found if test.archived == archived and kind in (None, test.TYPE)]
    return _page(ctx, wanted, window, moment)


def list_tests_of_control(
    ctx: ReadContext, ai_system: UUID, code: str, window: Window, moment: datetime
) -> Page[TestSummary]:
    system = authorize(ctx, ai_system)
    control = one_as_of(ctx, control_queries.existing_control(ctx, system, code), moment)
    found = all_as_of(ctx, test_queries.all_tests(ctx, system), moment)
    wanted = [test for test in found if control.code in test.definition.controls and not test.archived]
    return _page(ctx, wanted, window, moment)
