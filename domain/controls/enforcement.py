"""The record that a failed run has been applied. Its id derives from the run's, so it is applied only once."""

from dataclasses import dataclass
from typing import Self
from uuid import UUID

from domain.controls.control import Effect
from domain.shared.event import Event, Owned, Recorded, derived_id


class EnforcementApplied(Event, name="enforcement.applied"):
    """A failed run has had its effect on each of its Controls, and these Requirements became Not fulfilled."""

    run: UUID
    test: str
    controls: dict[str, Effect]
    requirements: tuple[str, ...]
    rules: int = 1
    """The version of the rules by which Requirements fall."""


@dataclass(frozen=True, kw_only=True)
class Enforcement(Owned, started_by=EnforcementApplied):
    applied: EnforcementApplied

    @staticmethod
    def id_of(run: UUID) -> UUID:
        return derived_id(run, "enforcement", "")

    @classmethod
    def start(cls, event: EnforcementApplied, recorded: Recorded) -> Self:
        return cls(**recorded.owned_identity(), applied=event)
