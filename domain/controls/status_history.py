"""How long a Control was in each status, and why."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import Field

from domain.controls.control import ControlCreated, ControlStatusChanged
from domain.controls.status import ControlStatus
from domain.shared.event import Frozen, Recorded
from domain.shared.period import Period


class Spell(Frozen):
    """A stretch of time in one status, cut to the period."""

    status: ControlStatus
    since: datetime
    until: datetime
    seconds: float
    set_at: datetime = Field(description="When the status was set, which may be before the period.")
    cause: Literal["created", "failed_run", "review"]
    reason: str
    actor: str
    seq: int
    run: UUID | None = None
    review: UUID | None = None


def spells_of(history: Iterable[Recorded], period: Period, now: datetime) -> list[Spell]:
    changes = [one for one in history if isinstance(one.data, ControlCreated | ControlStatusChanged)]
    last, spells = min(period.until or now, now), []
    reached = period.since or changes[0].time
    for change, following in zip(changes, [*changes[1:], None], strict=True):
        # If the clocks of two machines disagree, the order in the log wins.
        since = max(reached, change.time)
        until = min(following.time if following else last, last)
        if since < until or (since == until and period.holds(change.time)):
            when = {"since": since, "until": until, "seconds": (until - since).total_seconds(), "set_at": change.time}
            spells.append(Spell.model_validate({**when, "actor": change.actor, "seq": change.seq, **_why(change)}))
        reached = max(since, until)
    return spells


def _why(change: Recorded) -> dict[str, object]:
    event = change.data
    if isinstance(event, ControlCreated):
        return {"status": event.status, "cause": "created", "reason": event.reason}
    assert isinstance(event, ControlStatusChanged)
    reason = f"The test {event.test} failed: {event.reason}" if event.run else event.reason
    return {"status": event.to, "cause": event.cause, "reason": reason, "run": event.run, "review": event.review}
