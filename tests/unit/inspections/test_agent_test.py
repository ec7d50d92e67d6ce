from uuid import UUID

import pytest

from domain.controls.review import ReviewState
from domain.inspections.agent_test import AgentTest, AgentTestArchived, AgentTestCreated, AgentTestEdited, OwnerChanged
from domain.inspections.base import ChangeClosed, ChangeProposed
from domain.inspections.definition import Confirmation, Definition
from domain.inspections.evidence_checks import Condition, Every
from domain.shared.errors import Conflict, Forbidden, NotFound
from tests.support.given import ALICE, BOB, by, given, minute, reference

CHANGE, OTHER_CHANGE, COMMENT = UUID(int=20), UUID(int=21), reference("comment")
PROCEDURE = (Condition(criterion="Each is owned", evidence=(Every(kind="every", rows="from t", holds="owned"),)),)


def definition(**changes):
    words = {"name": "Owned", "objective": "Find the owners.", "pass_criteria": "All have one.", "controls": ("C-1",)}
    return Definition(**words | changes)


def confirmed(at, **changes):
    return definition(procedure=PROCEDURE, procedure_confirmed=Confirmation(by=ALICE, at=minute(at)), **changes)


def created(first=None):
    return AgentTestCreated(test="AT-1", owner=ALICE, definition=first or definition())


def edited(to, *changed, version=2, controls_before=("C-1",)):
    return AgentTestEdited(
        test="AT-1", definition=to, definition_version=version, changed=changed, controls_before=controls_before
    )


def proposed(to, *changed, change=CHANGE):
    return ChangeProposed(test="AT-1", change=change, definition=to, changed=changed)


def closed(state, comment=None):
    return ChangeClosed(test="AT-1", change=CHANGE, state=state, comment=comment)


LOOSER = definition(pass_criteria="Most have one.")
PROPOSED = proposed(LOOSER, "pass_criteria")
ARCHIVED = AgentTestArchived(test="AT-1", name="Owned", controls=("C-1",))


def test_each_edit_is_a_new_version_that_names_what_changed_and_the_controls_before():
    second = definition(name="Renamed", controls=("C-2",))
    given(created()).when(AgentTest.edit, second).then(edited(second, "name", "controls"))
    given(created(), edited(second, "name", "controls")).when(AgentTest.edit, definition(name="Renamed")).then(
        edited(definition(name="Renamed"), "controls", version=3, controls_before=("C-2",))
    )


def test_an_edit_that_changes_nothing_makes_no_version_and_leaves_a_proposal_open():
    given(created(), PROPOSED).when(AgentTest.edit, definition()).then_nothing()


@pytest.mark.parametrize("field", ["objective", "pass_criteria"])
def test_new_wording_sets_the_procedure_aside(field):
    set_aside = definition(procedure=PROCEDURE, **{field: "Other."})
    given(created(confirmed(1))).when(AgentTest.edit, confirmed(1, **{field: "Other."})).then(
        edited(set_aside, field, "procedure_confirmed")
    )
    assert set_aside.procedure_in_force == ()


def test_new_wording_with_a_new_confirmation_keeps_the_procedure():
    reworded = confirmed(2, objective="Other.")
    given(created(confirmed(1))).when(AgentTest.edit, reworded).then(
        edited(reworded, "objective", "procedure_confirmed")
    )


def test_a_new_name_keeps_the_procedure():
    renamed = confirmed(1, name="Renamed")
    given(created(confirmed(1))).when(AgentTest.edit, renamed).then(edited(renamed, "name"))


def test_a_new_owner_is_recorded_once():
    handed_over = OwnerChanged(test="AT-1", owner=BOB)
    given(created()).when(AgentTest.hand_over, BOB).then(handed_over)
    given(created(), handed_over).when(AgentTest.hand_over, BOB).then_nothing()


def test_archiving_names_the_controls_that_lose_the_test_once():
    given(created()).when(AgentTest.archive).then(ARCHIVED)
    given(created(), ARCHIVED).when(AgentTest.archive).then_nothing()


@pytest.mark.parametrize(
    ("command", "arguments"),
    [(AgentTest.edit, (LOOSER,)), (AgentTest.hand_over, (BOB,)), (AgentTest.propose, (CHANGE, LOOSER))],
)
def test_an_archived_test_cannot_be_changed(command, arguments):
    given(created(), ARCHIVED).when(command, *arguments).then_refused(Conflict, "AT-1 is archived")


@pytest.mark.parametrize("proposal", [PROPOSED, proposed(None)])
def test_a_change_or_an_archiving_is_proposed_once(proposal):
    given(created()).when(AgentTest.propose, CHANGE, proposal.definition).then(proposal)
    given(created(), proposal).when(AgentTest.propose, OTHER_CHANGE, proposal.definition).then_nothing()


def test_confirming_a_proposed_procedure_again_makes_no_other_proposal():
    history = given(created(), proposed(confirmed(1), "procedure", "procedure_confirmed"))
    history.when(AgentTest.propose, OTHER_CHANGE, confirmed(2)).then_nothing()


def test_a_proposal_that_puts_the_procedure_in_force_is_another_proposal():
    history = given(created(), proposed(definition(procedure=PROCEDURE), "procedure"))
    history.when(AgentTest.propose, OTHER_CHANGE, confirmed(2)).then(
        closed(ReviewState.STALE), proposed(confirmed(2), "procedure", "procedure_confirmed", change=OTHER_CHANGE)
    )


def test_any_other_change_makes_a_proposal_stale():
    history, stale, renamed = given(created(), PROPOSED), closed(ReviewState.STALE), definition(name="Renamed")
    history.when(AgentTest.edit, renamed).then(stale, edited(renamed, "name"))
    history.when(AgentTest.archive).then(stale, ARCHIVED)
    history.when(AgentTest.propose, OTHER_CHANGE, None).then(stale, proposed(None, change=OTHER_CHANGE))


@pytest.mark.parametrize(
    ("proposal", "effect"), [(PROPOSED, edited(LOOSER, "pass_criteria")), (proposed(None), ARCHIVED)]
)
def test_a_second_persons_approval_carries_a_change_out(proposal, effect):
    given(created(), proposal).when(AgentTest.decide_change, CHANGE, ReviewState.APPROVED, str(BOB), COMMENT).then(
        closed(ReviewState.APPROVED, COMMENT), effect
    )


@pytest.mark.parametrize(("state", "person"), [(ReviewState.REJECTED, BOB), (ReviewState.WITHDRAWN, ALICE)])
def test_a_rejected_or_withdrawn_change_leaves_the_test(state, person):
    given(created(), PROPOSED).when(AgentTest.decide_change, CHANGE, state, str(person), None).then(closed(state))


@pytest.mark.parametrize(
    ("state", "person"), [(ReviewState.APPROVED, BOB), (ReviewState.REJECTED, BOB), (ReviewState.WITHDRAWN, ALICE)]
)
def test_the_proposer_may_only_withdraw_and_nobody_else_may(state, person):
    history = given(created(), by(BOB, PROPOSED))
    history.when(AgentTest.decide_change, CHANGE, state, str(person), None).then_refused(Forbidden, "Someone else")


@pytest.mark.parametrize(
    "events", [[], [PROPOSED, closed(ReviewState.REJECTED)], [proposed(None, change=OTHER_CHANGE)]]
)
def test_only_the_open_change_can_be_decided(events):
    history = given(created(), *events)
    history.when(AgentTest.decide_change, CHANGE, ReviewState.APPROVED, str(BOB), None).then_refused(
        NotFound, "no open change"
    )
