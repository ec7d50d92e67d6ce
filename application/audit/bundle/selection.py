"""The events of a partial bundle."""

from collections.abc import Iterable, Iterator
from uuid import UUID

from domain.audit.audit_record import Exported
from domain.cloudevent import decode
from domain.controls.enforcement import EnforcementApplied
from domain.conversations.set_run import SetRunEvent
from domain.judgements.settlement import SettlementEvent
from domain.retention.retention import ContentErased, ErasureOrdered, RunErased
from domain.runs.dispute import DisputeClosed, DisputeRaised
from domain.runs.run import RunEnded, RunEvent, RunRequested, changes_controls
from domain.shared.period import Period

_OF_THE_ORGANIZATION = (b'"type":"tieout.organization.', b'"type":"tieout.custody.', b'"type":"tieout.erasure.')


def select(
    lines: Iterable[bytes], organization: UUID, ai_system: UUID | None, period: Period
) -> Iterator[tuple[int, bytes]]:
    """Select the events of a partial bundle, each with its `seq`.

    These are all events of the runs requested in the period; the AI System's other events until those runs have been
    applied, to show the state that they acted on; the organization's events, which name its people; and erasures.
    """
    mark = f'"aisystem":"{ai_system}"'.encode() if ai_system else b'"aisystem":"'
    chosen: set[UUID] = set()
    unsettled: set[UUID] = set()
    for seq, line in enumerate(lines, 1):
        if mark not in line and not any(kind in line for kind in _OF_THE_ORGANIZATION):
            continue
        recorded = decode(line)
        event, run = recorded.data, recorded.subject
        in_time = bool(unsettled) or not period.is_over_by(recorded.time)
        if ai_system and recorded.ai_system not in (ai_system, None):
            continue
        if isinstance(event, RunRequested) and period.holds(recorded.time):
            chosen.add(run)
            unsettled.add(run)
        if isinstance(event, RunEvent):
            wanted = run in chosen
        elif isinstance(event, EnforcementApplied | RunErased | DisputeRaised | DisputeClosed):
            wanted = (run := event.run) in chosen
        elif isinstance(event, SettlementEvent):
            wanted = in_time or event.run in chosen
        elif isinstance(event, Exported | SetRunEvent):
            wanted = period.holds(recorded.time)
        elif recorded.ai_system is None:
            wanted = isinstance(event, ContentErased | ErasureOrdered) or (recorded.subject == organization and in_time)
        else:
            wanted = in_time
        if isinstance(event, EnforcementApplied) or (isinstance(event, RunEnded) and not changes_controls(event)):
            unsettled.discard(run)
        if wanted:
            yield seq, line
