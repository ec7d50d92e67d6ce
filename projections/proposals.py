"""The proposals of an AI System."""

from collections.abc import Iterator
from uuid import UUID

from sqlalchemy import Column, Connection, Index, String, Table, Uuid, select

from domain.assistant.proposal import ProposalDecided, ProposalMade
from domain.controls.review import ReviewState
from domain.shared.event import Recorded
from domain.shared.window import Window
from projections.base import METADATA, Change, Insert, Projection, Rows, Update, page, seq_column

PROPOSALS = Table(
    "view_proposals",
    METADATA,
    Column("id", Uuid, primary_key=True),
    Column("ai_system", Uuid, nullable=False),
    Column("state", String, nullable=False),
    seq_column(),
    Index("view_proposals_in_order", "ai_system", "seq"),
)


def project(recorded: Recorded) -> Iterator[Change]:
    match event := recorded.data:
        case ProposalMade():
            where = {"ai_system": recorded.ai_system, "seq": recorded.seq}
            yield Insert(PROPOSALS, {"id": recorded.subject, "state": ReviewState.OPEN, **where})
        case ProposalDecided():
            yield Update(PROPOSALS, {"id": recorded.subject}, {"state": event.state})


PROJECTION = Projection("proposals", 1, (PROPOSALS,), project, events=(ProposalMade, ProposalDecided))


def of_system(connection: Connection, ai_system: UUID, state: ReviewState | None, window: Window) -> Rows:
    query = select(PROPOSALS).where(PROPOSALS.c.ai_system == ai_system)
    return page(connection, query.where(PROPOSALS.c.state == state) if state else query, window, newest_first=True)
