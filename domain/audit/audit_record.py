"""What the log records about its own audit: checkpoints and exports."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self
from uuid import UUID

from domain.runs.audit_period import AuditPeriod
from domain.shared.event import Aggregate, Event, Recorded


class CheckpointSigned(Event, name="audit.checkpoint_signed"):
    """A signed checkpoint of the first `size` events. Keep `note`: with it, no later change to them goes unnoticed."""

    size: int
    note: str
    key: str


class CheckpointRefused(Event, name="audit.checkpoint_refused"):
    """The log holds something that Tieout did not write, or has lost something, so it is no longer signed."""

    reason: str


class Exported(Event, name="audit.exported"):
    """Someone took a copy. `content` is `bundle`, or the name of a list or report."""

    content: str
    format: str
    since: datetime | None
    until: datetime | None
    run: UUID | None = None
    period: AuditPeriod | None = None


@dataclass(frozen=True, kw_only=True)
class AuditRecord(Aggregate, started_by=(CheckpointSigned, CheckpointRefused, Exported)):
    """Each is a stream of one event."""

    seq: int

    @classmethod
    def start(cls, event: Event, recorded: Recorded) -> Self:
        return cls(**recorded.identity(), seq=recorded.seq)
