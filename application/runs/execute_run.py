"""A run from the worker's side: claim it, take its snapshot, examine the snapshot, and end the run once."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from uuid import UUID

from application.actor import Actor
from application.app import Tieout, retry_if_unavailable
from application.attempts import Attempt, Setbacks, actor_of, as_stopped, requeue_abandoned
from application.correlation import CORRELATION_ID
from application.examiner.budget import Budget
from application.examiner.examination import Examiner
from application.examiner.metric_snapshot import take_metric_snapshot
from application.examiner.recorded_turns import RecordedTurns, forget_turns
from application.examiner.stored_reports import examination_of, snapshot_of
from application.exceptions.following import Followed, follow_exceptions, lapse_useless_waivers
from application.exceptions.notices import people_to_tell
from application.ports.groups import RunPorts
from application.ports.stores import Notes
from application.ports.waiting import counting_waits
from application.read_context import ReadContext
from application.runs.cut_short import cut_short
from application.runs.overdue import noting_waits
from application.runs.queries import awaited_by
from application.shared.deadline import Deadline
from application.sources.snapshot import take_snapshot
from application.unit_of_work import UnitOfWork
from application.usage.commands import require_allowance, spend_in_a_run
from domain.runs.finding import FAILING, counts_in
from domain.runs.report import Examination
from domain.runs.run import ClaimLost, Run
from domain.runs.trial import Trial, deciding, settle, trials_in_words
from domain.runs.verdict import ErrorCode, RunStopped, Verdict
from domain.shared.event import Reference
from domain.shared.text import clean
from domain.sources.snapshot import Snapshot


def _deadline(ctx: ReadContext) -> datetime:
    return ctx.now + timedelta(seconds=ctx.policy.run_timeout_seconds)


def claim(uow: UnitOfWork, run_id: UUID) -> Run | None:
    requeue_abandoned(uow, run_id)
    run = uow.get(Run, run_id)
    events = run.claim(_deadline(uow))
    return uow.record(run, events) if events else None


def _claim_or_give_up(uow: UnitOfWork, attempt: Attempt, *, notes: Notes) -> Run | None:
    attempt.require_held()
    if awaited_by(uow, attempt.run):
        return None
    run = uow.get(Run, attempt.run)
    if run.end is None and (cause := Setbacks(run, notes).why_give_up):
        cut_short(uow, run, ErrorCode.AGENT_FAILED, cause)
    claimed = claim(uow, run.id)
    attempt.claim = claimed.claims if claimed else None
    return claimed


def execute_run(
    app: Tieout, run_id: UUID, progress: Callable[[Run, str], None], *, ports: RunPorts, attempt: Attempt | None = None
) -> None:
    """Take a run to its end. The caller holds its lease, and hands the run on after Unavailable."""
    actor, attempt = actor_of(app, run_id), attempt or Attempt(run_id)
    CORRELATION_ID.set(actor.correlation_id)
    with suppress(ClaimLost), counting_waits(actor.organization) as waits, ports.vault.writing_for(run_id):
        with attempt.claiming:
            run = app.execute(actor, _claim_or_give_up, attempt, notes=ports.vault)
        while run and run.end is None:
            with noting_waits(app, run, waits, notes=ports.vault):
                run = _try_once(app, actor, run, attempt, partial(progress, run), ports=ports)
    if end := app.read_context(actor).get(Run, run_id).end:
        retry_if_unavailable(partial(forget_turns, run_id, end, answers=ports.answers))


def _try_once(
    app: Tieout, actor: Actor, run: Run, attempt: Attempt, progress: Callable[[str], None], *, ports: RunPorts
) -> Run:
    """Each trial has a budget of its own, and knows nothing of the others."""

    def require_claim() -> None:
        attempt.require_held()
        app.read_context(actor).get(Run, run.id).require_claim(run.claims)

    def admit() -> None:
        require_claim()
        require_allowance(app, actor, meter=ports.meter)

    deadline, snapshot, stopped = Deadline(app.policy.run_timeout_seconds), None, None
    recorded = RecordedTurns(ports.answers, run, require_claim)
    meter = partial(spend_in_a_run, app, actor, run.ai_system, run.request.test or "", meter=ports.meter)
    budget = Budget(app.policy, deadline, admit, meter, recorded)
    examiner = Examiner(app.read_context(actor), run, budget, progress, ports)
    if run.trials:
        progress(f"trial {len(run.trials) + 1}")
    try:
        examiner.require_model()
        recorded.rest_on(snapshot := _snapshot(app, actor, run, deadline, progress, ports=ports))
        examiner.examine(snapshot)
    except ClaimLost:
        raise
    except Exception as error:  # noqa: BLE001 - `as_stopped` logs what was not foreseen.
        stopped = as_stopped(error, attempt, machine=ports.machine)
    examination = retry_if_unavailable(lambda: examiner.report(stopped))
    trial = retry_if_unavailable(lambda: _trial_of(app.unit_of_work(actor), examination, stopped))
    followed = retry_if_unavailable(
        lambda: _follow(app.unit_of_work(actor), run, trial, examination, snapshot, deadline, ports)
    )
    attempt.require_held()
    return retry_if_unavailable(lambda: app.execute(actor, _record_trial, run, trial, examination.why, followed))


def _snapshot(
    app: Tieout, actor: Actor, run: Run, deadline: Deadline, progress: Callable[[str], None], *, ports: RunPorts
) -> Snapshot:
    def pin(uow: UnitOfWork, reference: Reference, files: int) -> None:
        latest = uow.get(Run, run.id)
        uow.record(latest, latest.pin(run.claims, reference, files))

    uow = app.unit_of_work(actor)
    if run.snapshot:
        if (pinned := snapshot_of(uow, run)) is None:
            raise RunStopped(ErrorCode.SOURCE_UNREADABLE, "The run's snapshot has been erased.")
        return pinned
    system, scope = run.ai_system, run.request.sources
    if condition := run.request.definition.condition:
        snapshot = take_metric_snapshot(
            uow,
            system,
            scope,
            condition,
            run.as_of,
            deadline,
            progress,
            ports=ports,
            pushed_before=run.requested_seq,
            set_run=run.request.set_run,
        )
    else:
        firing = f"{job} {run.requested_at}" if (job := run.request.trigger.job) else None
        snapshot = take_snapshot(uow, system, scope, deadline, progress, ports=ports, firing=firing)
    app.execute(actor, pin, uow.store_text(snapshot.model_dump_json(exclude_none=True)), len(snapshot.files))
    return snapshot


def _trial_of(uow: UnitOfWork, examination: Examination, stopped: RunStopped | None) -> Trial:
    undetermined = ErrorCode.UNDETERMINED if examination.verdict is Verdict.ERROR else None
    return Trial(
        **examination.model_dump(include={"verdict", "method", "model", "effort", "prompt_version", "usage", "judge"}),
        **counts_in(examination.findings),
        failing=tuple(place for place, one in enumerate(examination.findings) if one.outcome in FAILING),
        error_code=stopped.code if stopped else undetermined,
        report=uow.store_text(examination.model_dump_json()),
    )


def _follow(
    uow: UnitOfWork,
    run: Run,
    last: Trial,
    examination: Examination,
    snapshot: Snapshot | None,
    deadline: Deadline,
    ports: RunPorts,
) -> Followed | None:
    """Where this trial ends the run with a verdict, its deciding trial says what became of the exceptions."""
    settled = settle(run.rule, trials := (*run.trials, last))
    if run.request.draft or settled is None or settled[0] is Verdict.ERROR:
        return None
    chosen = deciding(trials, settled[0])
    report = examination if chosen is last else examination_of(uow, run, trials.index(chosen) + 1)
    return follow_exceptions(uow, run, settled[0], report, snapshot, deadline, ports=ports)


def _record_trial(uow: UnitOfWork, claimed: Run, trial: Trial, why: str, followed: Followed | None) -> Run:
    run = uow.get(Run, claimed.id)
    if len(run.trials) > len(claimed.trials) and run.claims == claimed.claims:
        return run  # An earlier try was stored, though its acknowledgement was lost.
    trials = (*run.trials, trial)
    if (settled := settle(run.rule, trials)) is None:
        return uow.record(run, run.record_trial(claimed.claims, trial, _deadline(uow)))
    code = settled[1]
    lead = f"{trials_in_words(run.rule, trials)} " if code is ErrorCode.INCONCLUSIVE else ""
    cause = uow.store_text((lead + clean(why) * bool(trial.error_code)).strip()) if code else None
    exceptions = followed.exceptions if followed else None
    to_tell = people_to_tell(uow, run, settled[0], deciding(trials, settled[0]), exceptions)
    run = uow.record(run, run.finish(claimed.claims, trial, cause, uow.now, exceptions, to_tell))
    if followed:
        lapse_useless_waivers(uow, run, followed)
    return run
