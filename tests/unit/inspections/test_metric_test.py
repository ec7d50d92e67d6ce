from uuid import UUID

from domain.controls.review import ReviewState
from domain.inspections.base import ChangeClosed, ChangeProposed
from domain.inspections.definition import Definition
from domain.inspections.metric import MetricCondition
from domain.inspections.metric_test import (
    MetricTest,
    MetricTestArchived,
    MetricTestCreated,
    MetricTestEdited,
    MetricTestOwnerChanged,
)
from domain.shared.errors import Conflict
from tests.support.given import ALICE, BOB, given


def at_least(threshold):
    condition = MetricCondition(source="metrics", metric="accuracy", op="gte", threshold=threshold)
    return Definition(
        name="Accurate",
        objective=condition.objective,
        pass_criteria=condition.pass_criteria,
        controls=("C-1",),
        condition=condition,
    )


CHANGE, CHANGED = UUID(int=20), ("pass_criteria", "condition")
CREATED = MetricTestCreated(test="T-1", owner=ALICE, definition=at_least(0.9))
LOWERED = MetricTestEdited(
    test="T-1", definition=at_least(0.8), definition_version=2, changed=CHANGED, controls_before=("C-1",)
)
ARCHIVED = MetricTestArchived(test="T-1", name="Accurate", controls=("C-1",))


def test_a_new_threshold_is_a_new_version():
    given(CREATED).when(MetricTest.edit, at_least(0.8)).then(LOWERED)
    given(CREATED, LOWERED).when(MetricTest.edit, at_least(0.8)).then_nothing()


def test_a_metric_test_is_handed_over_with_an_event_of_its_own_type():
    given(CREATED).when(MetricTest.hand_over, BOB).then(MetricTestOwnerChanged(test="T-1", owner=BOB))


def test_an_archived_metric_test_cannot_be_changed():
    given(CREATED).when(MetricTest.archive).then(ARCHIVED)
    given(CREATED, ARCHIVED).when(MetricTest.edit, at_least(0.8)).then_refused(Conflict, "T-1 is archived")


def test_a_proposed_threshold_applies_once_a_second_person_approves():
    proposed = ChangeProposed(test="T-1", change=CHANGE, definition=at_least(0.8), changed=CHANGED)
    given(CREATED).when(MetricTest.propose, CHANGE, at_least(0.8)).then(proposed)
    assert given(CREATED, proposed).state.definition == at_least(0.9)
    given(CREATED, proposed).when(MetricTest.decide_change, CHANGE, ReviewState.APPROVED, str(BOB), None).then(
        ChangeClosed(test="T-1", change=CHANGE, state=ReviewState.APPROVED), LOWERED
    )
