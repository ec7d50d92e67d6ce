"""Runs, their reports and disputes."""

from datetime import UTC
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response

from api.rest.dependencies import Caller, IdempotentCaller, Paging, Session
from api.rest.first_client import report_for
from application.controls.schemas import ReviewDecision
from application.inspections.schemas import DefinitionEdit, NewDefinition
from application.ports.groups import TablePorts
from application.runs import adoption, commands, disputes, excerpts, history, queries, rows
from application.runs.schemas import (
    DisputeView,
    Excerpt,
    NewDispute,
    Proposal,
    Report,
    RunOptions,
    RunRow,
    RunSummary,
    RunView,
    SnapshotFile,
    Transcript,
    VerdictDay,
)
from application.shared.paging import Page, page_of_list
from domain.runs.audit_period import PeriodAsText
from domain.runs.dispute import DisputeState

disputes_router = APIRouter(tags=["Disputes"])

router = APIRouter(tags=["Runs"])

Counted = Annotated[int | None, Query(ge=1, lt=10**15)]
TrialNumber = Annotated[int | None, Query(ge=1, description="By default, the first trial that ended as the run did.")]
Tested = Annotated[PeriodAsText | None, Query(description="Only the runs that tested any part of this period.")]
ToTest = Annotated[PeriodAsText | None, Query(description="The period to test.")]


def _close(call: Session, run: UUID, dispute: UUID, state: DisputeState, decision: ReviewDecision) -> DisputeView:
    with disputes.closing(dispute, call.services.leases):
        return call.execute(disputes.close_dispute, run, dispute, state, decision, answers=call.services.answers)


@disputes_router.get("/ai-systems/{system}/disputes")
def list_disputes(call: Caller, system: UUID, window: Paging, state: DisputeState | None = None) -> Page[DisputeView]:
    return call.query(queries.list_disputes, system, state, window)


@disputes_router.post("/runs/{run}/disputes", status_code=201)
def dispute_verdict(call: IdempotentCaller, run: UUID, new: NewDispute) -> DisputeView:
    return call.execute(disputes.dispute_verdict, run, new)


@disputes_router.post("/runs/{run}/disputes/{dispute}/uphold")
def uphold_dispute(
    call: IdempotentCaller, run: UUID, dispute: UUID, decision: ReviewDecision = ReviewDecision()
) -> DisputeView:
    """Withdraws the answers that the run used. If it should have failed, opens a Review of each Executed Control."""
    return _close(call, run, dispute, DisputeState.UPHELD, decision)


@disputes_router.post("/runs/{run}/disputes/{dispute}/reject")
def reject_dispute(
    call: IdempotentCaller, run: UUID, dispute: UUID, decision: ReviewDecision = ReviewDecision()
) -> DisputeView:
    return _close(call, run, dispute, DisputeState.REJECTED, decision)


@disputes_router.post("/runs/{run}/disputes/{dispute}/withdraw")
def withdraw_dispute(call: IdempotentCaller, run: UUID, dispute: UUID) -> DisputeView:
    return _close(call, run, dispute, DisputeState.WITHDRAWN, ReviewDecision())


@router.post("/ai-systems/{system}/tests/{code}/runs", status_code=202)
def run_now(call: IdempotentCaller, system: UUID, code: str, options: RunOptions = RunOptions()) -> RunView:
    return call.execute(commands.request_run, system, code, options)


@router.get("/ai-systems/{system}/tests/{code}/runs")
def list_runs(
    call: Caller, system: UUID, code: str, window: Paging, draft: bool = False, period: Tested = None
) -> Page[RunSummary]:
    """Newest first."""
    return call.query(history.find_runs, system, code, draft, period, window)


@router.get("/ai-systems/{system}/runs")
def list_all_runs(
    call: Caller, system: UUID, window: Paging, draft: bool = False, period: Tested = None
) -> Page[RunSummary]:
    """Of all its tests, newest first."""
    return call.query(history.find_runs, system, None, draft, period, window)


@router.post("/ai-systems/{system}/draft-runs", status_code=202)
def run_draft(
    call: IdempotentCaller, system: UUID, new: NewDefinition, agent: bool = False, period: ToTest = None
) -> RunView:
    """Try a definition without saving it. A draft run touches no Control and no latest verdict."""
    return call.execute(
        commands.request_draft, system, new, RunOptions(agent=agent, period=period), sql=call.services.sql
    )


@router.post("/ai-systems/{system}/agent-tests/{code}/draft-runs", status_code=202)
def run_draft_of_test(
    call: IdempotentCaller,
    system: UUID,
    code: str,
    edit: DefinitionEdit = DefinitionEdit(),
    agent: bool = False,
    period: ToTest = None,
) -> RunView:
    """Try a test as it would be after an edit."""
    return call.execute(
        commands.request_draft_of_test,
        system,
        code,
        edit,
        RunOptions(agent=agent, period=period),
        sql=call.services.sql,
    )


@router.get("/runs/{run}")
def get_run(call: Caller, run: UUID) -> RunView:
    return call.query(queries.get_run, run)


@router.post("/runs/{run}/cancel")
def cancel_run(call: IdempotentCaller, run: UUID) -> RunView:
    """It ends as an error, which names the caller."""
    return call.execute(commands.cancel_run, run)


@router.get("/runs/{run}/report", response_model=Report)
def get_report(call: Caller, request: Request, run: UUID, trial: TrialNumber = None) -> Response:
    return report_for(request, call.query(queries.get_report, run, trial))


@router.get("/runs/{run}/exceptions")
def list_exceptions(call: Caller, run: UUID, window: Paging, trial: TrialNumber = None) -> Page[RunRow]:
    """All of them, where the report has only the first."""
    return call.query(rows.list_rows, run, "exceptions", window, trial, ports=call.services.ports(TablePorts))


@router.get("/runs/{run}/population")
def list_population(call: Caller, run: UUID, window: Paging, trial: TrialNumber = None) -> Page[RunRow]:
    """Every row and file that its checks tested."""
    return call.query(rows.list_rows, run, "population", window, trial, ports=call.services.ports(TablePorts))


@router.get("/runs/{run}/file")
def get_excerpt(
    call: Caller, run: UUID, path: str, line: Counted = None, finding: Counted = None, trial: TrialNumber = None
) -> Excerpt:
    """Lines of a retained file that the report rests on: from `line`, or around a finding's quote."""
    return call.query(excerpts.get_excerpt, run, path, line, finding, trial)


@router.get("/ai-systems/{system}/verdicts")
def count_verdicts(
    call: Caller, system: UUID, window: Paging, days: Annotated[int, Query(ge=1, le=366)] = 30
) -> Page[VerdictDay]:
    """By the day in UTC, up to today."""
    return page_of_list(call.query(queries.verdicts_by_day, system, days, UTC), window, lambda day: day)


@router.get("/runs/{run}/transcript")
def get_transcript(call: Caller, run: UUID, trial: TrialNumber = None) -> Transcript:
    return call.query(queries.get_transcript, run, trial)


@router.get("/runs/{run}/snapshot")
def list_snapshot(call: Caller, run: UUID, window: Paging) -> Page[SnapshotFile]:
    """Every file that the run could see, with its digest."""
    return call.query(queries.list_snapshot, run, window)


@router.get("/runs/{run}/procedure")
def propose_procedure(call: Caller, run: UUID) -> Proposal:
    return call.query(adoption.propose_procedure, run, sql=call.services.sql)
