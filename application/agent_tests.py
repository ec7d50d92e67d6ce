"""Agent Tests, and the lists of tests."""

from datetime import datetime
from typing import Literal
from uuid import UUID, uuid4

from pydantic import Field

from application.access import enter, require_a_person, require_version
from application.codes import next_number, numbered
from application.controls import existing_control
from application.definitions import BLANK, DefinitionEdit, NewDefinition, revise
from application.mentions import resolve_mentions
from application.paging import Page, page_of_list, page_of_rows
from application.people import identify_member
from application.reviews import ReviewDecision
from application.work import Work
from domain.agent_test import DECIDING, PREFIX, AgentTest, AgentTestCreated, AgentTestEdited, Definition, PendingChange
from domain.ai_system import AISystem, Role
from domain.control import Control, ControlStatus, ReviewState
from domain.errors import Conflict, NotFound, at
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
    pending_change: PendingChange | None = Field(description="It is not in force until a second person approves it.")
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
        pending_change=test.pending,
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


def _needs_approval(work: Work, test: AgentTest) -> bool:
    guarded = (work.find(Control, Control.id_of(test.ai_system, code)) for code in test.definition.controls)
    return work.organization.settings.approve_test_changes and any(
        control and control.status is ControlStatus.EXECUTED for control in guarded
    )


def redefine(work: Work, test: AgentTest, definition: Definition) -> AgentTest:
    """Every change of a definition comes through here, so that none can pass by a second person."""
    definition = definition.succeeding(test.definition)
    if not (events := test.edit(definition)):
        return test
    work.organization.require_agent_tests()
    if DECIDING.intersection(definition.changes_from(test.definition)) and _needs_approval(work, test):
        events = test.propose(uuid4(), definition)
    return work.record(test, events)


def require_mentions(work: Work, system: AISystem, test: AgentTest) -> None:
    resolve_mentions(work, system, (test.pending and test.pending.definition) or test.definition)


def change_test(work: Work, system: AISystem, test: AgentTest, edit: AgentTestEdit | NewAgentTest) -> AgentTest:
    test = redefine(work, test, revise(work, system, test.definition, edit))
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
    require_mentions(work, system, test)
    return show_test(test)


def archive_agent_test(work: Work, ai_system: UUID, code: str) -> AgentTestView:
    test = existing_test(work, enter(work, ai_system, Role.EDITOR), code)
    awaits = not test.archived and _needs_approval(work, test)
    return show_test(work.record(test, test.propose(uuid4(), None) if awaits else test.archive()))


def decide_change(
    work: Work, ai_system: UUID, code: str, change: UUID, state: ReviewState, decision: ReviewDecision
) -> AgentTestView:
    test = existing_test(work, enter(work, ai_system, Role.EDITOR), code)
    if state is not ReviewState.WITHDRAWN:
        require_a_person(work, "decide a change")
    events = test.decide_change(change, state, str(work.me.id), work.keep_if_any(decision.comment))
    return show_test(work.record(test, events))


def associate(work: Work, ai_system: UUID, control_code: str, test_code: str, mapped: bool) -> None:
    """Map or unmap a test from the Control's side."""
    system = enter(work, ai_system, Role.EDITOR)
    control, test = existing_control(work, system, control_code), existing_test(work, system, test_code)
    control.require_not_executed()
    others = tuple(code for code in test.definition.controls if mapped or code != control.code)
    edit = AgentTestEdit.model_construct(controls=(*others, control.code) if mapped else others)
    if change_test(work, system, test, edit).pending != test.pending:
        raise Conflict(f"{test.code} also guards an Executed Control. Edit the test, and a second person approves it.")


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


def list_pending_changes(work: Work, ai_system: UUID, window: Window) -> Page[AgentTestView]:
    pending = [test for test in all_tests(work, enter(work, ai_system)) if test.pending]
    return page_of_list(pending, window, show_test)


def list_tests_of_control(work: Work, ai_system: UUID, code: str, window: Window) -> Page[TestSummary]:
    control = existing_control(work, enter(work, ai_system), code)
    with work.services.views.reading() as views:
        return page_of_rows(tests.of_control(views, control.id, window), TestSummary.model_validate)
