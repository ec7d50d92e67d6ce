from uuid import UUID

import pytest

from domain.judgements.judgement import Answer
from domain.judgements.settlement import (
    ItemAnswer,
    ItemSettled,
    Settlement,
    SettlementDropped,
    SettlementProposed,
    WithdrawalProposed,
    WithdrawalRejected,
)
from domain.shared.errors import Conflict, Forbidden, Invalid
from tests.support.given import ALICE, BOB, by, given, reference

WHY, DISPUTE = reference("why"), UUID(int=77)
A, B = str(ALICE), str(BOB)
NO = {"run": UUID(int=9), "test": "AT-1", "answer": Answer.NO}
YES = NO | {"answer": Answer.YES}
SAID = {"item": reference("item"), "reason": reference("reason")}
PROPOSED = SettlementProposed(**NO, **SAID)
SETTLED_NO, SETTLED_YES = (ItemSettled(**one, **SAID, answered_by=A) for one in (NO, YES))
ASKED = WithdrawalProposed(**NO, reason=WHY)
WITHDRAWN = SettlementDropped(**NO, state="withdrawn", comment=WHY)


@pytest.mark.parametrize(("four_eyes", "event"), [(True, PROPOSED), (False, SETTLED_NO)])
def test_an_answer_waits_only_under_four_eyes(four_eyes, event):
    given().when(Settlement.answer, ItemAnswer(**NO, **SAID), A, four_eyes).then_returns(event)


@pytest.mark.parametrize("before", [[PROPOSED], [SETTLED_NO], [SETTLED_NO, ASKED]])
def test_an_answer_that_stands_is_not_replaced(before):
    answer = ItemAnswer(**YES, **SAID)
    given(*before).when(Settlement.answer, answer, B, False).then_refused(Conflict, "Withdraw that first")


def test_a_second_person_decides_an_answer():
    given(PROPOSED).when(Settlement.decide, True, None, A, True).then_refused(Forbidden, "someone else")
    given(PROPOSED).when(Settlement.decide, True, None, B, True).then(SETTLED_NO)
    rejected = SettlementDropped(**NO, state="rejected", comment=WHY)
    given(PROPOSED).when(Settlement.decide, False, WHY, B, True).then(rejected)


@pytest.mark.parametrize("before", [[SETTLED_NO], [SETTLED_NO, ASKED, WITHDRAWN]])
def test_nothing_is_decided_where_nothing_waits(before):
    given(*before).when(Settlement.decide, True, None, B, True).then_refused(Conflict, "already")


def test_only_its_author_withdraws_an_answer_that_waits():
    given(PROPOSED).when(Settlement.withdraw, WHY, B, True).then_refused(Forbidden, "reject it")
    given(PROPOSED).when(Settlement.withdraw, WHY, A, True).then(WITHDRAWN)


def test_one_person_withdraws_a_yes_with_a_reason():
    given(SETTLED_YES).when(Settlement.withdraw, None, B, True).then_refused(Invalid, "Say why", field=("comment",))
    dropped = SettlementDropped(**YES, state="withdrawn", comment=WHY)
    given(SETTLED_YES).when(Settlement.withdraw, WHY, B, True).then(dropped)


def test_under_four_eyes_it_takes_two_people_to_withdraw_a_no():
    given(SETTLED_NO).when(Settlement.withdraw, WHY, A, False).then(WITHDRAWN)
    given(SETTLED_NO).when(Settlement.withdraw, WHY, B, True).then(ASKED)
    asked = given(SETTLED_NO, by(BOB, ASKED))
    assert (asked.state.state, asked.state.awaits) == ("settled", "withdrawal")
    asked.when(Settlement.withdraw, WHY, B, True).then_refused(Conflict, "already waits")
    asked.when(Settlement.decide, True, WHY, B, True).then_refused(Forbidden, "someone else")
    asked.when(Settlement.decide, True, WHY, A, True).then(WITHDRAWN)


def test_anyone_keeps_a_no_in_force():
    kept = WithdrawalRejected(**NO, comment=None)
    given(SETTLED_NO, ASKED).when(Settlement.decide, False, None, A, True).then(kept)
    assert given(SETTLED_NO, ASKED, kept).state.awaits is None


def test_a_new_answer_starts_with_nothing_of_the_one_before():
    state = given(PROPOSED, by(BOB, SETTLED_NO), ASKED, by(BOB, WITHDRAWN), by(BOB, PROPOSED)).state
    assert (state.awaits, state.answered_by, state.approval, state.withdrawal) == ("answer", B, None, None)


def test_a_dispute_withdraws_only_the_answer_that_was_in_force_for_its_run():
    dropped = SettlementDropped(**YES, state="withdrawn", comment=None, dispute=DISPUTE)
    given(SETTLED_YES).when(Settlement.withdraw_for, DISPUTE, 2).then(dropped)
    given(SETTLED_YES, dropped).when(Settlement.withdraw_for, DISPUTE, 2).then_nothing()
    given(SETTLED_YES, dropped, SETTLED_NO).when(Settlement.withdraw_for, DISPUTE, 2).then_nothing()
