"""Finding the settlement of an item, and showing it."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from math import inf
from typing import cast, get_args
from uuid import UUID

from application.examiner.each.settled import standing_settlements
from application.identity.queries import name_of
from application.judgements.schemas import SettlementView
from application.read_context import ReadContext
from domain.judgements.judgement import Answer
from domain.judgements.settlement import ItemAnswer, SettledContent, Settlement, SettlementState
from domain.retention.retention import Erased
from domain.runs.run import Run
from domain.shared.event import Aggregate, Recorded, Reference, fold_event
from domain.shared.text import one_line


def by_item(ctx: ReadContext, ai_system: UUID) -> dict[str, Settlement]:
    """Keyed by the item's digest."""
    states = reversed(get_args(SettlementState))
    return {content.item: one for state in states for one, content in standing_settlements(ctx, ai_system, state)}


def as_used_by(run: Run, answer: Answer, history: Sequence[Recorded]) -> Settlement | None:
    """The answer that a run used, and what became of it. The item may have been answered anew since."""
    state: Aggregate | None = None
    used, end = None, run.ended_seq or inf
    for recorded in history:
        is_new = isinstance(recorded.data, ItemAnswer) and not (state and cast(Settlement, state).stands)
        if is_new and recorded.seq > end:
            break
        state = now = cast(Settlement, fold_event(state, recorded))
        if now.settled_seq and now.settled_seq < end and now.given.answer is answer:
            used = now
    return used


def content_of(ctx: ReadContext, settlement: Settlement) -> SettledContent | None:
    content = ctx.content(settlement.given.item)
    return SettledContent.model_validate_json(content) if content else None


def references_of(settlement: Settlement) -> list[Reference | None]:
    steps = (settlement.approval, settlement.withdrawal, settlement.drop)
    return [settlement.given.item, settlement.given.reason, *(step.words for step in steps if step)]


def show_settlement(ctx: ReadContext, settlement: Settlement) -> SettlementView:
    given, content = settlement.given, content_of(ctx, settlement)
    awaits = settlement.awaits if content else None
    asked_by = settlement.withdrawal.by if settlement.withdrawal else settlement.answered_by
    return SettlementView(
        id=settlement.id,
        version=settlement.version,
        state=settlement.state,
        awaits=awaits,
        asked_by=asked_by if awaits else None,
        run=given.run,
        trial=given.trial,
        item=given.number if content and not ctx.find(Erased, Erased.id_of(given.run)) else None,
        test=given.test,
        question=content.question if content else None,
        answer=given.answer,
        reason=ctx.text(given.reason),
        answered_by=settlement.answered_by,
        answered_at=settlement.answered_at,
        approved_by=settlement.approval.by if settlement.approval else None,
        account="\n".join(_account(ctx, settlement)),
    )


def _account(ctx: ReadContext, settlement: Settlement) -> Iterator[str]:
    def said(actor: str, did: str, at: datetime, words: Reference | None) -> str:
        # Quoted on one line, so that a reason cannot pass for the next step.
        why = f": {json.dumps(one_line(ctx.text(words) or ''), ensure_ascii=False)}" if words else "."
        return f"{name_of(ctx, actor)} {did} on {at.astimezone(UTC):%Y-%m-%d %H:%M} UTC{why}"

    given = settlement.given
    yield said(settlement.answered_by, f"answered {given.answer}", settlement.answered_at, given.reason)
    dropped = "withdrew it by upholding a dispute" if settlement.dispute else "withdrew it"
    for step, did in (
        (settlement.approval, "approved it"),
        (settlement.withdrawal, "asked to withdraw it"),
        (settlement.drop, "rejected it" if settlement.state == "rejected" else dropped),
    ):
        if step:
            yield said(step.by, did, step.at, step.words)
