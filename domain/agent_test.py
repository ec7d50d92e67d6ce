"""An Agent Test: a definition in plain words, and its versions."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self
from uuid import UUID

from domain.errors import Conflict
from domain.event import Event, Frozen, Owned, Recorded, derived_id
from domain.evidence import Condition

PREFIX = "AT"


class Confirmation(Frozen):
    """An Owner's word that the procedure carries out the Pass Criteria."""

    by: UUID
    at: datetime
    adopted_from: UUID | None = None


class Definition(Frozen):
    name: str
    objective: str
    pass_criteria: str
    sources: tuple[str, ...] = ()
    controls: tuple[str, ...] = ()
    procedure: tuple[Condition, ...] = ()
    procedure_confirmed: Confirmation | None = None
    agent_fallback: bool = False

    @property
    def procedure_in_force(self) -> tuple[Condition, ...]:
        return self.procedure if self.procedure_confirmed else ()

    def reworded(self, other: "Definition") -> bool:
        return (self.objective, self.pass_criteria) != (other.objective, other.pass_criteria)

    def succeeding(self, before: "Definition") -> "Definition":
        """A change of wording sets the procedure aside, unless it comes with a new confirmation."""
        if self.reworded(before) and self.procedure_confirmed == before.procedure_confirmed:
            return self.model_copy(update={"procedure_confirmed": None})
        return self


class AgentTestCreated(Event, name="agent_test.created"):
    """An Agent Test exists, with version 1 of its definition."""

    test: str
    owner: UUID
    definition: Definition


class AgentTestEdited(Event, name="agent_test.edited"):
    """An Agent Test has a new version of its definition. `changed` names the fields that differ."""

    test: str
    definition: Definition
    definition_version: int
    changed: tuple[str, ...]
    controls_before: tuple[str, ...]


class OwnerChanged(Event, name="agent_test.owner_changed"):
    """An Agent Test has a new Owner. Its definition is as it was."""

    test: str
    owner: UUID


class AgentTestArchived(Event, name="agent_test.archived"):
    """An Agent Test no longer runs, and so no longer guards these Controls. Its history stays."""

    test: str
    name: str
    controls: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class AgentTest(Owned, started_by=AgentTestCreated):
    code: str
    owner: UUID
    definition: Definition
    definition_version: int = 1
    archived: bool = False

    @staticmethod
    def id_of(ai_system: UUID, code: str) -> UUID:
        return derived_id(ai_system, "test", code)

    @classmethod
    def start(cls, event: AgentTestCreated, recorded: Recorded) -> Self:
        return cls(**recorded.owned_identity(), code=event.test, owner=event.owner, definition=event.definition)

    def evolve(self, event: Event, recorded: Recorded) -> Self:
        match event:
            case AgentTestEdited():
                return replace(self, definition=event.definition, definition_version=event.definition_version)
            case OwnerChanged():
                return replace(self, owner=event.owner)
            case AgentTestArchived():
                return replace(self, archived=True)
        return self

    @property
    def name(self) -> str:
        return self.definition.name

    def require_active(self) -> None:
        if self.archived:
            raise Conflict(f"{self.code} is archived, so it can be read but not changed or run.")

    def edit(self, definition: Definition) -> list[Event]:
        self.require_active()
        before = self.definition
        definition = definition.succeeding(before)
        changed = tuple(name for name, value in definition if value != getattr(before, name))
        if not changed:
            return []
        return [
            AgentTestEdited(
                test=self.code,
                definition=definition,
                definition_version=self.definition_version + 1,
                changed=changed,
                controls_before=before.controls,
            )
        ]

    def hand_over(self, owner: UUID) -> list[Event]:
        self.require_active()
        return [] if owner == self.owner else [OwnerChanged(test=self.code, owner=owner)]

    def archive(self) -> list[Event]:
        if self.archived:
            return []
        return [AgentTestArchived(test=self.code, name=self.name, controls=self.definition.controls)]
