"""Exceptions as they are followed from run to run, and their waivers."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Path

from api.rest.dependencies import Caller, IdempotentCaller, Paging
from application.exceptions import commands, queries, waiver_commands, waiver_queries
from application.exceptions.schemas import (
    CommentView,
    Edited,
    ExceptionEdit,
    ExceptionFilter,
    ExceptionsEdit,
    ExceptionState,
    ExceptionTotals,
    ExceptionView,
    NewComment,
    NewWaiver,
    WaiverDecision,
    WaiverView,
    WholeException,
)
from application.shared.inputs import validate
from application.shared.paging import Page
from domain.exceptions.waiver import WaiverState

router = APIRouter(prefix="/ai-systems/{system}", tags=["Exceptions"])

ExceptionId = Annotated[str, Path(max_length=64, description="Its id or its code.")]


async def _filter(
    state: ExceptionState | None = None, test: str | None = None, owner: str | None = None, overdue: bool = False
) -> ExceptionFilter:
    return validate(ExceptionFilter, {"state": state, "test": test, "owner": owner, "overdue": overdue})


@router.get("/exceptions")
def list_followed_exceptions(
    call: Caller, system: UUID, window: Paging, wanted: Annotated[ExceptionFilter, Depends(_filter)]
) -> Page[ExceptionView]:
    """In the order of the tests, and within each the oldest first. Archived tests are left out, unless one is named."""
    return call.query(queries.list_exceptions, system, wanted, window)


@router.patch("/exceptions")
def edit_exceptions(call: Caller, system: UUID, edit: ExceptionsEdit) -> Edited:
    """Set the owner, due date or link of many at once."""
    return call.execute(commands.edit_exceptions, system, edit)


@router.get("/exception-counts")
def count_exceptions(call: Caller, system: UUID, window: Paging) -> Page[ExceptionTotals]:
    """For each test that has had exceptions."""
    return call.query(queries.count_exceptions, system, window)


@router.get("/exceptions/{exception}")
def get_exception(call: Caller, system: UUID, exception: ExceptionId) -> WholeException:
    return call.query(queries.get_exception, system, exception)


@router.patch("/exceptions/{exception}")
def edit_exception(call: Caller, system: UUID, exception: ExceptionId, edit: ExceptionEdit) -> ExceptionView:
    return call.execute(commands.edit_exception, system, exception, edit)


@router.get("/exceptions/{exception}/comments")
def list_exception_comments(call: Caller, system: UUID, exception: ExceptionId, window: Paging) -> Page[CommentView]:
    return call.query(queries.list_comments, system, exception, window)


@router.post("/exceptions/{exception}/comments", status_code=201)
def comment_on_exception(call: IdempotentCaller, system: UUID, exception: ExceptionId, new: NewComment) -> CommentView:
    return call.execute(commands.comment_on_exception, system, exception, new)


@router.post("/exceptions/{exception}/waivers", status_code=201)
def request_waiver(call: IdempotentCaller, system: UUID, exception: ExceptionId, new: NewWaiver) -> WaiverView:
    """Under four-eyes a second person approves it. Otherwise it is in force at once."""
    return call.execute(waiver_commands.request_waiver, system, exception, new)


@router.get("/waivers")
def list_waivers(call: Caller, system: UUID, window: Paging, state: WaiverState | None = None) -> Page[WaiverView]:
    """Newest first."""
    return call.query(waiver_queries.list_waivers, system, state, window)


@router.get("/waivers/{waiver}")
def get_waiver(call: Caller, system: UUID, waiver: UUID) -> WaiverView:
    return call.query(waiver_queries.get_waiver, system, waiver)


@router.post("/waivers/{waiver}/approve")
def approve_waiver(
    call: IdempotentCaller, system: UUID, waiver: UUID, decision: WaiverDecision = WaiverDecision()
) -> WaiverView:
    """Runs that are requested from now on accept its exception. Earlier runs stay as they are."""
    return call.execute(waiver_commands.decide_waiver, system, waiver, True, decision)


@router.post("/waivers/{waiver}/reject")
def reject_waiver(
    call: IdempotentCaller, system: UUID, waiver: UUID, decision: WaiverDecision = WaiverDecision()
) -> WaiverView:
    return call.execute(waiver_commands.decide_waiver, system, waiver, False, decision)


@router.post("/waivers/{waiver}/revoke")
def revoke_waiver(
    call: IdempotentCaller, system: UUID, waiver: UUID, decision: WaiverDecision = WaiverDecision()
) -> WaiverView:
    """End one that is in force, or take back one that awaits a decision."""
    return call.execute(waiver_commands.revoke_waiver, system, waiver, decision)
