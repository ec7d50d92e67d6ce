"""Judged items, and people's answers about the unsure ones."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Path, Query, Response

from api.item_files import BINARY, file_download
from api.rest.dependencies import Caller, IdempotentCaller, Paging
from api.rest.runs import Counted, TrialNumber
from application.judgements import commands, queries
from application.judgements.schemas import (
    ItemView,
    NewSettlement,
    RunProgress,
    SettlementDecision,
    SettlementView,
    WholeItem,
)
from application.runs import excerpts
from application.shared.paging import Page
from domain.judgements.judgement import Answer
from domain.judgements.settlement import SettlementState

router = APIRouter(tags=["Judgements"])

ItemNumber = Annotated[int, Path(ge=1, lt=10**15)]
Waiting = Annotated[bool, Query(description="Only those that wait for a second person.")]
_A_FILE = {"content": {BINARY: {"schema": {"type": "string", "format": "binary"}}}}


@router.get("/runs/{run}/progress")
def get_progress(call: Caller, run: UUID) -> RunProgress:
    return call.query(queries.get_progress, run, notes=call.services.vault)


@router.get("/runs/{run}/items")
def list_items(
    call: Caller,
    run: UUID,
    window: Paging,
    answer: Answer | None = None,
    check: Counted = None,
    trial: TrialNumber = None,
) -> Page[ItemView]:
    """All that its `each` checks judged. In each check, exceptions come first and then the unsure."""
    return call.query(queries.list_items, run, answer, check, trial, window)


@router.get("/runs/{run}/items/{number}")
def get_item(call: Caller, run: UUID, number: ItemNumber, trial: TrialNumber = None) -> WholeItem:
    return call.query(queries.get_item, run, number, trial)


@router.get("/runs/{run}/items/{number}/file", response_class=Response, responses={200: _A_FILE})
def download_item(call: Caller, run: UUID, number: ItemNumber, trial: TrialNumber = None) -> Response:
    """The retained original of a file that the judge could not be given, for a person who may settle it."""
    return file_download(*call.query(excerpts.original_of_item, run, number, trial))


@router.post("/runs/{run}/items/{number}/settlement", status_code=201)
def settle_item(
    call: IdempotentCaller, run: UUID, number: ItemNumber, new: NewSettlement, trial: TrialNumber = None
) -> SettlementView:
    """Answer an unsure item. Under four-eyes a second person approves that. The run stays; later runs use it."""
    return call.execute(commands.settle_item, run, number, trial, new)


@router.get("/ai-systems/{system}/settlements")
def list_settlements(
    call: Caller, system: UUID, window: Paging, state: SettlementState | None = None, waiting: Waiting = False
) -> Page[SettlementView]:
    return call.query(queries.list_settlements, system, state, waiting, window)


@router.get("/settlements/{settlement}")
def get_settlement(call: Caller, settlement: UUID) -> SettlementView:
    return call.query(queries.get_settlement, settlement)


@router.post("/settlements/{settlement}/approve")
def approve_settlement(call: IdempotentCaller, settlement: UUID, decision: SettlementDecision) -> SettlementView:
    """Approve what it `awaits`: the answer, or its withdrawal."""
    return call.execute(commands.decide_settlement, settlement, True, decision)


@router.post("/settlements/{settlement}/reject")
def reject_settlement(call: IdempotentCaller, settlement: UUID, decision: SettlementDecision) -> SettlementView:
    return call.execute(commands.decide_settlement, settlement, False, decision)


@router.post("/settlements/{settlement}/withdraw")
def withdraw_settlement(call: IdempotentCaller, settlement: UUID, decision: SettlementDecision) -> SettlementView:
    """Under four-eyes, a `no` stays in force until a second person approves its withdrawal."""
    return call.execute(commands.withdraw_settlement, settlement, decision)
