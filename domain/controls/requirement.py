"""A Requirement, which depends on Controls."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self
from uuid import UUID

from pydantic import Field

from domain.controls.control import Control, Failure
from domain.controls.status import ControlStatus
from domain.shared.event import Event, Owned, Recorded, Reference, derived_id

PREFIX = "R"
"""The prefix of generated codes. Users may choose other codes."""


class RequirementStatus(StrEnum):
    NOT_FULFILLED = "not_fulfilled"
    FULFILLED = "fulfilled"


class RequirementEvent(Event):
    requirement: str
    fulfilled_over: tuple[str, ...] | None = None
    """The Not executed Controls over which this event leaves it Fulfilled. None where that was not looked at."""


class RequirementCreated(RequirementEvent, name="requirement.created"):
    """A Requirement exists."""

    name: str
    description: Reference | None
    controls: tuple[str, ...]
    status: RequirementStatus


class RequirementEdited(RequirementEvent, name="requirement.edited"):
    """A Requirement has a new name, description or list of Controls."""

    name: str
    description: Reference | None
    controls: tuple[str, ...]


class RequirementStatusChanged(RequirementEvent, name="requirement.status_changed"):
    """An Owner set a Requirement's status, or it fell with its `control`, by a failed `run` or a `review`."""

    before: RequirementStatus = Field(alias="from")
    to: RequirementStatus
    reason: str
    control: str | None = None
    run: UUID | None = None
    review: UUID | None = None


def not_executed(controls: Iterable[Control]) -> tuple[str, ...]:
    return tuple(control.code for control in controls if control.status is ControlStatus.NOT_EXECUTED)


def fulfilled_over_words(requirement: str, controls: Iterable[str]) -> str:
    return f"Requirement {requirement} is Fulfilled, though these Controls are Not executed: {', '.join(controls)}."


@dataclass(frozen=True, kw_only=True)
class Requirement(Owned, started_by=RequirementCreated):
    code: str
    name: str
    description: Reference | None
    controls: tuple[str, ...]
    status: RequirementStatus

    @staticmethod
    def id_of(ai_system: UUID, code: str) -> UUID:
        return derived_id(ai_system, "requirement", code)

    @classmethod
    def start(cls, event: RequirementCreated, recorded: Recorded) -> Self:
        return cls(
            **recorded.owned_identity(),
            code=event.requirement,
            name=event.name,
            description=event.description,
            controls=event.controls,
            status=event.status,
        )

    def evolve(self, event: Event, recorded: Recorded) -> Self:
        match event:
            case RequirementEdited():
                return replace(self, name=event.name, description=event.description, controls=event.controls)
            case RequirementStatusChanged():
                return replace(self, status=event.to)
        return self

    def edit(
        self, name: str, description: Reference | None, controls: tuple[str, ...], fallen: tuple[str, ...] = ()
    ) -> list[Event]:
        """`fallen` are those of `controls` that are Not executed."""
        if (name, description, set(controls)) == (self.name, self.description, set(self.controls)):
            return []
        linked = tuple(code for code in fallen if code not in self.controls)
        over = linked if self.status is RequirementStatus.FULFILLED else None
        return [
            RequirementEdited(
                requirement=self.code, name=name, description=description, controls=controls, fulfilled_over=over
            )
        ]

    def set_status(self, status: RequirementStatus, fallen: tuple[str, ...] = ()) -> list[Event]:
        over = fallen if status is RequirementStatus.FULFILLED else None
        return self._change(status, reason="Set by an Owner", fulfilled_over=over)

    def apply_review(self, control: str, review: UUID) -> list[Event]:
        """For an approved Review that leaves the Control Not executed."""
        return self._change(RequirementStatus.NOT_FULFILLED, reason="Review approved", control=control, review=review)

    def apply_failed_control(self, control: str, failure: Failure) -> list[Event]:
        return self._change(RequirementStatus.NOT_FULFILLED, reason=failure.test_name, control=control, run=failure.run)

    def _change(self, to: RequirementStatus, **why: object) -> list[Event]:
        if to is self.status:
            return []
        return [
            RequirementStatusChanged.model_validate({"requirement": self.code, "from": self.status, "to": to, **why})
        ]
