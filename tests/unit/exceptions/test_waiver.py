from dataclasses import replace
from datetime import timedelta
from uuid import UUID

import pytest

from domain.exceptions.keys import check_digest
from domain.exceptions.waiver import (
    MAX_OPEN,
    WaiverApproved,
    WaiverClosed,
    WaiverEnding,
    WaiverRequested,
    Waivers,
)
from domain.inspections.agent_test import AgentTestCreated
from domain.inspections.definition import Definition
from domain.inspections.evidence_checks import Condition, Every
from domain.shared.errors import Conflict, Forbidden, Invalid, NotFound
from tests.support.given import ALICE, BOB, CAROL, by, given, minute, reference

CHECK = Every(kind="every", rows="from t", holds="ok", key=("id",))
WORDS = Definition(name="Leavers", objective="Find them.", pass_criteria="None has an account.")
DEFINITION = WORDS.model_copy(update={"procedure": (Condition(criterion="None", evidence=(CHECK,)),)})
TEST = given(AgentTestCreated(test="AT-1", owner=CAROL, definition=DEFINITION)).state
END = minute(0) + timedelta(days=30)
ID, NOW = UUID(int=99), minute(10)
ABOUT = {"test": "AT-1", "waiver": ID, "exception": 7, "until": END}


def asked(**more):
    facts = {"run": UUID(int=50), "check": check_digest(CHECK), "covers": reference("key"), "reason": reference("why")}
    return WaiverRequested(**{**ABOUT, **facts, "four_eyes": True, **more})


APPROVED = by(BOB, WaiverApproved(**ABOUT, requested_by=ALICE))


def lapsed(why):
    return WaiverClosed(**ABOUT, state="lapsed", lapse=why, to_tell=(ALICE, CAROL))


def test_a_waiver_is_approved_at_once_only_without_four_eyes():
    assert Waivers.request(Waivers.none_of(TEST), asked(), ALICE, NOW) == [asked()]
    alone = asked(four_eyes=False)
    assert Waivers.none_of(TEST).request(alone, ALICE, NOW) == [alone, APPROVED[1]]


def test_a_request_needs_an_end_that_is_ahead_and_later_than_that_of_the_waiver_in_force():
    other = {"waiver": UUID(int=100)}
    given(asked()).when(Waivers.request, asked(**other), BOB, NOW).then_refused(Conflict, "awaits a decision")
    history = given(asked(), APPROVED)
    history.when(Waivers.request, asked(**other, until=NOW), BOB, NOW).then_refused(Invalid, "passed", field=("until",))
    history.when(Waivers.request, asked(**other), BOB, NOW).then_refused(Conflict, "already")
    longer = asked(**other, until=END + timedelta(days=1))
    history.when(Waivers.request, longer, BOB, NOW).then(longer)


def test_a_test_has_a_limited_number_of_waivers():
    many = [asked(waiver=UUID(int=n), exception=n) for n in range(100, 100 + MAX_OPEN)]
    given(*many).when(Waivers.request, asked(), ALICE, NOW).then_refused(Conflict, "at most 1,000")


def test_a_second_person_decides_and_only_once():
    given(asked()).when(Waivers.decide, ID, True, None, ALICE, True, NOW).then_refused(Forbidden, "someone else")
    given(asked()).when(Waivers.decide, ID, True, None, BOB, True, NOW).then(APPROVED[1])
    given(asked(), APPROVED).when(Waivers.decide, ID, True, None, BOB, True, NOW).then_nothing()
    given(asked(), APPROVED).when(Waivers.decide, ID, False, None, BOB, True, NOW).then_refused(Conflict, "is approved")
    too_late = END + timedelta(seconds=1)
    given(asked()).when(Waivers.decide, ID, True, None, BOB, True, too_late).then_refused(Conflict, "is lapsed")
    given(asked()).when(Waivers.decide, UUID(int=1), True, None, BOB, True, NOW).then_refused(NotFound, "no such")


def test_it_is_in_force_from_its_approval_to_its_end_or_revocation():
    revoked = WaiverClosed(**ABOUT, state="revoked", to_tell=(ALICE,))
    given(asked(), APPROVED).when(Waivers.revoke, ID, None, BOB, NOW).then(revoked)
    given(asked(), APPROVED, revoked).when(Waivers.revoke, ID, None, BOB, NOW).then_refused(Conflict, "revoked already")
    assert given(asked(), APPROVED).state.in_force(END)
    assert not given(asked(), APPROVED).state.in_force(END + timedelta(microseconds=1))
    assert not given(asked()).state.in_force(NOW)
    assert not given(asked(), APPROVED, revoked).state.in_force(NOW)


def test_it_has_one_reminder_a_week_before_it_lapses():
    reminder, week_before = WaiverEnding(**ABOUT, to_tell=(ALICE, CAROL)), END - timedelta(days=7)
    given(asked(), APPROVED).when(Waivers.as_time_passes, week_before - timedelta(seconds=1), CAROL).then_nothing()
    given(asked(), APPROVED).when(Waivers.as_time_passes, week_before, CAROL).then(reminder)
    given(asked(), APPROVED, reminder).when(Waivers.as_time_passes, END, CAROL).then_nothing()
    given(asked(), APPROVED).when(Waivers.as_time_passes, END + timedelta(days=1), CAROL).then(lapsed("ended"))


def test_nobody_is_told_of_the_end_of_a_waiver_that_was_extended():
    longer = {"waiver": UUID(int=100), "until": END + timedelta(days=60)}
    history = given(asked(), APPROVED, asked(**longer), by(BOB, WaiverApproved(**ABOUT | longer, requested_by=ALICE)))
    history.when(Waivers.as_time_passes, END, CAROL).then(WaiverEnding(**ABOUT, to_tell=()))


@pytest.mark.parametrize(
    ("before", "edit", "lapses"),
    [
        (DEFINITION, {"name": "Other", "pass_criteria": "Other words."}, False),
        (DEFINITION, {"procedure": (Condition(criterion="Reworded", evidence=(CHECK,)),)}, False),
        (DEFINITION, {"procedure": ()}, True),
        (DEFINITION, {"procedure": (Condition(criterion="None", evidence=(CHECK,), guard=True),)}, True),
        (WORDS, {"name": "Other"}, False),
        (WORDS, {"procedure": DEFINITION.procedure}, False),
        (WORDS, {"pass_criteria": "Other words."}, True),
    ],
)
def test_it_lapses_with_an_edit_that_changes_its_check(before, edit, lapses):
    after = replace(TEST, definition=before.model_copy(update=edit))
    given(asked(), APPROVED).when(Waivers.after_edit, before, after, NOW).then(*[lapsed("check_changed")] * lapses)


def test_it_lapses_when_its_test_is_archived_or_a_run_no_longer_has_its_check_or_key():
    given(asked()).when(Waivers.lapse_erased, {ID}, TEST, NOW).then(lapsed("erased"))
    given(asked()).when(Waivers.after_edit, DEFINITION, replace(TEST, archived=True), NOW).then(lapsed("test_archived"))
    given(asked()).when(Waivers.lapse_except, {"other"}, TEST, NOW).then(lapsed("check_changed"))
