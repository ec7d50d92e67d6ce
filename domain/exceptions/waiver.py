"""The waivers of one test. They share a stream, so that a run's request finds them all without a view."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, Literal, Self
from uuid import UUID

from domain.exceptions.keys import digests_in, exception_code
from domain.inspections.base import Test
from domain.inspections.definition import Definition
from domain.shared.errors import Conflict, Forbidden, Invalid, NotFound
from domain.shared.event import AwaitsDecision, Event, Owned, Recorded, Reference, derived_id

MAX_OPEN = 1000
REMINDER = timedelta(days=7)

Lapse = Literal["ended", "check_changed", "test_archived", "erased"]


class WaiverState(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    REVOKED = "revoked"
    LAPSED = "lapsed"


class WaiverEvent(Event):
    test: str
    waiver: UUID
    exception: int
    """Its number in the test."""
    until: datetime

    @property
    def exception_code(self) -> str:
        return exception_code(self.test, self.exception)


class WaiverRequested(WaiverEvent, AwaitsDecision, name="waiver.requested"):
    """Someone asks for one exception to be accepted until a time. Without `four_eyes`, it is approved at once."""

    run: UUID
    """The last run that saw the exception."""
    check: str
    covers: Reference
    reason: Reference
    four_eyes: bool


class WaiverApproved(WaiverEvent, name="waiver.approved"):
    """Runs that are requested from now on accept the exception."""

    requested_by: UUID
    comment: Reference | None = None


class WaiverEnding(WaiverEvent, name="waiver.ending"):
    """A waiver lapses soon."""

    to_tell: tuple[UUID, ...]


class WaiverClosed(WaiverEvent, name="waiver.closed"):
    """A waiver was rejected or revoked, or has lapsed."""

    state: WaiverState
    lapse: Lapse | None = None
    comment: Reference | None = None
    to_tell: tuple[UUID, ...] = ()

    @property
    def words(self) -> str:
        why = {"check_changed": ", because its check changed", "test_archived": ", because its test was archived"}
        why["erased"] = ", because its evidence was erased"
        return f"lapsed{why.get(self.lapse, '')}" if self.lapse else f"was {self.state}"


@dataclass(frozen=True)
class Waiver:
    request: WaiverRequested
    requested_by: UUID
    requested_at: datetime
    approved_by: UUID | None = None
    approved_at: datetime | None = None
    closed: WaiverClosed | None = None
    closed_by: str | None = None
    closed_at: datetime | None = None
    comment: Reference | None = None
    reminded: bool = False

    @property
    def id(self) -> UUID:
        return self.request.waiver

    @property
    def about(self) -> dict[str, Any]:
        return {name: getattr(self.request, name) for name in WaiverEvent.model_fields}

    def state(self, now: datetime) -> WaiverState:
        """It lapses at its end, also before an event says so."""
        if self.closed:
            return self.closed.state
        if now > self.request.until:
            return WaiverState.LAPSED
        return WaiverState.APPROVED if self.approved_at else WaiverState.PENDING

    def is_in_force(self, now: datetime) -> bool:
        return self.state(now) is WaiverState.APPROVED


def reminder_time(approved_at: datetime, until: datetime) -> datetime:
    """A short waiver has its reminder halfway."""
    return until - min(REMINDER, (until - approved_at) / 2)


@dataclass(frozen=True, kw_only=True)
class Waivers(Owned, started_by=WaiverRequested):
    all: Mapping[UUID, Waiver] = field(default_factory=dict)

    @staticmethod
    def id_of(test: UUID) -> UUID:
        return derived_id(test, "waivers", "")

    @classmethod
    def none_of(cls, test: Test) -> Self:
        return cls(id=cls.id_of(test.id), organization=test.organization, ai_system=test.ai_system, version=0)

    @classmethod
    def start(cls, event: WaiverRequested, recorded: Recorded) -> Self:
        return cls(**recorded.owned_identity()).after(recorded)

    def evolve(self, event: Event, recorded: Recorded) -> Self:
        assert isinstance(event, WaiverEvent)
        if isinstance(event, WaiverRequested):
            waiver = Waiver(event, UUID(recorded.actor), recorded.time)
        elif isinstance(event, WaiverApproved):
            waiver = replace(self.all[event.waiver], approved_by=UUID(recorded.actor), approved_at=recorded.time)
            waiver = replace(waiver, comment=event.comment)
        elif isinstance(event, WaiverClosed):
            waiver = replace(self.all[event.waiver], closed=event, closed_by=recorded.actor, closed_at=recorded.time)
            waiver = replace(waiver, comment=event.comment or waiver.comment)
        else:
            waiver = replace(self.all[event.waiver], reminded=True)
        return replace(self, all={**self.all, event.waiver: waiver})

    def in_force(self, now: datetime) -> list[Waiver]:
        return [one for one in self.all.values() if one.is_in_force(now)]

    def standing(self, now: datetime) -> list[Waiver]:
        """Those in force, and those that await a decision."""
        return [one for one in self.all.values() if one.state(now) in (WaiverState.PENDING, WaiverState.APPROVED)]

    def request(
        self, asked: WaiverRequested, person: UUID, now: datetime, outgrown: Collection[UUID] = ()
    ) -> list[Event]:
        """An `outgrown` waiver no longer covers the exception as it is, so it stands in no other's way."""
        if asked.until <= now:
            raise Invalid("This has passed. Give the last day on which the waiver is to hold.", "until")
        standing = self.standing(now)
        for other in (one for one in standing if one.request.exception == asked.exception and one.id not in outgrown):
            if not other.approved_at:
                raise Conflict(
                    f"A waiver of {asked.exception_code} awaits a decision. Decide or revoke that one first."
                )
            if other.request.until >= asked.until:
                raise Conflict(f"{asked.exception_code} has a waiver until {other.request.until:%Y-%m-%d} already.")
        if len(standing) >= MAX_OPEN:
            raise Conflict(f"A test has at most {MAX_OPEN:,} waivers at a time. Change the test, or revoke some.")
        if asked.four_eyes:
            return [asked]
        return [asked, WaiverApproved(**Waiver(asked, person, now).about, requested_by=person)]

    def decide(
        self, id_: UUID, approve: bool, comment: Reference | None, person: UUID, four_eyes: bool, now: datetime
    ) -> list[Event]:
        waiver = self.one(id_)
        if approve and waiver.is_in_force(now) and waiver.approved_by == person:
            return []
        if (state := waiver.state(now)) is not WaiverState.PENDING:
            raise Conflict(f"This waiver is {state}, and awaits no decision.")
        if four_eyes and person == waiver.requested_by:
            raise Forbidden("You requested this waiver, so someone else has to decide it. You can revoke it.")
        if approve:
            return [WaiverApproved(**waiver.about, requested_by=waiver.requested_by, comment=comment)]
        return [self._closed(waiver, WaiverState.REJECTED, {waiver.requested_by} - {person}, comment=comment)]

    def revoke(self, id_: UUID, comment: Reference | None, person: UUID, now: datetime) -> list[Event]:
        waiver = self.one(id_)
        if waiver not in self.standing(now):
            raise Conflict(f"This waiver is {waiver.state(now)} already.")
        return [self._closed(waiver, WaiverState.REVOKED, {waiver.requested_by} - {person}, comment=comment)]

    def as_time_passes(self, now: datetime, test_owner: UUID) -> list[Event]:
        """Nobody is told of a waiver that a later one has replaced."""
        events: list[Event] = []
        last = {one.request.exception: one for one in sorted(self.in_force(now), key=lambda one: one.request.until)}
        for waiver in (one for one in self.all.values() if not one.closed):
            is_last = last.get(waiver.request.exception, waiver) is waiver
            people = {waiver.requested_by, test_owner} if is_last else set()
            if now > waiver.request.until:
                events.append(self._closed(waiver, WaiverState.LAPSED, people, lapse="ended"))
            elif waiver.approved_at and not waiver.reminded:
                is_due = now >= reminder_time(waiver.approved_at, waiver.request.until)
                events += [WaiverEnding(**waiver.about, to_tell=tuple(sorted(people)))] * is_due
        return events

    def after_edit(self, before: Definition, test: Test, now: datetime) -> list[Event]:
        """A check that the agent wrote is in no procedure. It stands while the test's words and procedure do."""
        if test.archived:
            return self.lapse_except((), test, now, "test_archived")
        after = test.definition
        if not after.reworded(before) and after.procedure == before.procedure:
            return []
        return self.lapse_except(digests_in(after.procedure), test, now)

    def lapse_except(
        self, checks: Collection[str], test: Test, now: datetime, why: Lapse = "check_changed"
    ) -> list[Event]:
        lapsing = (one for one in self.standing(now) if one.request.check not in checks)
        return [self._closed(one, WaiverState.LAPSED, {one.requested_by, test.owner}, lapse=why) for one in lapsing]

    def lapse_erased(self, erased: Collection[UUID], test: Test, now: datetime) -> list[Event]:
        lapsing = (one for one in self.standing(now) if one.id in erased)
        return [
            self._closed(one, WaiverState.LAPSED, {one.requested_by, test.owner}, lapse="erased") for one in lapsing
        ]

    def one(self, id_: UUID) -> Waiver:
        if id_ not in self.all:
            raise NotFound("There is no such waiver.")
        return self.all[id_]

    def _closed(self, waiver: Waiver, state: WaiverState, people: set[UUID], **more: Any) -> WaiverClosed:
        return WaiverClosed(**waiver.about, state=state, to_tell=tuple(sorted(people)), **more)
