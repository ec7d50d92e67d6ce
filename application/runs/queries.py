"""Reading runs, reports and disputes."""

import json
from collections import Counter
from datetime import datetime, time, timedelta, tzinfo
from functools import partial
from uuid import UUID

from application.basis.queries import changes_since_the_run_before, supplies_of
from application.calibration.queries import calibrations_of
from application.examiner.report_secrets import without_digests_of_secrets
from application.examiner.stored_reports import erasure_of, examination_of, snapshot_of
from application.exceptions.waiver_queries import applied_by
from application.identity.queries import get_person
from application.inspections.queries import existing_test
from application.numbering import Series
from application.read_context import ERASED, ReadContext
from application.runs.schemas import (
    DisputeView,
    Effects,
    Report,
    RunSummary,
    RunView,
    SnapshotFile,
    StandingDispute,
    Transcript,
    VerdictDay,
)
from application.shared.access import authorize, visible_run
from application.shared.paging import Page, page_of_aggregates, page_of_list, page_of_rows
from domain.calibration.calibration import Setup
from domain.controls.enforcement import Enforcement
from domain.conversations.set_run import SetRun
from domain.inspections.evidence_checks import Each
from domain.runs.dispute import Dispute, DisputeState
from domain.runs.exception_counts import ExceptionSummary
from domain.runs.finding import cautions_in
from domain.runs.report import ExaminationBody
from domain.runs.run import Run, RunRequested
from domain.runs.trial import trials_in_words
from domain.runs.verdict import Method
from domain.shared.errors import NotFound
from domain.shared.window import Window
from domain.statistics.rates import TrialSummary, tally_of
from domain.usage.usage import JudgeUse, Usage
from projections import disputes, run_disputes, run_history, set_run_history


def show_run(ctx: ReadContext, run: Run) -> RunView:
    request, end = run.request, run.end
    enforcement = ctx.find(Enforcement, Enforcement.id_of(run.id)) if run.failure else None
    erased, verdicts = erasure_of(ctx, run), tuple(trial.verdict for trial in run.trials)
    examination = examination_of(ctx, run) if end and end.caution_count else None
    cause = (ERASED if erased else ctx.text(end.cause)) if end and end.cause else None
    if cancelled_by := end.cancelled_by if end else None:
        cause = f"Cancelled by {get_person(ctx, cancelled_by).name}."
    return RunView(
        **request.model_dump(include={"test", "draft", "kind", "number", "definition_version", "waivers"}),
        id=run.id,
        ai_system=run.ai_system,
        name=request.definition.name,
        definition=request.definition,
        sources=tuple(source.name for source in request.sources if source.enabled or source.selected),
        trigger=request.trigger,
        triggered_by=request.trigger.person,
        trigger_label=request.trigger.label,
        job=request.trigger.job,
        set_run=request.set_run,
        period=request.period,
        status=run.status,
        method=end.method if end else request.method,
        verdict=end.verdict if end else None,
        caution_count=end.caution_count if end else 0,
        cautions=cautions_in(examination.findings) if examination else (),
        error_code=end.error_code if end else None,
        error=end.error_code.sentence if end and end.error_code else None,
        cause=cause,
        cancelled_by=cancelled_by,
        accepted_exceptions=end.accepted_exceptions if end else 0,
        exceptions=ExceptionSummary.of(end.exceptions, end.accepted_exceptions) if end and end.exceptions else None,
        requested_at=run.requested_at,
        started_at=run.started_at,
        ended_at=run.ended_at,
        duration_seconds=end.duration_seconds if end else None,
        effects=Effects.model_validate(dict(enforcement.applied)) if enforcement else None,
        trials=TrialSummary.of_trials(tally_of(verdicts)) if len(verdicts) > 1 else None,
        trial_verdicts=verdicts,
        disputes=tuple(show_dispute(ctx, dispute) for dispute in disputes_of(ctx, run)),
        erased_at=erased.at if erased else None,
    )


def get_run(ctx: ReadContext, run: UUID) -> RunView:
    return show_run(ctx, visible_run(ctx, run))


def get_report(ctx: ReadContext, run: UUID, trial: int | None = None) -> Report:
    from application.judgements.queries import settled_items  # It brings in much of the examiner, which is slow.

    found = visible_run(ctx, run)
    view = show_run(ctx, found)
    why = (view.cause or ERASED) if found.end else "The report appears when the run finishes."
    body = examination_of(ctx, found, trial) or ExaminationBody(why=why)
    if len(found.trials) > 1 and trial is None:
        shown = found.trials.index(found.deciding_trial) + 1 if found.deciding_trial else None
        why = trials_in_words(found.rule, found.trials) + (f" Trial {shown}: {body.why}" if shown else "")
        usage = sum((one.usage for one in found.trials), Usage())
        body = body.model_copy(update={"why": why, "usage": usage, "judge": _judge_of_all(found)})
    judged = {"performed": _performed(ctx, view, body, found.request), **_calibration(ctx, found)}
    reviewed = {"second_examiner": found.request.second_examiner, "reviewed": _reviewed(found, view, body)}
    settled = {"settled_items": settled_items(ctx, found, body), "applied_waivers": applied_by(ctx, found, body)}
    basis = {"basis": found.request.basis, "basis_changes": changes_since_the_run_before(ctx, found)}
    supplied = {"supplied": () if view.erased_at else supplies_of(ctx, found)}
    body = without_digests_of_secrets(body)
    return Report.model_validate({**dict(body), **dict(view), **judged, **reviewed, **settled, **basis, **supplied})


def _judge_of_all(run: Run) -> JudgeUse | None:
    judges = [trial.judge for trial in run.trials if trial.judge]
    return judges[-1].model_copy(update={"usage": sum((one.usage for one in judges), Usage())}) if judges else None


def _reviewed(run: Run, view: RunView, body: ExaminationBody) -> str | None:
    said = [body.review.words] if body.review else []
    if view.method is Method.AGENT and run.request.second_examiner is False:
        asked = " It was asked all the same, since a check had failed." * bool(body.review)
        said.insert(0, f"The second examiner was switched off for this organization.{asked}")
    return " ".join(said) or None


def _calibration(ctx: ReadContext, run: Run) -> dict[str, object]:
    """Takes the models and prompts from the run's events, which still name them after the report is erased."""
    if (trial := run.deciding_trial) is None:
        return {}
    agent = Setup(trial.model, trial.prompt_version, trial.effort) if trial.model and trial.prompt_version else None
    judge = Setup.of_judge(trial.judge) if trial.judge else None
    if not (agent or judge):
        return {}
    calibrated, said = calibrations_of(ctx).standing(agent, judge, reviewed=bool(run.request.second_examiner))
    return {"calibrated": calibrated, "calibration": said}


def _performed(ctx: ReadContext, run: RunView, body: ExaminationBody, request: RunRequested) -> str:
    confirmation = run.definition.procedure_confirmed
    if run.method is Method.METRIC:
        return "By comparing the metric with its threshold, no model."
    judge = f" Items were judged by {body.judge.model} with prompt {body.judge.prompt_version}." if body.judge else ""
    if run.method is Method.PROCEDURE and confirmation:
        who, when = get_person(ctx, confirmation.by).name, f"{confirmation.at:%Y-%m-%d %H:%M} UTC"
        has_a_judge = judge or any(isinstance(one, Each) for part in run.definition.procedure for one in part.evidence)
        how = "" if has_a_judge else ": re-performed, no model"
        standing = (
            "It is a draft of a file that was not applied" if request.from_file else f"Confirmed by {who} on {when}"
        )
        waits = " The agent was asked for, which needs a second person's approval." * bool(request.pending_change)
        return f"By its procedure{how}. {standing}.{judge}{waits}"
    agent = f"By the agent, on {body.model} with prompt {body.prompt_version}." if body.model else "For the agent."
    return agent + (f" Its effort was {body.effort}." if body.effort else "") + judge


def get_transcript(ctx: ReadContext, run: UUID, trial: int | None = None) -> Transcript:
    examination = examination_of(ctx, visible_run(ctx, run), trial)
    content = ctx.content(examination.transcript) if examination and examination.transcript else None
    if content is None:
        raise NotFound("This run has no transcript. It has not ended, used no model, or its content was erased.")
    return Transcript.model_validate(json.loads(content))


def list_snapshot(ctx: ReadContext, run: UUID, window: Window) -> Page[SnapshotFile]:
    snapshot = snapshot_of(ctx, visible_run(ctx, run))
    files = snapshot.files if snapshot else ()
    return page_of_list(files, window, lambda file: SnapshotFile.model_validate(file, from_attributes=True))


def list_runs(ctx: ReadContext, ai_system: UUID, code: str, draft: bool, window: Window) -> Page[RunSummary]:
    test = existing_test(ctx, authorize(ctx, ai_system), code)
    with ctx.views() as views:
        return page_of_rows(run_history.of_test(views, test.id, draft, window), RunSummary.model_validate)


def disputes_of(ctx: ReadContext, run: Run) -> list[Dispute]:
    return Series(Dispute, run.id).all(ctx) if run.end else []


def show_dispute(ctx: ReadContext, dispute: Dispute) -> DisputeView:
    texts = {"reason": ctx.text(dispute.raised.reason), "comment": ctx.text(dispute.comment)}
    return DisputeView.model_validate(vars(dispute) | dict(dispute.raised) | texts)


def list_disputes(ctx: ReadContext, ai_system: UUID, state: DisputeState | None, window: Window) -> Page[DisputeView]:
    system = authorize(ctx, ai_system)
    with ctx.views() as views:
        rows = disputes.of_system(views, system.id, state, window)
    return page_of_aggregates(
        ctx, rows, Dispute, partial(show_dispute, ctx), lambda one: (one.raised.reason, one.comment)
    )


def verdicts_by_day(ctx: ReadContext, ai_system: UUID, days: int, zone: tzinfo) -> list[VerdictDay]:
    """Up to today, without draft runs."""
    system, first = authorize(ctx, ai_system), ctx.now.astimezone(zone).date() - timedelta(days=days - 1)
    with ctx.views() as views:
        ended = run_history.verdicts_since(views, system.id, datetime.combine(first, time.min, zone))
    counts = Counter((at.astimezone(zone).date(), verdict) for at, verdict in ended)
    return [
        VerdictDay(day=day, passed=counts[day, "passed"], failed=counts[day, "failed"], error=counts[day, "error"])
        for day in (first + timedelta(days=number) for number in range(days))
    ]


def open_runs(ctx: ReadContext, ai_system: UUID) -> list[UUID]:
    """The set runs and test runs that have not ended, or whose failure has not been applied to Controls yet."""
    with ctx.views() as views:
        rows = (*set_run_history.still_open(views), *run_history.still_open(views))
    return [row["id"] for row in rows if row["ai_system"] == ai_system]


def awaited_by(ctx: ReadContext, run_id: UUID) -> UUID | None:
    """The set's run that has to end before this run can start, if there is one."""
    run = ctx.find(Run, run_id)
    awaited = ctx.get(SetRun, run.request.set_run) if run and run.request.set_run else None
    return awaited.id if awaited and awaited.end is None else None


def is_settled(ctx: ReadContext, run: UUID) -> bool:
    return bool(of_a_set.end) if (of_a_set := ctx.find(SetRun, run)) else get_run(ctx, run).settled


def standing_disputes(ctx: ReadContext, ai_system: UUID) -> dict[UUID, StandingDispute]:
    """The open and upheld disputes, keyed by run."""
    system = authorize(ctx, ai_system)
    with ctx.views() as views:
        rows = run_disputes.latest(views, system.id, [state for state in DisputeState if state.stands])
    return {row["run"]: StandingDispute.model_validate(row) for row in rows}
