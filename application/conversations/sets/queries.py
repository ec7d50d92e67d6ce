"""Reading test sets."""

import inspect
from collections.abc import Sequence
from typing import Any, get_args
from uuid import UUID

from application.basis.surroundings import all_sets
from application.conversations.sets.schemas import CheckKind, SetTestView, SetView
from application.conversations.target_agents.queries import agent_of
from application.read_context import ReadContext
from application.shared.access import authorize
from application.shared.names import by_name
from application.shared.paging import Page, page_of_list
from domain.ai_systems.ai_system import AISystem
from domain.conversations import checks
from domain.conversations.sets import Script, SetTest, TestSet
from domain.shared.errors import NotFound
from domain.shared.text import one_line
from domain.shared.window import Window
from projections import set_scores


def sets_ever_made(ctx: ReadContext, system: AISystem) -> list[TestSet]:
    with ctx.views(fresh=False) as views:
        listed = set_scores.count(views, system.id)
    return all_sets(ctx, system.id, listed)


def present_sets(ctx: ReadContext, system: AISystem) -> list[TestSet]:
    return [one for one in sets_ever_made(ctx, system) if not one.deleted]


def existing_set(ctx: ReadContext, system: AISystem, code_or_name: str) -> TestSet:
    found = ctx.find(TestSet, TestSet.id_of(system.id, code_or_name)) or by_name(
        present_sets(ctx, system), code_or_name
    )
    if found is None or found.deleted:
        raise NotFound(f"The AI System {system.name} has no test set {code_or_name}.")
    return found


def show_set(ctx: ReadContext, found: TestSet) -> SetView:
    agent = agent_of(ctx, found)
    return SetView(
        **dict(found.settings),
        code=found.code,
        agent=agent.name,
        agent_archived=agent.archived,
        tests=len(found.tests),
        version=found.version,
    )


def scripts_of(ctx: ReadContext, tests: Sequence[SetTest]) -> list[Script]:
    """The script of each test. An erased script has no messages."""
    contents = ctx.contents.get([test.script for test in tests])
    return [Script.model_validate_json(content) if content else Script(messages=()) for content in contents]


def show_tests(ctx: ReadContext, tests: Sequence[SetTest], of_set: TestSet | None = None) -> list[SetTestView]:
    versions = of_set.test_versions if of_set else {}
    return [
        SetTestView.model_validate(
            {
                **dict(test),
                **dict(script),
                "check_names": [one.label for one in script.checks],
                "version": versions.get(test.number),
            }
        )
        for test, script in zip(tests, scripts_of(ctx, tests), strict=True)
    ]


def show_test(ctx: ReadContext, test: SetTest, of_set: TestSet | None = None) -> SetTestView:
    return show_tests(ctx, [test], of_set)[0]


def get_test(ctx: ReadContext, ai_system: UUID, code: str, number: int) -> SetTestView:
    test_set = existing_set(ctx, authorize(ctx, ai_system), code)
    return show_test(ctx, test_set.test(number), test_set)


def list_tests(ctx: ReadContext, ai_system: UUID, code: str, window: Window) -> Page[SetTestView]:
    test_set = existing_set(ctx, authorize(ctx, ai_system), code)
    page = page_of_list(list(test_set.tests.values()), window, lambda test: test)
    return Page(items=show_tests(ctx, page.items, test_set), next=page.next)


def list_check_kinds(ctx: ReadContext, window: Window) -> Page[CheckKind]:
    def describe(kind: Any) -> CheckKind:
        return CheckKind(
            kinds=get_args(kind.model_fields["kind"].annotation),
            group=kind.GROUP,
            description=one_line(inspect.getdoc(kind) or ""),
            uses_a_model=issubclass(kind, checks.Judged),
            fields=tuple(name for name in kind.model_fields if name != "kind"),
        )

    return page_of_list(get_args(checks.AnyCheck), window, describe)
