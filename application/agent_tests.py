"""Agent Tests, and the lists of tests."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import Field

from application.access import enter, require_version
from application.codes import next_number, numbered
from application.controls import existing_control
from application.definitions import BLANK, DefinitionEdit, NewDefinition, revise
from application.mentions import resolve_mentions
from application.paging import Page, page_of_list, page_of_rows
from application.people import identify_member
from application.work import Work
from domain.agent_test import PREFIX, AgentTest, AgentTestCreated, AgentTestEdited, Definition
from domain.ai_system import AISystem, Role
from domain.errors import NotFound, at
from domain.event import Frozen
from domain.text import Name
from domain.verdict import Verdict
from projections import tests
from projections.projection import Window

TestType = Literal["agent", "metric"]


class AgentTestEdit(DefinitionEdit):
    owner: Name | None = Field(None, description="A member's id or e-mail address.")


class NewAgentTest(NewDefinition):
    owner: Name | None = Field(None, description="A member's id or e-mail address. By default, the creator.")


class AgentTestView(Definition):
    code: str
    type: Literal["agent"] = "agent"
    owner: UUID
    archived: bool
    definition_version: int
    version: int


class TestSummary(Frozen):
    code: str
    type: TestType
    name: str
    owner: UUID
    archived: bool
    latest_verdict: Verdict | None
    latest_run: UUID | None
    latest_run_at: datetime | None
    active_run: UUID | None


class DefinitionVersion(Definition):
    definition_version: int
    time: datetime
    actor: str


def _id(system: AISystem, number: int) -> UUID:
    return AgentTest.id_of(system.id, f"{PREFIX}-{number}")


def all_tests(work: Work, system: AISystem) -> list[AgentTest]:
    return numbered(work, AgentTest, lambda number: _id(system, number))


def existing_test(work: Work, system: AISystem, code: str) -> AgentTest:
    test = work.find(AgentTest, AgentTest.id_of(system.id, code))
    if test is None:
        raise NotFound(f"The AI System {system.name} has no test {code}.")
    return test


def show_test(test: AgentTest) -> AgentTestView:
    return AgentTestView(
        **dict(test.definition),
        code=test.code,
        owner=test.owner,
        archived=test.archived,
        definition_version=test.definition_version,
        version=test.version,
    )


def next_code(work: Work, system: AISystem) -> str:
    with work.services.views.reading(fresh=False) as views:
        known = tests.newest_number(views, system.id, "agent")
    return f"{PREFIX}-{next_number(work, AgentTest, lambda number: _id(system, number), known)}"


def start_test(work: Work, system: AISystem, new: NewAgentTest) -> AgentTest:
    """Its mentions are not looked at, since they may name tests that the same save has yet to make."""
    work.organization.require_agent_tests()
    with at("owner"):
        owner = identify_member(work, system, new.owner) if new.owner else work.me.id
    code = next_code(work, system)
    created = AgentTestCreated(test=code, owner=owner, definition=revise(work, system, BLANK, new))
    return work.start(AgentTest, AgentTest.id_of(system.id, code), created, system.id)


def change_test(work: Work, system: AISystem, test: AgentTest, edit: AgentTestEdit | NewAgentTest) -> AgentTest:
    if events := test.edit(revise(work, system, test.definition, edit)):
        work.organization.require_agent_tests()
        test = work.record(test, events)
    if edit.owner:
        with at("owner"):
            test = work.record(test, test.hand_over(identify_member(work, system, edit.owner)))
    return test


def create_agent_test(work: Work, ai_system: UUID, new: NewAgentTest) -> AgentTestView:
    system = enter(work, ai_system, Role.EDITOR)
    test = start_test(work, system, new)
    resolve_mentions(work, system, test.definition)
    return show_test(test)


def edit_agent_test(
    work: Work, ai_system: UUID, code: str, edit: AgentTestEdit, expected: frozenset[int] | None = None
) -> AgentTestView:
    system = enter(work, ai_system, Role.EDITOR)
    test = existing_test(work, system, code)
    require_version(test, expected)
    test = change_test(work, system, test, edit)
    resolve_mentions(work, system, test.definition)
    return show_test(test)


def archive_agent_test(work: Work, ai_system: UUID, code: str) -> AgentTestView:
    test = existing_test(work, enter(work, ai_system, Role.EDITOR), code)
    return show_test(work.record(test, test.archive()))


def associate(work: Work, ai_system: UUID, control_code: str, test_code: str, mapped: bool) -> None:
    """Map or unmap a test from the Control's side."""
    system = enter(work, ai_system, Role.EDITOR)
    control, test = existing_control(work, system, control_code), existing_test(work, system, test_code)
    control.require_not_executed()
    others = tuple(code for code in test.definition.controls if mapped or code != control.code)
    edit = AgentTestEdit.model_construct(controls=(*others, control.code) if mapped else others)
    change_test(work, system, test, edit)


def get_agent_test(work: Work, ai_system: UUID, code: str) -> AgentTestView:
    return show_test(existing_test(work, enter(work, ai_system), code))


def _versions(work: Work, ai_system: UUID, code: str) -> list[DefinitionVersion]:
    test = existing_test(work, enter(work, ai_system), code)
    return [
        DefinitionVersion(
            **dict(event.definition),
            definition_version=event.definition_version if isinstance(event, AgentTestEdited) else 1,
            time=recorded.time,
            actor=recorded.actor,
        )
        for recorded in work.services.log.history(test.id)
        if isinstance(event := recorded.data, AgentTestCreated | AgentTestEdited)
    ]


def list_versions(work: Work, ai_system: UUID, code: str, window: Window) -> Page[DefinitionVersion]:
    return page_of_list(_versions(work, ai_system, code), window, lambda version: version)


def get_version(work: Work, ai_system: UUID, code: str, number: int) -> DefinitionVersion:
    versions = _versions(work, ai_system, code)
    if not 1 <= number <= len(versions):
        raise NotFound(f"The definition of {code} has versions 1 to {len(versions)}.")
    return versions[number - 1]


def list_tests(work: Work, ai_system: UUID, kind: TestType | None, archived: bool, window: Window) -> Page[TestSummary]:
    system = enter(work, ai_system)
    with work.services.views.reading() as views:
        return page_of_rows(tests.of_system(views, system.id, kind, archived, window), TestSummary.model_validate)


def list_tests_of_control(work: Work, ai_system: UUID, code: str, window: Window) -> Page[TestSummary]:
    control = existing_control(work, enter(work, ai_system), code)
    with work.services.views.reading() as views:
        return page_of_rows(tests.of_control(views, control.id, window), TestSummary.model_validate)
