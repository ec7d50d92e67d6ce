"""Verifying that Requirements fell with Reviews, and that each one Fulfilled over a fallen Control says so.

An event that does not record these rules was made under the earlier ones, which asked for neither.
"""

from collections.abc import Iterable, Mapping
from uuid import UUID

from application.audit.verification.result import Verification
from domain.controls.control import Control, ControlCreated, ControlStatusChanged
from domain.controls.requirement import (
    Requirement,
    RequirementCreated,
    RequirementEdited,
    RequirementEvent,
    RequirementStatus,
    RequirementStatusChanged,
)
from domain.controls.review import ReviewClosed, ReviewState
from domain.controls.status import ControlStatus
from domain.shared.event import Aggregate, Recorded


class RequirementRules:
    """Pass each event of a Control or Requirement to `see`, before it is folded into `states`."""

    def __init__(self, states: Mapping[UUID, Aggregate], result: Verification) -> None:
        self._states = states
        self._result = result
        self._status_seq: dict[UUID, int] = {}
        """When each Control and Requirement got the status that it has."""
        self._due: dict[tuple[UUID, str], int] = {}
        """The Reviews and the Requirements that have yet to fall with them, each with the `seq` of the approval."""

    def see(self, recorded: Recorded) -> None:
        match event := recorded.data:
            case ReviewClosed(state=ReviewState.APPROVED) if event.rules > 1:
                self._await_falls(recorded)
            case RequirementStatusChanged(review=UUID() as review):
                self._check_fall(recorded, event, review)
            case RequirementEvent() if event.fulfilled_over is not None:
                self._check_warning(recorded, event, event.fulfilled_over)
        if isinstance(event, ControlCreated | ControlStatusChanged | RequirementCreated | RequirementStatusChanged):
            self._status_seq[recorded.subject] = recorded.seq

    def finish(self) -> None:
        for (review, code), seq in self._due.items():
            said = f"The Review {review} did not have its due effect on Requirement {code}."
            self._result.fail("effect_missing", f"event {seq}", said)

    def _await_falls(self, approval: Recorded) -> None:
        control = self._states[approval.subject]
        if not (isinstance(control, Control) and (review := control.review)):
            return
        for code in control.requirements if review.status is ControlStatus.NOT_EXECUTED else ():
            requirement = self._states[Requirement.id_of(control.ai_system, code)]
            # An Owner's change may be stored after the approval read the Requirement, and before it was saved.
            untouched = self._status_seq[requirement.id] < review.requested_seq
            if untouched and isinstance(requirement, Requirement) and requirement.status is RequirementStatus.FULFILLED:
                self._due[review.id, code] = approval.seq

    def _check_fall(self, recorded: Recorded, fall: RequirementStatusChanged, review: UUID) -> None:
        has_a_cause = any(
            control.approved and control.approved.id == review and fall.requirement in control.requirements
            for control in self._fallen(recorded, [fall.control or ""])
        )
        if has_a_cause and fall.to is RequirementStatus.NOT_FULFILLED:
            self._due.pop((review, fall.requirement), None)
        else:
            said = f"Requirement {fall.requirement} changed by a Review that left none of its Controls Not executed."
            self._result.fail("tampered", f"event {recorded.seq}", said)

    def _check_warning(self, recorded: Recorded, event: RequirementEvent, named: tuple[str, ...]) -> None:
        before = self._states.get(recorded.subject)
        had = before.controls if isinstance(before, Requirement) else ()
        if isinstance(event, RequirementCreated | RequirementEdited):
            fallen = self._fallen(recorded, (code for code in event.controls if code not in had))
        else:
            # Setting a status writes to no Control, so one may have fallen between its reading and its save.
            seen = self._status_seq[recorded.subject]
            fallen = [control for control in self._fallen(recorded, had) if self._status_seq[control.id] < seen]
        if left_out := [control.code for control in fallen if control.code not in named]:
            said = f"Requirement {event.requirement} is Fulfilled with no warning of {', '.join(left_out)}."
            self._result.fail("effect_missing", f"event {recorded.seq}", said)

    def _fallen(self, recorded: Recorded, codes: Iterable[str]) -> list[Control]:
        system = recorded.ai_system
        found = (self._states.get(Control.id_of(system, code)) for code in codes) if system else ()
        return [one for one in found if isinstance(one, Control) and one.status is ControlStatus.NOT_EXECUTED]
