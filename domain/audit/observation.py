"""What auditors look for in a history. An observation prompts a question; it does not prove a fault."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import UUID

from domain.ai_systems.ai_system import AISystemArchived, RoleChanged
from domain.basis.change import BasisChange, past_the_procedure
from domain.controls.control import ControlCreated, ControlWentStale
from domain.controls.requirement import (
    RequirementCreated,
    RequirementEvent,
    RequirementStatus,
    RequirementStatusChanged,
    fulfilled_over_words,
)
from domain.controls.review import ReviewClosed, ReviewIntervalSet
from domain.controls.status import ControlStatus
from domain.identity.account import LinkRenewed
from domain.identity.link_decision import DecidedThroughLink
from domain.identity.organization import (
    AuditorTermChanged,
    PersonAdded,
    PersonDeactivated,
    RightsChanged,
    SettingsChanged,
)
from domain.jobs.job import JobChanged, JobFired, JobRemoved
from domain.judgements.settlement import ItemSettled, SettlementDropped
from domain.retention.retention import ErasureOrdered, HoldReleased, RetentionSet
from domain.runs.accounting import with_cautions
from domain.runs.audit_period import AuditPeriod
from domain.runs.dispute import DisputeClosed, DisputeState
from domain.runs.open_failures import Outcome, is_limited
from domain.runs.run import RunEnded, RunEvent, RunRequested
from domain.runs.verdict import ErrorCode, Method, Verdict
from domain.shared.event import Frozen, Recorded
from domain.shared.text import count

_SAFEGUARDS = (
    "four_eyes",
    "approve_test_changes",
    "approve_basis_changes",
    "agent_tests",
    "qualifying_trials",
    "second_examiner",
    "forbid_executed_while_failing",
)


class ObservationKind(StrEnum):
    SELF_APPROVAL = "self_approval"
    STATUS_WITHOUT_REVIEW = "status_without_review"
    CHANGED_AFTER_FAILURE = "changed_after_failure"
    UNMAPPED_AFTER_FAILURE = "unmapped_after_failure"
    RERUN_UNTIL_GREEN = "rerun_until_green"
    MISSED_SCHEDULE = "missed_schedule"
    ONLY_ERRORS = "only_errors"
    ROLE_CHANGED = "role_changed"
    SAFEGUARD_LIFTED = "safeguard_lifted"
    DISPUTE_UPHELD = "dispute_upheld"
    ERASURE = "erasure"
    PASSED_WITH_CAUTIONS = "passed_with_cautions"
    PASSED_WITHOUT_SECOND_EXAMINER = "passed_without_second_examiner"
    ITEM_SETTLED = "item_settled"
    SETTLEMENT_WITHDRAWN = "settlement_withdrawn"
    EXECUTED_WHILE_FAILING = "executed_while_failing"
    FULFILLED_WITHOUT_CONTROLS = "fulfilled_without_controls"
    WAIVER = "waiver"
    RUN_CANCELLED = "run_cancelled"
    BASIS_CHANGED = "basis_changed"
    DECIDED_THROUGH_ADMIN_LINK = "decided_through_admin_link"


class Observation(Frozen):
    kind: ObservationKind
    time: datetime
    message: str
    actor: str | None = None
    seq: int | None = None
    person: UUID | None = None
    control: str | None = None
    test: str | None = None
    run: UUID | None = None
    approved_by: str | None = None


class RunFact(Frozen):
    id: UUID
    verdict: Verdict
    triggered_by: UUID
    requested_at: datetime
    ended_at: datetime
    caution_count: int = 0
    error_code: ErrorCode | None = None
    period: AuditPeriod | None = None
    job: str | None = None
    method: Method = Method.AGENT
    uses_period: bool = False

    @property
    def outcome(self) -> Outcome:
        limited = is_limited(self.method, self.uses_period)
        return Outcome(self.id, self.verdict is Verdict.FAILED, self.requested_at, self.period, limited)


def _at(recorded: Recorded, kind: ObservationKind, message: str, **more: Any) -> Observation:
    links = {name: getattr(recorded.data, name, None) for name in ("person", "control", "test", "run")}
    links |= {"run": recorded.subject} if isinstance(recorded.data, RunEvent) else {}
    return Observation(
        kind=kind, message=message, time=recorded.time, actor=recorded.actor, seq=recorded.seq, **links | more
    )


def of_event(recorded: Recorded) -> Observation | None:
    """The observation that follows from this event alone, if any."""
    if isinstance(recorded.data, ItemSettled):
        return _settled(recorded, recorded.data)
    if isinstance(recorded.data, RunRequested) and recorded.data.is_past_the_procedure:
        return basis_changed(past_the_procedure(recorded), recorded.subject)
    if isinstance(event := recorded.data, DecidedThroughLink):
        return _at(recorded, ObservationKind.DECIDED_THROUGH_ADMIN_LINK, event.words, person=event.requested_by)
    return _at(recorded, *noted) if (noted := _by_itself(recorded)) else None


def _settled(recorded: Recorded, event: ItemSettled) -> Observation:
    approval = "with no second person" if event.answered_by == recorded.actor else "and a second person approved that"
    said = f"Settled an unsure item of {event.test or 'a draft'} as {event.answer}, {approval}."
    return _at(recorded, ObservationKind.ITEM_SETTLED, said, person=event.answered_by)


def self_approval(closed: Recorded, control: str) -> Observation:
    """For a Review that was approved by the person who requested it."""
    said = f"A Review of Control {control} was approved by the person who requested it."
    return _at(closed, ObservationKind.SELF_APPROVAL, said)


def despite_a_warning(recorded: Recorded) -> Observation | None:
    """An event may have this observation beside another."""
    match event := recorded.data:
        case ReviewClosed() if event.failing or event.removed:
            why = " ".join(event.warnings)
            said = f"Control {event.control} was approved as Executed. {why}"
            return _at(recorded, ObservationKind.EXECUTED_WHILE_FAILING, said, test=(event.failing + event.removed)[0])
        case RequirementEvent() if event.fulfilled_over:
            said = fulfilled_over_words(event.requirement, event.fulfilled_over)
            return _at(recorded, ObservationKind.FULFILLED_WITHOUT_CONTROLS, said, control=event.fulfilled_over[0])
    return None


def _by_itself(recorded: Recorded) -> tuple[ObservationKind, str] | None:
    kind = ObservationKind
    match event := recorded.data:
        case RunEnded(cancelled_by=UUID(), draft=False):
            return kind.RUN_CANCELLED, f"A run of {event.test} was cancelled before its verdict."
        case RunEvent():  # Most events are of runs, so rule them out early.
            return None
        case ControlCreated() if event.status is not ControlStatus.NOT_EXECUTED:
            return kind.STATUS_WITHOUT_REVIEW, f"Control {event.control}: {event.reason}."
        case (
            RequirementCreated(status=RequirementStatus.FULFILLED)
            | RequirementStatusChanged(to=RequirementStatus.FULFILLED)
        ):
            return kind.STATUS_WITHOUT_REVIEW, f"Requirement {event.requirement} was set to Fulfilled by one Owner."
        case RoleChanged():
            return kind.ROLE_CHANGED, f"Role changed from {event.before or 'none'} to {event.role or 'none'}."
        case PersonAdded(auditor_until=datetime() as until) | AuditorTermChanged(auditor_until=until):
            return kind.ROLE_CHANGED, f"Auditor until {until:%Y-%m-%d}."
        case PersonAdded() | RightsChanged() if event.admin or event.grants or isinstance(event, RightsChanged):
            rights = ", ".join(["Admin"] * event.admin + list(event.grants)) or "none"
            return kind.ROLE_CHANGED, f"Rights in the organization are now: {rights}."
        case LinkRenewed():
            return kind.ROLE_CHANGED, "An Admin made a new sign-in link, with which anyone could act as this person."
        case PersonDeactivated():
            return kind.ROLE_CHANGED, "Deactivated."
        case SettingsChanged():
            lifted = [name for name in _SAFEGUARDS if getattr(event.before, name) and not getattr(event.settings, name)]
            return (kind.SAFEGUARD_LIFTED, f"Switched off: {', '.join(lifted)}.") if lifted else None
        case ReviewIntervalSet(before=int(before)) if event.days is None or event.days > before:
            now = f"is now {count(event.days, 'day')}" if event.days else "has been removed"
            said = f"The review interval of Control {event.control} was {count(before, 'day')}, and {now}."
            return kind.SAFEGUARD_LIFTED, said
        case JobChanged() if "paused" in event.changed and event.plan.paused:
            return kind.SAFEGUARD_LIFTED, f"The Job {event.job} ({event.plan.name}) was paused."
        case RetentionSet():
            days = [days for days in (event.periods.days, *event.periods.ai_systems.values()) if days]
            return (
                (kind.ERASURE, f"Evidence now expires, at the soonest after {count(min(days), 'day')}.")
                if days
                else None
            )
        case AISystemArchived():
            failing = f" These tests were failing: {', '.join(event.failing)}." if event.failing else ""
            return kind.SAFEGUARD_LIFTED, f"The AI System was archived, so its tests no longer run.{failing}"
        case HoldReleased():
            return kind.SAFEGUARD_LIFTED, f"The legal hold {event.hold} was released."
        case JobRemoved():
            return kind.SAFEGUARD_LIFTED, f"The Job {event.job} was removed."
        case JobFired() if event.is_off_schedule(recorded.time):
            return kind.MISSED_SCHEDULE, _off_schedule(event)
        case ControlWentStale():
            return kind.MISSED_SCHEDULE, f"Control {event.control} had no verdict of {', '.join(event.tests)} in time."
        case DisputeClosed(state=DisputeState.UPHELD):
            return kind.DISPUTE_UPHELD, f"A dispute of a verdict of {event.test or 'a draft'} was upheld."
        case SettlementDropped(state="withdrawn"):
            said = f"A person's answer {event.answer} about an item of {event.test or 'a draft'} was withdrawn"
            return kind.SETTLEMENT_WITHDRAWN, f"{said}{' by an upheld dispute' * bool(event.dispute)}."
        case ErasureOrdered() if event.kind != "retention":
            return kind.ERASURE, f"An Admin erased a {event.kind}, which touched {count(event.runs, 'run')}."
    return None


def _off_schedule(fired: JobFired) -> str:
    missed = f" It missed {count(fired.missed, 'slot')} before." if fired.missed else ""
    skipped = "".join(f" {test} was skipped: {why}" for test, why in fired.skipped.items())
    return f"The Job {fired.job} ({fired.name}) served its slot of {fired.slot:%Y-%m-%d %H:%M} UTC.{missed}{skipped}"


def of_change(change: BasisChange, kind: ObservationKind, message: str, run: UUID | None = None) -> Observation:
    who = {"actor": change.changed_by, "approved_by": change.approved_by}
    links = {"test": change.test, "control": next(iter(change.controls), None), "run": run}
    return Observation(kind=kind, message=message, time=change.time, seq=change.seq, **who, **links)


def basis_changed(change: BasisChange, run: UUID | None = None) -> Observation | None:
    """Only of a test that guarded a Control."""
    said = f"{change.words} {change.test} rests on that, and guards {', '.join(change.controls)}."
    if change.part in ("definition", "method"):
        said = f"{change.words} The test guarded {', '.join(change.controls)}."
    return of_change(change, ObservationKind.BASIS_CHANGED, said, run) if change.controls else None


def passed_with_cautions(test: str, runs: Sequence[RunFact]) -> Observation:
    """One observation for all such runs of a test, at the last of them."""
    last = runs[-1]
    said = f"The test {test} {with_cautions('passed', last.caution_count)}."
    said += f" So did {count(len(runs) - 1, 'earlier run')}, with one or more." if len(runs) > 1 else ""
    return Observation(
        kind=ObservationKind.PASSED_WITH_CAUTIONS, time=last.ended_at, message=said, test=test, run=last.id
    )


def passed_without_second_examiner(test: str, runs: Sequence[RunFact]) -> Observation:
    """One observation for all such runs of a test, at the last of them."""
    last = runs[-1]
    said = f"The agent passed the test {test} while the second examiner was switched off, in {count(len(runs), 'run')}."
    return Observation(
        kind=ObservationKind.PASSED_WITHOUT_SECOND_EXAMINER, time=last.ended_at, message=said, test=test, run=last.id
    )
