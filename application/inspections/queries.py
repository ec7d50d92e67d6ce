"""Reading tests."""

from uuid import UUID

from sqlalchemy import Connection

from application.controls.queries import existing_control
from application.inspections.known_values import definition_with_values
from application.inspections.schemas import DefinitionVersion, OpenFailure, TestSummary, TestView
from application.inspections.still_failing import still_failing_tests
from application.read_context import ReadContext
from application.shared.access import authorize
from application.shared.inspections import tests_of_kind
from application.shared.paging import Page, page_of_list, page_of_rows
from domain.ai_systems.ai_system import AISystem
from domain.inspections.agent_test import AgentTest
from domain.inspections.base import Test, TestCreated, TestEdited, TestType
from domain.inspections.metric_test import MetricTest
from domain.inspections.personal_values import personal_value_warnings
from domain.shared.errors import NotFound
from domain.shared.window import Window
from projections import tests_list
from projections.base import Rows


def all_tests(ctx: ReadContext, system: AISystem) -> list[Test]:
    return [*tests_of_kind(ctx, system, AgentTest), *tests_of_kind(ctx, system, MetricTest)]


def existing_test(ctx: ReadContext, system: AISystem, code: str, kind: TestType | None = None) -> Test:
    test = ctx.find(Test, Test.id_of(system.id, code))
    if test is None or kind not in (None, test.TYPE):
        raise NotFound(f"The AI System {system.name} has no {kind + ' ' if kind else ''}test {code}.")
    return test


def show_test(test: Test) -> TestView:
    return TestView(
        **dict(test.definition),
        code=test.code,
        type=test.TYPE,
        owner=test.owner,
        archived=test.archived,
        definition_version=test.definition_version,
        pending_change=test.pending,
        version=test.version,
    )


def show_whole_test(ctx: ReadContext, test: Test) -> TestView:
    """With the known values of its guards, and the warnings about its procedure."""
    newest, pending = test.definition, test.pending
    if pending and pending.definition:
        newest = pending.definition
        pending = pending.model_copy(update={"definition": definition_with_values(ctx.contents, newest)})
    more = {"pending_change": pending, "warnings": personal_value_warnings(newest.procedure)}
    return definition_with_values(ctx.contents, show_test(test)).model_copy(update=more)


def get_test(ctx: ReadContext, ai_system: UUID, code: str, kind: TestType | None = None) -> TestView:
    return show_whole_test(ctx, existing_test(ctx, authorize(ctx, ai_system), code, kind))


def _versions(ctx: ReadContext, ai_system: UUID, code: str) -> list[DefinitionVersion]:
    test = existing_test(ctx, authorize(ctx, ai_system), code)
    return [
        DefinitionVersion(
            **dict(event.definition),
            definition_version=event.definition_version if isinstance(event, TestEdited) else 1,
            time=recorded.time,
            actor=recorded.actor,
        )
        for recorded in ctx.history(test.id)
        if isinstance(event := recorded.data, TestCreated | TestEdited)
    ]


def list_versions(ctx: ReadContext, ai_system: UUID, code: str, window: Window) -> Page[DefinitionVersion]:
    return page_of_list(_versions(ctx, ai_system, code), window, lambda version: version)


def get_version(ctx: ReadContext, ai_system: UUID, code: str, number: int) -> DefinitionVersion:
    versions = _versions(ctx, ai_system, code)
    if not 1 <= number <= len(versions):
        raise NotFound(f"The definition of {code} has versions 1 to {len(versions)}.")
    return versions[number - 1]


def list_tests(
    ctx: ReadContext, ai_system: UUID, kind: TestType | None, archived: bool, window: Window
) -> Page[TestSummary]:
    system = authorize(ctx, ai_system)
    with ctx.views() as views:
        return _summaries(views, system.id, tests_list.of_system(views, system.id, kind, archived, window))


def list_tests_of_control(ctx: ReadContext, ai_system: UUID, code: str, window: Window) -> Page[TestSummary]:
    control = existing_control(ctx, authorize(ctx, ai_system), code)
    with ctx.views() as views:
        return _summaries(views, control.ai_system, tests_list.of_control(views, control.id, window))


def _summaries(views: Connection, ai_system: UUID, rows: Rows) -> Page[TestSummary]:
    failing = still_failing_tests(views, [ai_system])
    return page_of_rows(rows, lambda row: TestSummary(**row, still_failing=failing.get(row["id"], ())))


def get_still_failing(ctx: ReadContext, ai_system: UUID, code: str) -> tuple[OpenFailure, ...]:
    test = existing_test(ctx, authorize(ctx, ai_system), code)
    with ctx.views() as views:
        return still_failing_tests(views, [test.ai_system]).get(test.id, ())
