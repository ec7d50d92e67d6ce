"""A test's definition: what it examines, and which Controls it guards."""

import re
from datetime import datetime
from uuid import UUID

from domain.inspections.evidence_checks import Condition
from domain.inspections.metric import MetricCondition
from domain.shared.event import Frozen
from domain.statistics.trials import Trials

_PERIOD_FUNCTION = re.compile(r"period_(start|end)", re.IGNORECASE)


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
    strict: bool = False
    trials: Trials | None = None
    allowed_days: int = 30
    """From when an exception is found until it is due."""
    condition: MetricCondition | None = None
    """Of a Metric Test, whose objective and criteria put it in words."""

    @property
    def procedure_in_force(self) -> tuple[Condition, ...]:
        return self.procedure if self.procedure_confirmed else ()

    @property
    def awaits_confirmation(self) -> bool:
        return bool(self.procedure) and not self.procedure_confirmed

    @property
    def procedure_uses_period(self) -> bool:
        return any(_PERIOD_FUNCTION.search(one.model_dump_json(include={"evidence"})) for one in self.procedure)

    def reworded(self, other: "Definition") -> bool:
        return (self.objective, self.pass_criteria) != (other.objective, other.pass_criteria)

    def examines_as(self, other: "Definition") -> bool:
        return not self.reworded(other) and self.sources == other.sources

    def changes_from(self, before: "Definition") -> tuple[str, ...]:
        return tuple(name for name, value in self if value != getattr(before, name))

    def only_confirms(self, before: "Definition") -> bool:
        return bool(self.procedure_confirmed) and self.changes_from(before) == ("procedure_confirmed",)

    def succeeding(self, before: "Definition") -> "Definition":
        """Rewording a test unconfirms its procedure, unless the edit comes with a new confirmation."""
        if self.reworded(before) and self.procedure_confirmed == before.procedure_confirmed:
            return self.model_copy(update={"procedure_confirmed": None})
        return self
