from uuid import UUID

import pytest

from domain.controls.control import Failure
from domain.controls.requirement import (
    Requirement,
    RequirementCreated,
    RequirementEdited,
    RequirementStatus,
    RequirementStatusChanged,
)
from tests.support.given import given, reference

FULFILLED, NOT_FULFILLED = RequirementStatus.FULFILLED, RequirementStatus.NOT_FULFILLED
FIELDS = {"name": "Monitoring", "description": None, "controls": ("C-1", "C-2")}
FAILURE = Failure(UUID(int=21), "AT-1", "Incidents are owned", 2)


def created(status):
    return RequirementCreated(requirement="R-1", status=status, **FIELDS)


@pytest.mark.parametrize("change", [{"name": "Other"}, {"description": reference("text")}, {"controls": ("C-1",)}])
def test_an_edit_is_recorded_once(change):
    edited = RequirementEdited(requirement="R-1", fulfilled_over=(), **FIELDS | change)
    given(created(FULFILLED)).when(Requirement.edit, **FIELDS | change).then(edited)
    given(created(FULFILLED), edited).when(Requirement.edit, **FIELDS | change).then_nothing()


def test_another_order_of_the_controls_is_no_edit():
    given(created(FULFILLED)).when(Requirement.edit, "Monitoring", None, ("C-2", "C-1")).then_nothing()


def test_an_owner_sets_the_status():
    changed = RequirementStatusChanged(
        requirement="R-1", before=NOT_FULFILLED, to=FULFILLED, reason="Set by an Owner", fulfilled_over=()
    )
    given(created(NOT_FULFILLED)).when(Requirement.set_status, FULFILLED).then(changed)
    given(created(NOT_FULFILLED), changed).when(Requirement.set_status, FULFILLED).then_nothing()


def test_one_failed_control_makes_a_requirement_not_fulfilled():
    given(created(FULFILLED)).when(Requirement.apply_failed_control, "C-1", FAILURE).then(
        RequirementStatusChanged(
            requirement="R-1",
            before=FULFILLED,
            to=NOT_FULFILLED,
            reason="Incidents are owned",
            control="C-1",
            run=FAILURE.run,
        )
    )


def test_a_failed_control_leaves_a_requirement_that_is_not_fulfilled():
    given(created(NOT_FULFILLED)).when(Requirement.apply_failed_control, "C-1", FAILURE).then_nothing()


def test_it_falls_with_a_review():
    review = UUID(int=20)
    why = {"reason": "Review approved", "control": "C-1", "review": review}
    given(created(FULFILLED)).when(Requirement.apply_review, "C-1", review).then(
        RequirementStatusChanged(requirement="R-1", before=FULFILLED, to=NOT_FULFILLED, **why)
    )
    given(created(NOT_FULFILLED)).when(Requirement.apply_review, "C-1", review).then_nothing()


def test_setting_it_fulfilled_records_the_fallen_controls():
    assert given(created(NOT_FULFILLED)).state.set_status(FULFILLED, ("C-2",))[0].fulfilled_over == ("C-2",)
    assert given(created(FULFILLED)).state.set_status(NOT_FULFILLED, ("C-2",))[0].fulfilled_over is None


@pytest.mark.parametrize(("status", "over"), [(FULFILLED, ("C-3",)), (NOT_FULFILLED, None)])
def test_an_edit_records_only_the_fallen_controls_that_it_links_to_a_fulfilled_one(status, over):
    [edited] = given(created(status)).state.edit("Monitoring", None, ("C-1", "C-3"), fallen=("C-1", "C-3"))
    assert edited.fulfilled_over == over
