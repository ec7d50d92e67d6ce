"""A short summary of every event, for people to filter and page through."""

from collections.abc import Iterator
from uuid import UUID

from sqlalchemy import JSON, BigInteger, Column, Connection, String, Table, Uuid, or_, select

from domain.exceptions.keys import exception_code
from domain.judgements.settlement import SettlementDropped, SettlementEvent
from domain.shared.event import Recorded
from domain.shared.period import Period
from domain.shared.window import Window
from projections.base import METADATA, Change, Insert, Instant, Projection, Rows, within

TIMELINE = Table(
    "view_timeline",
    METADATA,
    Column("organization", Uuid, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("ai_system", Uuid),
    Column("time", Instant, nullable=False),
    Column("kind", String, nullable=False),
    Column("what", String, nullable=False),
    Column("actor", String, nullable=False),
    Column("subject", Uuid, nullable=False),
    Column("facts", JSON, nullable=False),
    Column("searched", String, nullable=False),
    sqlite_with_rowid=False,
)
_FACTS = (
    "test",
    "control",
    "requirement",
    "job",
    "agent",
    "set",
    "name",
    "version",
    "role",
    "verdict",
    "outcome",
    "from",
    "to",
)
"""The fields of an event that are shown, where it has them."""


def project(recorded: Recorded) -> Iterator[Change]:
    _, kind, what, *_ = recorded.data.event_type.split(".")
    data = vars(recorded.data)
    if "to" in data:
        data = data | {"from": data.get("before")}  # In Python, `from` is named `before`.
    facts = {name: str(data[name]) for name in _FACTS if name in data and isinstance(data[name], str | UUID)}
    if data.get("caution_count"):
        facts["cautions"] = str(data["caution_count"])
    if data.get("accepted_exceptions"):
        facts["accepted exceptions"] = str(data["accepted_exceptions"])
    if isinstance(data.get("exception"), int):
        facts["exception"] = exception_code(data["test"], data["exception"])
    if kind == "waiver" and "state" in data:
        facts["outcome"] = data["state"]
    if isinstance(event := recorded.data, SettlementEvent):
        facts["answer"] = event.answer
    if isinstance(event, SettlementDropped):
        facts["outcome"] = event.state + " by an upheld dispute" * bool(event.dispute)
    yield Insert(
        TIMELINE,
        {
            "organization": recorded.organization,
            "seq": recorded.seq,
            "ai_system": recorded.ai_system,
            "time": recorded.time,
            "kind": kind,
            "what": what,
            "actor": recorded.actor,
            "subject": recorded.subject,
            "facts": facts,
            "searched": _searched(*facts.values()),
        },
    )


def _searched(*values: str) -> str:
    """Each value between line breaks, so that a search matches whole values only."""
    return "\n".join(["", *values, ""]).casefold()


PROJECTION = Projection("timeline", 1, (TIMELINE,), project)


def of_system(
    connection: Connection,
    organization: UUID,
    ai_system: UUID,
    period: Period,
    window: Window,
    *,
    kind: str | None,
    actor: str | None,
    code: str | None,
) -> Rows:
    """The AI System's and the organization-wide events, newest first. The cursor is the `seq` of the first to show."""
    column = TIMELINE.c
    query = select(TIMELINE).where(
        column.organization == organization,
        or_(column.ai_system == ai_system, column.ai_system.is_(None)),
        *within(column.time, period),
    )
    if kind:
        query = query.where(column.kind == kind)
    if actor:
        query = query.where(column.actor == actor)
    if code:
        query = query.where(column.searched.contains(_searched(code), autoescape=True))
    if window.cursor:
        query = query.where(column.seq <= window.cursor)
    rows = list(connection.execute(query.order_by(column.seq.desc()).limit(window.probe)).mappings())
    return Rows(rows[: window.limit], rows[-1]["seq"] if len(rows) == window.probe else None)
