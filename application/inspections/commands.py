"""The commands that Agent Tests and Metric Tests share."""

from functools import partial
from uuid import UUID, uuid4

from application.basis.approval import guards_executed, protected_changes
from application.controls.queries import existing_control
from application.identity.queries import identify_member
from application.inspections.confirmations import owners_to_ask
from application.inspections.definitions import mappable_controls
from application.inspections.qualification import require_qualified
from application.inspections.queries import existing_test, show_test
from application.inspections.schemas import TestView
from application.read_context import ReadContext
from application.shared.access import authorize
from application.shared.inspections import last_listed_number, series_of
from application.unit_of_work import UnitOfWork
from domain.ai_systems.ai_system import AISystem, Role
from domain.basis.harmless import harmless_fields
from domain.exceptions.waiver import Waivers
from domain.inspections.agent_test import AgentTest, AgentTestEdited
from domain.inspections.base import Test, TestType
from domain.inspections.definition import Definition
from domain.shared.errors import Conflict, at
from domain.shared.event import Event


def next_code(uow: UnitOfWork, system: AISystem, kind: type[Test]) -> str:
    return uow.next_code(series_of(system.id, kind), partial(last_listed_number, uow, system.id, kind))


def owner_of(ctx: ReadContext, system: AISystem, given: str | None, otherwise: UUID) -> UUID:
    with at("owner"):
        return identify_member(ctx, system, given) if given else otherwise


def require_switched_on(ctx: ReadContext, test: Test) -> None:
    if isinstance(test, AgentTest):
        ctx.organization.require_agent_tests()


def _needs_approval(uow: UnitOfWork, test: Test, events: list[Event]) -> bool:
    """Under `approve_basis_changes`, also where another test mentions this one."""
    after = uow.preview(test, events)
    if uow.organization.settings.approve_test_changes and guards_executed(uow, test):
        changed = set(after.definition.changes_from(test.definition)) - harmless_fields(Definition)
        if changed or after.archived:
            return True
    return bool(protected_changes(uow, test, after))


def redefine(uow: UnitOfWork, test: Test, definition: Definition) -> Test:
    """Every change of a definition goes through here, so that none can bypass approval by a second person."""
    definition = definition.succeeding(test.definition)
    if not (events := test.edit(definition)):
        return test
    require_switched_on(uow, test)
    require_qualified(uow, test.id, test.definition, definition)
    if _needs_approval(uow, test, events):
        events = test.propose(uuid4(), definition)
    return record_on_test(uow, test, events)


def _asking_the_owners(ctx: ReadContext, test: Test, event: Event) -> Event:
    """Where an edit sets the procedure aside."""
    if (
        isinstance(event, AgentTestEdited)
        and event.definition.awaits_confirmation
        and test.definition.procedure_in_force
    ):
        return event.model_copy(update={"owners_asked": owners_to_ask(ctx, ctx.get(AISystem, test.ai_system))})
    return event


def record_on_test(uow: UnitOfWork, test: Test, events: list[Event]) -> Test:
    """Waivers lapse in the same save as the change of their check, so that undoing the change brings none back."""
    after = uow.record(test, [_asking_the_owners(uow, test, one) for one in events])
    if waivers := uow.find(Waivers, Waivers.id_of(test.id)):
        uow.record(waivers, waivers.after_edit(test.definition, after, uow.now))
    return after


def change(uow: UnitOfWork, system: AISystem, test: Test, definition: Definition, owner: str | None) -> Test:
    test = redefine(uow, test, definition)
    return uow.record(test, test.hand_over(owner_of(uow, system, owner, test.owner))) if owner else test


def archive_test(uow: UnitOfWork, ai_system: UUID, code: str, kind: TestType) -> TestView:
    test = existing_test(uow, authorize(uow, ai_system, Role.EDITOR), code, kind)
    awaits = not test.archived and _needs_approval(uow, test, test.archive())
    return show_test(record_on_test(uow, test, test.propose(uuid4(), None) if awaits else test.archive()))


def associate(uow: UnitOfWork, ai_system: UUID, control_code: str, test_code: str, mapped: bool) -> None:
    """Map or unmap a test from the Control's side."""
    system = authorize(uow, ai_system, Role.EDITOR)
    control, test = existing_control(uow, system, control_code), existing_test(uow, system, test_code)
    control.require_not_executed()
    others = tuple(code for code in test.definition.controls if mapped or code != control.code)
    controls = mappable_controls(uow, system, test.definition, (*others, control.code) if mapped else others)
    if redefine(uow, test, test.definition.model_copy(update={"controls": controls})).pending != test.pending:
        raise Conflict(f"{test.code} also guards an Executed Control. Edit the test, and a second person approves it.")
