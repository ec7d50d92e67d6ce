"""The test sets of an AI System, and the data that lists show for each set run.

A run's stream has an event for every trial, so lists read its request and end events from here instead.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import Column, Connection, Integer, RowMapping, Select, String, Table, Uuid, func, select

from domain.conversations.set_run import Purpose, SetRun, SetRunClaimed, SetRunEnded, SetRunRequested
from domain.conversations.sets import SetCreated, SetDeleted
from domain.shared.event import Recorded
from domain.shared.text import fold
from domain.shared.window import Window
from projections.base import METADATA, Change, Delete, Insert, Projection, Rows, Update, page_by_offset, seq_column
from projections.set_run_history import RUNS, STEPS, WHOLE_SET_ENDED

SETS = Table(
    "view_sets",
    METADATA,
    Column("id", Uuid, primary_key=True),
    Column("ai_system", Uuid, nullable=False, index=True),
    Column("agent", String, nullable=False),
    seq_column(),
)
SCORES = Table(
    "view_set_scores",
    METADATA,
    Column("id", Uuid, primary_key=True),
    Column("organization", Uuid, nullable=False),
    Column("requested_by", String, nullable=False),
    Column("request", String, nullable=False),
    Column("claims", Integer, nullable=False),
    Column("ending", String),
)


def project(recorded: Recorded) -> Iterator[Change]:
    this = {"id": recorded.subject}
    match event := recorded.data:
        case SetCreated():
            yield Insert(
                SETS, {**this, "ai_system": recorded.ai_system, "agent": fold(event.agent), "seq": recorded.seq}
            )
        case SetDeleted():
            yield Delete(SETS, this)
        case SetRunRequested():
            who = {"organization": recorded.organization, "requested_by": recorded.actor}
            yield Insert(SCORES, {**this, **who, "request": event.model_dump_json(), "claims": 0})
        case SetRunClaimed():
            yield Update(SCORES, this, {"claims": event.claim})
        case SetRunEnded():
            yield Update(SCORES, this, {"ending": event.model_dump_json()})


PROJECTION = Projection(
    "set_scores",
    1,
    (SETS, SCORES),
    project,
    events=(SetCreated, SetDeleted, SetRunRequested, SetRunClaimed, SetRunEnded),
)


def count(connection: Connection, ai_system: UUID) -> int:
    return connection.scalar(select(func.count()).where(SETS.c.ai_system == ai_system)) or 0


def sets_of(connection: Connection, ai_system: UUID, agent: str | None, window: Window) -> Rows:
    query = select(SETS).where(SETS.c.ai_system == ai_system).order_by(SETS.c.seq)
    return page_by_offset(connection, query.where(SETS.c.agent == fold(agent)) if agent else query, window)


def runs(connection: Connection, ids: Sequence[UUID]) -> dict[UUID, SetRun]:
    """Set runs for display only. Their version is 0, so no command can record an event on one."""
    trials = select(func.count(STEPS.c.outcome)).where(STEPS.c.run == RUNS.c.id).scalar_subquery().label("trials")
    query = select(SCORES, RUNS.c.ai_system, RUNS.c.requested_at, RUNS.c.ended_at, trials).join(
        RUNS, RUNS.c.id == SCORES.c.id
    )
    found = {}
    for row in connection.execute(query.where(SCORES.c.id.in_(ids))).mappings():
        plain = {name: value for name, value in row.items() if name not in ("request", "ending")}
        end = SetRunEnded.model_validate_json(row["ending"]) if row["ending"] else None
        found[row["id"]] = SetRun(
            **plain, version=0, request=SetRunRequested.model_validate_json(row["request"]), end=end
        )
    return found


def latest_of_sets(connection: Connection, sets: Sequence[UUID]) -> dict[UUID, UUID]:
    """For each set, the latest completed run of the whole set."""
    return _newest(connection, _scored(RUNS.c.set).where(RUNS.c.set.in_(sets)))


def latest_of_versions(connection: Connection, test_set: UUID) -> dict[str, UUID]:
    return _newest(connection, _scored(RUNS.c.version).where(RUNS.c.set == test_set))


def last_ended(connection: Connection, versions: Mapping[UUID, str]) -> list[UUID]:
    """For each set, the latest run of all of it on that version that completed or ended in an error."""
    ended = (RUNS.c.set.in_(versions), WHOLE_SET_ENDED)
    place = func.row_number().over(partition_by=(RUNS.c.set, RUNS.c.version), order_by=RUNS.c.seq.desc())
    ranked = select(*RUNS.c["id", "set", "version"], place.label("place")).where(*ended).subquery()
    rows = connection.execute(select(ranked).where(ranked.c.place == 1))
    return [row.id for row in rows if versions[row.set] == row.version]


def baselines(connection: Connection, later: Sequence[UUID]) -> dict[UUID, UUID]:
    """For each of these runs, the latest finished run of its set that was requested before it, on another version."""
    run = RUNS.alias()
    earlier = (
        (RUNS.c.set == run.c.set) & (RUNS.c.version != run.c.version) & (RUNS.c.requested_at <= run.c.requested_at)
    )
    return _newest(connection, _scored(run.c.id).join_from(RUNS, run, earlier).where(run.c.id.in_(later)))


def reruns(connection: Connection, sets: Sequence[UUID]) -> list[RowMapping]:
    """Completed runs of some tests that no completed run of the whole set on their version follows, newest first.

    `after` is the latest such run of the whole set, if the version has one.
    """
    whole = RUNS.alias()
    latest = (
        select(RUNS.c.set, RUNS.c.version, func.max(RUNS.c.seq).label("seq"))
        .where(RUNS.c.set.in_(sets), RUNS.c.status == "completed", RUNS.c.purpose == "set")
        .group_by(RUNS.c.set, RUNS.c.version)
        .subquery()
    )
    query = (
        select(RUNS.c.id, RUNS.c.version, whole.c.id.label("after"))
        .select_from(RUNS)
        .outerjoin(latest, (latest.c.set == RUNS.c.set) & (latest.c.version == RUNS.c.version))
        .outerjoin(whole, (whole.c.set == latest.c.set) & (whole.c.seq == latest.c.seq))
        .where(RUNS.c.set.in_(sets), RUNS.c.status == "completed", RUNS.c.purpose == "tests")
        .where(RUNS.c.seq > func.coalesce(latest.c.seq, 0))
    )
    return list(connection.execute(query.order_by(RUNS.c.seq.desc())).mappings())


def latest_of_purpose(connection: Connection, sets: Sequence[UUID], purpose: Purpose, most: int) -> list[UUID]:
    """The `most` latest completed runs of each set, newest first."""
    place = func.row_number().over(partition_by=RUNS.c.set, order_by=RUNS.c.seq.desc()).label("place")
    query = select(RUNS.c.id, place).where(RUNS.c.set.in_(sets), RUNS.c.status == "completed")
    ranked = query.where(RUNS.c.purpose == purpose).subquery()
    return list(connection.scalars(select(ranked.c.id).where(ranked.c.place <= most).order_by(ranked.c.place)))


def _scored(key: Any) -> Select[*tuple[Any, ...]]:
    place = func.row_number().over(partition_by=key, order_by=RUNS.c.seq.desc())
    query = select(key.label("key"), RUNS.c.id.label("run"), place.label("place"))
    return query.where(RUNS.c.status == "completed", RUNS.c.purpose == "set")


def _newest(connection: Connection, scored: Select[*tuple[Any, ...]]) -> dict[Any, UUID]:
    ranked = scored.subquery()
    return {
        row.key: row.run for row in connection.execute(select(ranked.c.key, ranked.c.run).where(ranked.c.place == 1))
    }
