"""The answers that people have given about unsure items."""

from collections.abc import Iterator
from uuid import UUID

from sqlalchemy import Column, Connection, Index, String, Table, Uuid, select

from domain.judgements.settlement import ItemSettled, SettlementDropped, SettlementEvent
from domain.shared.event import Recorded
from domain.shared.window import Window
from projections.base import METADATA, Change, Insert, Projection, Rows, Update, page, seq_column

SETTLEMENTS = Table(
    "view_settlements",
    METADATA,
    Column("id", Uuid, primary_key=True),
    Column("ai_system", Uuid, nullable=False),
    Column("state", String, nullable=False),
    seq_column(),
    Index("view_settlements_in_order", "ai_system", "seq"),
)


def project(recorded: Recorded) -> Iterator[Change]:
    this, event = {"id": recorded.subject}, recorded.data
    state = event.state if isinstance(event, SettlementDropped) else "proposed"
    values = {"state": "settled" if isinstance(event, ItemSettled) else state}
    if recorded.version == 1:
        yield Insert(SETTLEMENTS, {**this, **values, "ai_system": recorded.ai_system, "seq": recorded.seq})
    else:
        yield Update(SETTLEMENTS, this, values)


PROJECTION = Projection("settlements", 1, (SETTLEMENTS,), project, events=(SettlementEvent,))


def of_system(connection: Connection, ai_system: UUID, state: str | None, window: Window) -> Rows:
    query = select(SETTLEMENTS).where(SETTLEMENTS.c.ai_system == ai_system)
    return page(connection, query.where(SETTLEMENTS.c.state == state) if state else query, window, newest_first=True)
