"""The events of a partial bundle."""

from collections.abc import Callable, Iterable, Iterator
from math import inf
from uuid import UUID

from application.audit.scope import Scope
from domain.audit.audit_record import Exported
from domain.cloudevent import decode, time_of, type_mark
from domain.controls.enforcement import EnforcementApplied
from domain.controls.review import ReviewRequested
from domain.conversations.set_run import SetRunEvent, SetRunRequested
from domain.judgements.settlement import SettlementEvent
from domain.retention.retention import ContentErased, ErasureOrdered, RunErased
from domain.runs.audit_period import AuditPeriod
from domain.runs.dispute import DisputeClosed, DisputeRaised
from domain.runs.run import RunCompleted, RunEnded, RunErrored, RunEvent, RunRequested, changes_controls
from domain.shared.event import Recorded

_OF_THE_ORGANIZATION = (b'"type":"tieout.organization.', b'"type":"tieout.custody.', b'"type":"tieout.erasure.')
_DECIDING = [type_mark(kind) for kind in (RunRequested, RunCompleted, RunErrored, EnforcementApplied, ReviewRequested)]


def is_of_period(requested: Recorded, period: AuditPeriod) -> bool:
    """A run with no period of its own tested the moment of its request."""
    assert isinstance(requested.data, RunRequested)
    tested = requested.data.period
    return tested.overlaps(period) if tested else period.span.holds(requested.time)


def is_linked_only(started: Recorded, scope: Scope) -> bool:
    """Whether a test's run lies outside the scope, so that a bundle holds it only for a Review that links to it."""
    if not isinstance(started.data, RunRequested):
        return False
    return not (is_of_period(started, scope.period) if scope.period else scope.holds(started.time))


def _settles(recorded: Recorded) -> UUID | None:
    """The run that has no further effect after this event."""
    if isinstance(event := recorded.data, EnforcementApplied):
        return event.run
    return recorded.subject if isinstance(event, RunEnded) and not changes_controls(event) else None


def _last_seq_in_time(lines: Iterable[bytes], scope: Scope) -> int:
    """Times need not rise with `seq`. Cutting by each event's own time would leave gaps, which do not verify."""
    return max((seq for seq, line in enumerate(lines, 1) if not scope.is_over_by(time_of(line))), default=0)


def _chosen_runs(events: Iterable[Recorded], scope: Scope, last_in_time: float) -> set[UUID]:
    """Those of the scope, and those that a selected Review links to. A Review comes after its runs in the log."""
    chosen: set[UUID] = set()
    unsettled: set[UUID | None] = set()
    for recorded in events:
        if isinstance(event := recorded.data, RunRequested):
            unsettled.add(recorded.subject)
            if not is_linked_only(recorded, scope):
                chosen.add(recorded.subject)
        elif isinstance(event, ReviewRequested) and (recorded.seq <= last_in_time or unsettled & chosen):
            chosen.update(event.runs)
        unsettled.discard(_settles(recorded))
    return chosen


def select(
    log: Callable[[], Iterable[bytes]], organization: UUID, ai_system: UUID | None, scope: Scope, export: UUID
) -> Iterator[tuple[int, bytes]]:
    """Select the events of a partial bundle, each with its `seq`.

    These are all events of the chosen runs; the AI System's other events until those runs have been applied, to show
    the state that they acted on; the organization's events, which name its people; and erasures. A period has no
    `until`, so its bundle goes on to the checkpoint, with all that followed from its runs.
    """
    mark = f'"aisystem":"{ai_system}"'.encode() if ai_system else b'"aisystem":"'
    last_in_time = _last_seq_in_time(log(), scope) if scope.until else inf
    deciding = (decode(line) for line in log() if mark in line and any(kind in line for kind in _DECIDING))
    chosen = _chosen_runs((one for one in deciding if ai_system in (None, one.ai_system)), scope, last_in_time)
    marks, span = (mark, *_OF_THE_ORGANIZATION, str(export).encode()), scope.span
    unsettled: set[UUID | None] = set()
    for seq, line in enumerate(log(), 1):
        if not any(one in line for one in marks):
            continue
        recorded = decode(line)
        event, subject = recorded.data, recorded.subject
        in_time = bool(unsettled) or seq <= last_in_time
        if ai_system and recorded.ai_system not in (ai_system, None):
            continue
        if isinstance(event, RunRequested) and subject in chosen:
            unsettled.add(subject)
        elif isinstance(event, SetRunRequested) and span.holds(recorded.time):
            chosen.add(subject)
        if isinstance(event, RunEvent):
            wanted = subject in chosen
        elif isinstance(event, EnforcementApplied | RunErased | DisputeRaised | DisputeClosed):
            wanted = event.run in chosen
        elif isinstance(event, SettlementEvent):
            wanted = in_time or event.run in chosen
        elif isinstance(event, Exported) and subject == export and scope.period:
            wanted = True
        elif isinstance(event, Exported | SetRunEvent):
            wanted = subject in chosen or (span.holds(recorded.time) and recorded.ai_system is not None)
        elif recorded.ai_system is None:
            wanted = isinstance(event, ContentErased | ErasureOrdered) or (subject == organization and in_time)
        else:
            wanted = in_time
        unsettled.discard(_settles(recorded))
        if wanted:
            yield seq, line
