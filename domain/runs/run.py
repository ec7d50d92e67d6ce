"""A run of a test: requested, claimed by a worker, and ended once."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal, Self
from uuid import UUID

from domain.controls.control import Failure
from domain.inspections.definition import Definition
from domain.runs.audit_period import AuditPeriod
from domain.runs.exception_counts import FollowedExceptions
from domain.runs.trial import Trial, deciding, settle
from domain.runs.verdict import ErrorCode, Method, Verdict
from domain.shared.errors import Conflict, RunInProgress
from domain.shared.event import Event, Frozen, Owned, Recorded, Reference, derived_id
from domain.sources.source import Source
from domain.statistics.rates import tally_of
from domain.statistics.trials import ONCE, Trials

MAX_CRASHES = 3


class RunStatus(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    COMPLETED = "completed"
    ERROR = "error"


class HandOver(StrEnum):
    """Why a living worker gave a run up. `exhausted`: the run met a fault of the machine, which was fit afterwards."""

    RESTART = "restart"
    UNFIT = "unfit"
    EXHAUSTED = "exhausted"
    OUTAGE = "outage"
    LEASE_LOST = "lease_lost"


class ClaimLost(Conflict):
    """The run has ended or gone to another worker, so this one may write nothing more to it."""


class Trigger(Frozen):
    """For a Job's slot, `person` is whoever last changed the Job."""

    kind: Literal["manual", "job"] = "manual"
    person: UUID
    job: str | None = None
    job_name: str | None = None

    @property
    def label(self) -> str:
        return f"Job · {self.job_name}" if self.job else "Run manually"


class ScopedSource(Frozen):
    """A Source as it stood when the run was requested. One that is `selected` has to be enabled."""

    name: str
    settings: Reference
    trusted: bool
    enabled: bool
    selected: bool
    kind: str | None = None

    @classmethod
    def of(cls, source: Source, selected: bool) -> Self:
        return cls.model_validate(vars(source) | {"selected": selected})


class BasisPart(Frozen):
    """Something that a run's verdict rests on, as the version of its stream."""

    part: str
    name: str
    id: UUID
    version: int


class RunEvent(Event):
    test: str | None
    draft: bool


class RunRequested(RunEvent, name="run.requested"):
    """A run waits for a worker. The definition, its mentions and the Sources' settings are fixed here."""

    kind: Literal["agent_test", "metric_test"] = "agent_test"
    number: int | None
    trigger: Trigger
    method: Method
    definition: Definition
    definition_version: int | None
    sources: tuple[ScopedSource, ...]
    mentions: Reference | None
    previous: UUID | None = None
    owner: UUID | None = None
    repeats: UUID | None = None
    as_of: datetime | None = None
    """Where a draft `repeats` an earlier run on its snapshot, the moment of that one."""
    second_examiner: bool | None = None
    """The organization's switch at the request. None in a request of release 0.1.0, which had no second examiner."""
    fresh_answers: bool = False
    """Its `each` checks take no answer from another run or from a person, as in a calibration."""
    period: AuditPeriod | None = None
    waivers: tuple[UUID, ...] = ()
    """Those of its test that were in force at the request."""
    from_file: bool = False
    """A draft of a tieout.yaml that was not applied. No other kind of run reuses anything of it."""
    token: UUID | None = None
    """The token for drafts that started it, and that may read its results."""
    kinds_from: UUID | None = None
    """For a draft, its test's last run with a verdict. It takes the kinds of the columns from it, and nothing else."""
    basis: tuple[BasisPart, ...] = ()
    """Empty for a draft, and in a request of release 0.1.0."""
    pending_change: UUID | None = None
    """Where the agent was asked for in the place of the procedure, and that awaits a second person."""
    set_run: UUID | None = None
    """For a Metric Test, the run of its test set in the same firing. It starts after that, and reads no other."""

    @property
    def is_past_the_procedure(self) -> bool:
        return self.method is Method.AGENT and bool(self.definition.procedure_in_force) and not self.draft


class RunClaimed(RunEvent, name="run.claimed"):
    """A worker took the run, and has until the deadline."""

    claim: int
    deadline: datetime


class SnapshotPinned(RunEvent, name="run.snapshot_pinned"):
    """The Sources have been read. Everything in the run sees these files and no others."""

    snapshot: Reference
    files: int


class TrialFinished(RunEvent, name="run.trial_finished"):
    """One of several trials is done, and the next has until the deadline. The run's end lists them all."""

    trial: Trial
    deadline: datetime


class RunRequeued(RunEvent, name="run.requeued"):
    """The run's worker is gone or has handed it on, and it waits for another."""

    reason: HandOver | None = None
    """None where the worker said nothing, as after a crash."""


class RunEnded(RunEvent):
    name: str
    verdict: Verdict
    method: Method
    error_code: ErrorCode | None
    cause: Reference | None
    controls: tuple[str, ...]
    trials: tuple[Trial, ...]
    duration_seconds: float
    owner: UUID | None = None
    caution_count: int = 0
    accepted_exceptions: int = 0
    exceptions: FollowedExceptions | None = None
    """Where it passed or failed, is no draft, and its test has had any."""
    to_tell: tuple[UUID, ...] = ()
    """Who is to hear of a failure, or of exceptions, that they did not know of."""
    cancelled_by: UUID | None = None

    @property
    def stopped_by(self) -> ErrorCode | None:
        return self.error_code


class RunCompleted(RunEnded, name="run.completed"):
    """The examination came to an end. The verdict is `error` where the evidence settled nothing."""

    cut_short_by: ErrorCode | None = None
    """What stopped the trials when the failure was already certain."""

    @property
    def stopped_by(self) -> ErrorCode | None:
        return self.cut_short_by or self.error_code


class RunErrored(RunEnded, name="run.errored"):
    """The examination could not be carried out. `error_code` says why."""


@dataclass(frozen=True, kw_only=True)
class Run(Owned, started_by=RunRequested):
    request: RunRequested
    requested_at: datetime
    requested_seq: int = 0
    status: RunStatus = RunStatus.PENDING
    claims: int = 0
    fruitless_from: int = 1
    """The claim that last finished a trial, or 1. Setbacks are counted from it on."""
    started_at: datetime | None = None
    deadline: datetime | None = None
    snapshot: Reference | None = None
    trials: tuple[Trial, ...] = ()
    end: RunEnded | None = None
    ended_at: datetime | None = None
    ended_seq: int = 0

    @staticmethod
    def id_of(test: UUID, number: int) -> UUID:
        return derived_id(test, "run", number)

    @classmethod
    def start(cls, event: RunRequested, recorded: Recorded) -> Self:
        return cls(**recorded.owned_identity(), request=event, requested_at=recorded.time, requested_seq=recorded.seq)

    def evolve(self, event: Event, recorded: Recorded) -> Self:
        match event:
            case RunClaimed():
                running = replace(self, status=RunStatus.RUNNING, claims=event.claim, deadline=event.deadline)
                return replace(running, started_at=self.started_at or recorded.time)
            case SnapshotPinned():
                return replace(self, snapshot=event.snapshot)
            case TrialFinished():
                trials = (*self.trials, event.trial)
                return replace(self, trials=trials, deadline=event.deadline, fruitless_from=self.claims)
            case RunRequeued():
                return replace(self, status=RunStatus.PENDING, deadline=None)
            case RunEnded():
                return replace(
                    self,
                    status=status_after(event),
                    trials=event.trials,
                    end=event,
                    ended_at=recorded.time,
                    ended_seq=recorded.seq,
                )
        return self

    @property
    def as_of(self) -> datetime:
        """A run that has waited for a set's run counts from its start, since the score is later than its request."""
        return self.request.as_of or (self.started_at if self.request.set_run else None) or self.requested_at

    @property
    def rule(self) -> Trials:
        return self.request.definition.trials or ONCE

    @property
    def has_certainly_failed(self) -> bool:
        return self.rule.is_certain_to_fail(tally_of(trial.verdict for trial in self.trials))

    @property
    def deciding_trial(self) -> Trial | None:
        return deciding(self.trials, self.end.verdict) if self.end and self.trials else None

    @property
    def failure(self) -> Failure | None:
        if self.end is None or self.request.test is None or not changes_controls(self.end):
            return None
        return Failure(self.id, self.request.test, self.request.definition.name, self.ended_seq)

    @property
    def latest_settled(self) -> UUID | None:
        """The newest run of this test, up to this one, that passed or failed."""
        return self.id if self.end and self.end.verdict is not Verdict.ERROR else self.request.previous

    def saw(self, recorded: Recorded) -> bool:
        """Whether the event is in the run's basis. One that raced with the request may be earlier, yet not in it."""
        version = next((part.version for part in self.request.basis if part.id == recorded.subject), None)
        return recorded.seq < self.requested_seq if version is None else recorded.version <= version

    def require_ended(self) -> None:
        if self.end is None:
            raise RunInProgress(f"A run of this {self.request.kind.replace('_', ' ')} is already in progress")

    def require_claim(self, claim: int) -> None:
        if self.status is not RunStatus.RUNNING or self.claims != claim:
            raise ClaimLost("This run has ended, or another worker has taken it.")

    def claim(self, deadline: datetime) -> list[Event]:
        if self.status is not RunStatus.PENDING:
            return []
        return [RunClaimed(**self._about, claim=self.claims + 1, deadline=deadline)]

    def pin(self, claim: int, snapshot: Reference, files: int) -> list[Event]:
        self.require_claim(claim)
        return [] if self.snapshot else [SnapshotPinned(**self._about, snapshot=snapshot, files=files)]

    def requeue(self, reason: HandOver | None = None) -> list[Event]:
        return [RunRequeued(**self._about, reason=reason)] if self.status is RunStatus.RUNNING else []

    def record_trial(self, claim: int, trial: Trial, deadline: datetime) -> list[Event]:
        self.require_claim(claim)
        return [TrialFinished(**self._about, trial=trial, deadline=deadline)]

    def finish(
        self,
        claim: int,
        last: Trial,
        cause: Reference | None,
        now: datetime,
        exceptions: FollowedExceptions | None = None,
        to_tell: tuple[UUID, ...] = (),
    ) -> list[Event]:
        self.require_claim(claim)
        settled = settle(self.rule, trials := (*self.trials, last))
        assert settled
        completed = settled[1] in (None, ErrorCode.UNDETERMINED, ErrorCode.INCONCLUSIVE)
        ending = self._ending(settled[0], last.method, settled[1], cause, now)
        ending |= _results(trials, settled[0], exceptions, to_tell)
        return [(RunCompleted if completed else RunErrored)(**ending)]

    def fail_early(
        self,
        code: ErrorCode,
        cause: Reference | None,
        now: datetime,
        exceptions: FollowedExceptions | None = None,
        to_tell: tuple[UUID, ...] = (),
        cancelled_by: UUID | None = None,
    ) -> list[Event]:
        """From outside its worker, end a run that has certainly failed."""
        assert self.has_certainly_failed and not self.end
        ending = self._ending(Verdict.FAILED, self.trials[-1].method, None, cause, now)
        ending |= _results(self.trials, Verdict.FAILED, exceptions, to_tell)
        return [RunCompleted(**ending, cut_short_by=code, cancelled_by=cancelled_by)]

    def cancel(self, person: UUID, now: datetime) -> list[Event]:
        if self.end:
            raise Conflict("This run has ended already.")
        ending = self._ending(Verdict.ERROR, self.request.method, ErrorCode.CANCELLED, None, now)
        return [RunErrored(**ending, trials=self.trials, cancelled_by=person)]

    def give_up(self, code: ErrorCode, cause: Reference | None, now: datetime) -> list[Event]:
        """End the run from outside its worker."""
        if self.end:
            return []
        return [RunErrored(**self._ending(Verdict.ERROR, self.request.method, code, cause, now), trials=self.trials)]

    @property
    def _about(self) -> dict[str, Any]:
        return {"test": self.request.test, "draft": self.request.draft}

    def _ending(
        self, verdict: Verdict, method: Method, code: ErrorCode | None, cause: Reference | None, now: datetime
    ) -> dict[str, Any]:
        return self._about | {
            "name": self.request.definition.name,
            "verdict": verdict,
            "method": method,
            "error_code": code,
            "cause": cause,
            "owner": self.request.owner,
            "controls": self.request.definition.controls,
            "duration_seconds": max(0.0, round((now - (self.started_at or now)).total_seconds(), 3)),
        }


def _results(
    trials: tuple[Trial, ...], verdict: Verdict, exceptions: FollowedExceptions | None, to_tell: tuple[UUID, ...]
) -> dict[str, Any]:
    counts = deciding(trials, verdict).model_dump(include={"caution_count", "accepted_exceptions"})
    return counts | {"trials": trials, "exceptions": exceptions, "to_tell": to_tell}


def status_after(end: RunEnded) -> RunStatus:
    return RunStatus.COMPLETED if isinstance(end, RunCompleted) else RunStatus.ERROR


def changes_controls(end: Event) -> bool:
    return isinstance(end, RunCompleted) and end.verdict is Verdict.FAILED and not end.draft
