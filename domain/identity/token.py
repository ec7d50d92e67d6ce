"""An API token, a browser's session, or the one-time code of an invitation."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Self
from uuid import UUID

from domain.shared.event import Aggregate, Event, Recorded, Reference


class Purpose(StrEnum):
    API = "api"
    INVITATION = "invitation"
    SESSION = "session"
    DRAFT = "draft"


class TokenIssued(Event, name="token.issued"):
    """A token was made. The vault holds the hash of its secret; the secret itself is stored nowhere."""

    person: UUID
    purpose: Purpose
    name: str
    expires_at: datetime
    hashed: Reference


class TokenRevoked(Event, name="token.revoked"):
    """A token was ended before its time."""

    person: UUID


class InvitationAccepted(Event, name="token.invitation_accepted"):
    """A one-time code was used."""

    person: UUID


@dataclass(frozen=True, kw_only=True)
class Token(Aggregate, started_by=TokenIssued):
    issued: TokenIssued
    ended: bool = False

    @classmethod
    def start(cls, event: TokenIssued, recorded: Recorded) -> Self:
        return cls(**recorded.identity(), issued=event)

    def evolve(self, event: Event, recorded: Recorded) -> Self:
        return replace(self, ended=True) if isinstance(event, TokenRevoked | InvitationAccepted) else self

    def works(self, purpose: Purpose, now: datetime) -> bool:
        return self.issued.purpose is purpose and not self.ended and now < self.issued.expires_at

    def revoke(self) -> list[Event]:
        return [] if self.ended else [TokenRevoked(person=self.issued.person)]
