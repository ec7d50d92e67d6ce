"""The runs of each test set, and how far each of their trials has got."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from uuid import UUID

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Connection,
    Double,
    Index,
    Integer,
    RowMapping,
    String,
    Table,
    Uuid,
    func,
    select,
)

from domain.conversations.set_run import Purpose, ResultRecorded, SetRunEnded, SetRunRequested, TrialProgress
from domain.conversations.sets import TestSet
from domain.shared.event import Recorded
from domain.shared.window import Window
from projections.ai_systems import SYSTEMS
from projections.base import METADATA, Change, Insert, Instant, Projection, Referred, Rows, Update, page, seq_column

RUNS = Table(
    "view_set_runs",
    METADATA,
    Column("id", Uuid, primary_key=True),
    Column("ai_system", Uuid, nullable=False),
    Column("set", Uuid, nullable=False),
    Column("purpose", String, nullable=False),
    Column("version", String, nullable=False),
    Column("status", String, nullable=False, index=True),
    Column("job", String),
    Column("requested_at", Instant, nullable=False),
    Column("ended_at", Instant),
    seq_column(),
    Index("view_set_runs_in_order", "set", "seq"),
)
STEPS = Table(
    "view_set_steps",
    METADATA,
    Column("run", Uuid, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("stage", String, nullable=False),
    Column("version", String, nullable=False),
    Column("test", Integer, nullable=False),
    Column("trial", Integer, nullable=False),
    Column("outcome", String),
    Column("seconds", Double, nullable=False),
    Column("first_token_seconds", Double),
    Column("usage", JSON, nullable=False),
    Column("conversation", Referred, nullable=False),
)
_OPEN = "open"
WHOLE_SET_ENDED = (RUNS.c.purpose == "set") & RUNS.c.status.in_(("completed", "error"))
"""The runs that say how a set stands, to a Metric Test and on the Overview."""


def project(recorded: Recorded) -> Iterator[Change]:
    match event := recorded.data:
        case SetRunRequested() if recorded.ai_system:
            what = {
                "set": TestSet.id_of(recorded.ai_system, event.set),
                "purpose": event.purpose,
                "version": event.version,
                "job": event.job,
            }
            when = {"requested_at": recorded.time, "seq": recorded.seq, "status": _OPEN}
            yield Insert(RUNS, {"id": recorded.subject, "ai_system": recorded.ai_system, **what, **when})
        case TrialProgress():
            outcome = event.outcome if isinstance(event, ResultRecorded) else None
            step = {
                "outcome": outcome,
                "conversation": event.conversation,
                **event.model_dump(include={"seconds", "first_token_seconds", "usage"}),
            }
            yield Insert(STEPS, {"run": recorded.subject, "seq": recorded.seq, **dict(event.key), **step})
        case SetRunEnded():
            yield Update(RUNS, {"id": recorded.subject}, {"status": event.status, "ended_at": recorded.time})


PROJECTION = Projection("set_runs", 2, (RUNS, STEPS), project, events=(SetRunRequested, TrialProgress, SetRunEnded))


def of_set(connection: Connection, test_set: UUID, window: Window) -> Rows:
    return page(connection, select(RUNS).where(RUNS.c.set == test_set), window, newest_first=True)


def search(
    connection: Connection,
    test_set: UUID,
    versions: Sequence[str] | None,
    purpose: Purpose | None,
    status: str | None,
    window: Window,
    *,
    newest_first: bool,
) -> tuple[Rows, int]:
    wanted = [
        RUNS.c[name] == value for name, value in (("set", test_set), ("purpose", purpose), ("status", status)) if value
    ]
    wanted += [] if versions is None else [RUNS.c.version.in_(versions)]
    total = connection.scalar(select(func.count()).select_from(RUNS).where(*wanted)) or 0
    return page(connection, select(RUNS).where(*wanted), window, newest_first=newest_first), total


def completed(
    connection: Connection, test_set: UUID, purposes: Sequence[Purpose] = ("set",), until: datetime | None = None
) -> list[RowMapping]:
    """Newest first."""
    query = select(RUNS.c.id, RUNS.c.version, RUNS.c.purpose).where(
        RUNS.c.set == test_set, RUNS.c.status == "completed"
    )
    query = query.where(RUNS.c.purpose.in_(purposes), *[RUNS.c.ended_at <= until] if until else ())
    return list(connection.execute(query.order_by(RUNS.c.seq.desc())).mappings())


def still_open(connection: Connection) -> list[RowMapping]:
    query = select(RUNS, SYSTEMS.c.organization).join(SYSTEMS, SYSTEMS.c.id == RUNS.c.ai_system)
    return list(connection.execute(query.where(RUNS.c.status == _OPEN)).mappings())


def sets_under_way(connection: Connection, ai_system: UUID, job: str) -> set[UUID]:
    """The sets of which this Job has started a run that has not ended."""
    query = select(RUNS.c.set).where(RUNS.c.status == _OPEN, RUNS.c.purpose == "set")
    return set(connection.scalars(query.where(RUNS.c.ai_system == ai_system, RUNS.c.job == job)))


def steps(connection: Connection, runs: Sequence[UUID]) -> list[RowMapping]:
    """Each trial's latest step, in the order in which the trials began."""
    rows = connection.execute(select(STEPS).where(STEPS.c.run.in_(runs)).order_by(STEPS.c.seq)).mappings()
    return list({(row["run"], row["stage"], row["version"], row["test"], row["trial"]): row for row in rows}.values())


def outcomes_on(connection: Connection, test_set: UUID, version: str, most_runs: int) -> list[RowMapping]:
    """How many `trials` each `test` has of each `outcome`, in each of the latest runs that tried this version."""
    on_version = (STEPS.c.version == version) & STEPS.c.outcome.is_not(None)
    tried = select(STEPS.c.run).where(STEPS.c.run == RUNS.c.id, on_version).exists()
    runs = select(RUNS.c.id).where(RUNS.c.set == test_set, tried).order_by(RUNS.c.seq.desc()).limit(most_runs)
    latest, keys = runs.subquery(), (STEPS.c.run, STEPS.c.test, STEPS.c.outcome)
    query = select(*keys, func.count().label("trials")).join(latest, latest.c.id == STEPS.c.run)
    return list(connection.execute(query.where(on_version).group_by(*keys)).mappings())


def cancelled_after(connection: Connection, scored: UUID, until: datetime) -> list[UUID]:
    """The later runs of the same whole set on the same version that had been cancelled by `until`."""
    run = RUNS.alias()
    later = (RUNS.c.set == run.c.set) & (RUNS.c.version == run.c.version) & (RUNS.c.seq > run.c.seq)
    query = select(RUNS.c.id).join_from(RUNS, run, later).where(run.c.id == scored, RUNS.c.purpose == "set")
    return list(connection.scalars(query.where(RUNS.c.status == "cancelled", RUNS.c.ended_at <= until)))


def last_ended(connection: Connection, test_set: UUID, version: str, until: datetime) -> UUID | None:
    """The latest run of the whole set on this version that had completed or ended in error by `until`."""
    query = select(RUNS.c.id).where(RUNS.c.set == test_set, RUNS.c.version == version)
    query = query.where(WHOLE_SET_ENDED, RUNS.c.ended_at <= until)
    return next(iter(connection.scalars(query.order_by(RUNS.c.seq.desc()).limit(1))), None)
