"""A change that the assistant or another agent proposes. It has no effect until a person approves it."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from domain.controls.review import ReviewState
from domain.shared.errors import Conflict
from domain.shared.event import Event, Frozen, Owned, Recorded, Reference

ProposalKind = Literal["agent_test", "rewording", "conversation_tests", "checks"]


class Proposer(Frozen):
    """The agent that wrote a proposal. Over MCP, `name` is what the client calls itself."""

    via: Literal["assistant", "mcp"]
    name: str
    prompt_version: str | None = None

    @property
    def label(self) -> str:
        return f"the assistant ({self.name})" if self.via == "assistant" else f"the MCP client {self.name}"


class ProposalMade(Event, name="proposal.made"):
    """An agent, working for the actor, proposes a change. Nothing else has changed."""

    kind: ProposalKind
    proposer: Proposer
    details: Reference


class ProposalDecided(Event, name="proposal.decided"):
    """The actor approved or rejected a proposal. An approved change names `proposal.made` as its cause."""

    state: ReviewState
    proposer: Proposer
    asked_by: str
    code: str | None
    """The test or the set that it made or changed."""


@dataclass(frozen=True, kw_only=True)
class Proposal(Owned, started_by=ProposalMade):
    made: ProposalMade
    event: UUID
    asked_by: str
    made_at: datetime
    state: ReviewState = ReviewState.OPEN
    code: str | None = None
    decided_by: str | None = None
    decided_at: datetime | None = None

    @classmethod
    def start(cls, event: ProposalMade, recorded: Recorded) -> Self:
        return cls(
            **recorded.owned_identity(), made=event, event=recorded.id, asked_by=recorded.actor, made_at=recorded.time
        )

    def evolve(self, event: Event, recorded: Recorded) -> Self:
        assert isinstance(event, ProposalDecided)
        return replace(self, state=event.state, code=event.code, decided_by=recorded.actor, decided_at=recorded.time)

    def require_open(self) -> None:
        if self.state is not ReviewState.OPEN:
            raise Conflict(f"This proposal is already {self.state}.")

    def decide(self, state: ReviewState, code: str | None = None) -> list[Event]:
        self.require_open()
        return [ProposalDecided(state=state, proposer=self.made.proposer, asked_by=self.asked_by, code=code)]
