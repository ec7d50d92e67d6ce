"""Each person's notifications."""

from collections.abc import Iterator
from uuid import UUID

from sqlalchemy import BigInteger, Column, Connection, String, Table, Uuid, select

from domain.control import ControlStatusChanged
from domain.event import Recorded
from projections.projection import METADATA, Change, Insert, Instant, Projection, Rows, Window, page

NOTIFICATIONS = Table(
    "view_notifications",
    METADATA,
    Column("person", Uuid, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("time", Instant, nullable=False),
    Column("kind", String, nullable=False),
    Column("message", String, nullable=False),
    Column("ai_system", Uuid),
    Column("control", String),
    Column("run", Uuid),
)


def project(recorded: Recorded) -> Iterator[Change]:
    match event := recorded.data:
        case ControlStatusChanged(cause="failed_run"):
            message = (
                f'Control {event.control} ({event.name}) is Not executed, because the test "{event.reason}" failed.'
            )
            links = {"ai_system": recorded.ai_system, "control": event.control, "run": event.run}
            what = {"kind": "control_not_executed", "message": message, **links}
            yield Insert(NOTIFICATIONS, {"person": event.assignee, "seq": recorded.seq, "time": recorded.time, **what})


PROJECTION = Projection("notifications", 1, (NOTIFICATIONS,), project)


def of_person(connection: Connection, person: UUID, window: Window) -> Rows:
    query = select(NOTIFICATIONS).where(NOTIFICATIONS.c.person == person)
    return page(connection, query, window, newest_first=True)
