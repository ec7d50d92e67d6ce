"""A person's answer about an item of which the judge was unsure. It changes no run; later runs use it."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from domain.judgements.judgement import Answer
from domain.shared.errors import Conflict, Forbidden
from domain.shared.event import AwaitsDecision, Event, Frozen, Owned, Recorded, Reference, derived_id


class SettledContent(Frozen):
    """What a settlement's `item` refers to."""

    item: str
    question: str
    text: str | None
    """None for a file that the judge could not be given."""


class SettlementEvent(Event):
    run: UUID
    """The run in which the item was unsure."""
    test: str | None


class ItemAnswer(SettlementEvent):
    item: Reference
    answer: Literal[Answer.YES, Answer.NO]
    reason: Reference


class SettlementProposed(ItemAnswer, AwaitsDecision, name="settlement.proposed"):
    """A person answered an unsure item, and a second person has to approve the answer."""


class ItemSettled(ItemAnswer, name="settlement.made"):
    """Later runs take this answer, in the place of the judge's, for the same question and item."""

    answered_by: str


class SettlementDropped(SettlementEvent, name="settlement.dropped"):
    """A proposed answer was rejected, or an answer was withdrawn. The item is open again."""

    state: Literal["rejected", "withdrawn"]
    comment: Reference | None


@dataclass(frozen=True, kw_only=True)
class Settlement(Owned, started_by=(SettlementProposed, ItemSettled)):
    """One item's answers from people. At most one is proposed or in force at a time."""

    state: Literal["proposed", "settled", "rejected", "withdrawn"]
    given: ItemAnswer
    answered_by: str
    answered_at: datetime
    approved_by: str | None = None

    @staticmethod
    def id_of(ai_system: UUID, item: Reference) -> UUID:
        return derived_id(ai_system, "settlement", item.id)

    @staticmethod
    def answer(before: "Settlement | None", given: ItemAnswer, person: str, four_eyes: bool) -> ItemAnswer:
        if before and before.stands:
            said = "waits for a second person" if before.state == "proposed" else "is in force"
            raise Conflict(f"This item has the answer {before.given.answer}, which {said}. Withdraw that first.")
        return SettlementProposed(**dict(given)) if four_eyes else ItemSettled(**dict(given), answered_by=person)

    @classmethod
    def start(cls, event: ItemAnswer, recorded: Recorded) -> Self:
        return cls(
            **recorded.owned_identity(),
            state="settled" if isinstance(event, ItemSettled) else "proposed",
            given=event,
            answered_by=recorded.actor,
            answered_at=recorded.time,
        )

    def evolve(self, event: Event, recorded: Recorded) -> Self:
        if isinstance(event, SettlementDropped):
            return replace(self, state=event.state)
        assert isinstance(event, ItemAnswer)
        if self.state == "proposed":
            return replace(self, state="settled", approved_by=recorded.actor)
        return self.start(event, recorded)

    @property
    def stands(self) -> bool:
        return self.state in ("proposed", "settled")

    def decide(self, approve: bool, comment: Reference | None, person: str, four_eyes: bool) -> list[Event]:
        if self.state != "proposed":
            raise Conflict(f"This answer is already {self.state}.")
        if four_eyes and person == self.answered_by:
            raise Forbidden("You gave this answer, so someone else has to decide it.")
        if not approve:
            return [SettlementDropped(run=self.given.run, test=self.given.test, state="rejected", comment=comment)]
        given = {name: getattr(self.given, name) for name in ItemAnswer.model_fields}
        return [ItemSettled(**given, answered_by=self.answered_by)]

    def withdraw(self, comment: Reference | None) -> list[Event]:
        if not self.stands:
            raise Conflict(f"This answer is already {self.state}.")
        return [SettlementDropped(run=self.given.run, test=self.given.test, state="withdrawn", comment=comment)]
