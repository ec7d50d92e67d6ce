"""Run history, and the runs that still need a worker."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Double,
    Index,
    RowMapping,
    String,
    Table,
    Uuid,
    and_,
    func,
    or_,
    select,
    true,
    type_coerce,
    union_all,
)

from domain.controls.enforcement import EnforcementApplied
from domain.inspections.base import Test
from domain.runs.audit_period import AuditPeriod
from domain.runs.run import RunClaimed, RunEnded, RunRequested, RunRequeued, RunStatus, changes_controls, status_after
from domain.runs.verdict import Method, Verdict
from domain.shared.event import Recorded
from domain.shared.period import Period
from domain.shared.window import EVERYTHING, Window
from projections.base import (
    METADATA,
    Change,
    Delete,
    Insert,
    Instant,
    Projection,
    Rows,
    Update,
    page,
    seq_column,
    within,
)
from projections.run_cautions import CAUTIONS, counts_for
from projections.tests_list import TESTS
from projections.unreviewed_runs import UNREVIEWED

RUNS = Table(
    "view_runs",
    METADATA,
    Column("id", Uuid, primary_key=True),
    Column("test_id", Uuid),
    Column("test", String),
    Column("name", String, nullable=False),
    Column("ai_system", Uuid, nullable=False),
    Column("draft", Boolean, nullable=False),
    Column("status", String, nullable=False),
    Column("verdict", String),
    Column("error_code", String),
    Column("method", String, nullable=False),
    Column("triggered_by", Uuid, nullable=False),
    Column("trigger_label", String, nullable=False),
    Column("job", String),
    Column("requested_at", Instant, nullable=False),
    Column("ended_at", Instant),
    Column("duration_seconds", Double),
    Column("definition_version", BigInteger),
    Column("period", JSON(none_as_null=True)),
    # The same again, to select by.
    Column("period_start", Instant),
    Column("period_end", Instant),
    # Whether the run has a period, and its procedure uses it.
    Column("uses_period", Boolean, nullable=False),
    seq_column(),
    Index("view_runs_of_system", "ai_system", "draft", "seq"),
    Index("view_runs_in_order", "test_id", "draft", "seq"),
    Index("view_runs_in_time", "ai_system", "requested_at"),
)
# A run stays here until it has ended and, if it failed, the failure has been applied to its Controls.
OPEN = Table(
    "view_open_runs",
    METADATA,
    Column("id", Uuid, primary_key=True),
    Column("organization", Uuid, nullable=False),
    Column("ai_system", Uuid, nullable=False),
    Column("since", Instant, nullable=False),
    Column("set_run", Uuid),
)
_CAUTIONS = counts_for(RUNS.c.id)
_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


def project(recorded: Recorded) -> Iterator[Change]:
    this = {"id": recorded.subject}
    match event := recorded.data:
        case RunRequested():
            assert recorded.ai_system
            test = Test.id_of(recorded.ai_system, event.test) if event.test else None
            what = {"test_id": test, "name": event.definition.name}
            what |= event.model_dump(include={"test", "draft", "definition_version"})
            how: dict[str, object] = {
                "status": RunStatus.PENDING,
                "method": event.method,
                "triggered_by": event.trigger.person,
            }
            how |= {"trigger_label": event.trigger.label, "job": event.trigger.job}
            how["uses_period"] = event.period is not None and event.definition.procedure_uses_period
            when = {"requested_at": recorded.time, "seq": recorded.seq, **_period_columns(event.period)}
            yield Insert(RUNS, {**this, **what, **how, **when, "ai_system": recorded.ai_system})
            where = {"organization": recorded.organization, "ai_system": recorded.ai_system}
            yield Insert(OPEN, {**this, **where, "since": recorded.time, "set_run": event.set_run})
        case RunClaimed():
            yield Update(RUNS, this, {"status": RunStatus.RUNNING})
        case RunRequeued():
            yield Update(RUNS, this, {"status": RunStatus.PENDING})
            yield Update(OPEN, this, {"since": _LONG_AGO})  # No message will start it, so the sweeper does at once.
        case RunEnded():
            end = event.model_dump(include={"verdict", "error_code", "method", "duration_seconds"})
            yield Update(RUNS, this, {**end, "status": status_after(event), "ended_at": recorded.time})
            yield Update(OPEN, this, {"since": recorded.time}) if changes_controls(event) else Delete(OPEN, this)
        case EnforcementApplied():
            yield Delete(OPEN, {"id": event.run})


def _period_columns(period: AuditPeriod | None) -> dict[str, object]:
    if period is None:
        return dict.fromkeys(("period", "period_start", "period_end"))
    return {"period": period.model_dump(mode="json"), "period_start": period.start, "period_end": period.end}


PROJECTION = Projection(
    "runs", 6, (RUNS, OPEN), project, events=(RunRequested, RunClaimed, RunRequeued, RunEnded, EnforcementApplied)
)


def having_tested(tested: AuditPeriod | None) -> list[ColumnElement[bool]]:
    """The runs that tested any part of the period."""
    return [RUNS.c.period_start < tested.end, RUNS.c.period_end > tested.start] if tested else []


def of_test(connection: Connection, test: UUID, draft: bool, window: Window, tested: AuditPeriod | None = None) -> Rows:
    query = select(RUNS, *_CAUTIONS).where(RUNS.c.test_id == test, RUNS.c.draft == draft, *having_tested(tested))
    return page(connection, query, window, newest_first=True)


def of_system(connection: Connection, ai_system: UUID, draft: bool, window: Window, tested: AuditPeriod | None) -> Rows:
    query = select(RUNS, *_CAUTIONS).where(RUNS.c.ai_system == ai_system, RUNS.c.draft == draft, *having_tested(tested))
    return page(connection, query, window, newest_first=True)


def that_tested(connection: Connection, ai_system: UUID, tested: AuditPeriod) -> list[RowMapping]:
    """Oldest first, without drafts."""
    return of_system(connection, ai_system, False, EVERYTHING, tested).items[::-1]


def failures_and_recoveries(connection: Connection, ai_system: UUID) -> list[RowMapping]:
    """Each run that failed, or passed for a period, and the next that passed or failed of its test, oldest first."""
    wanted = or_(RUNS.c.verdict == Verdict.FAILED, RUNS.c.period_end.is_not(None))
    return _with_the_next(connection, ai_system, RUNS.c.verdict.in_([Verdict.PASSED, Verdict.FAILED]), wanted)


def errors_and_recoveries(connection: Connection, ai_system: UUID) -> list[RowMapping]:
    """Each run that ended in an error or has a period, and the next run of the same test, oldest first."""
    wanted = or_(RUNS.c.verdict == Verdict.ERROR, RUNS.c.period_end.is_not(None))
    return _with_the_next(connection, ai_system, RUNS.c.verdict.is_not(None), wanted)


def _with_the_next(
    connection: Connection, ai_system: UUID, counted: ColumnElement[bool], wanted: ColumnElement[bool]
) -> list[RowMapping]:
    follows = func.lag(wanted).over(partition_by=RUNS.c.test_id, order_by=RUNS.c.seq)
    marks = (wanted.label("wanted"), type_coerce(follows, Boolean).label("follows"))
    runs = select(RUNS, *marks).where(RUNS.c.ai_system == ai_system, ~RUNS.c.draft, counted).subquery()
    return list(
        connection.execute(select(runs).where(or_(runs.c.wanted, runs.c.follows)).order_by(runs.c.seq)).mappings()
    )


def failed_drafts(connection: Connection, ai_system: UUID) -> list[RowMapping]:
    """Oldest first, each with the time at which the first pass that clears it alone was requested. See `is_cleared`."""
    later = RUNS.alias()
    covers = and_(later.c.period_start <= RUNS.c.period_start, RUNS.c.period_end <= later.c.period_end)
    ignores_period = and_(later.c.method == Method.PROCEDURE, ~later.c.uses_period)
    holds_its_moment = and_(later.c.period_start <= RUNS.c.requested_at, RUNS.c.requested_at < later.c.period_end)
    clears_no_period = and_(RUNS.c.period_end.is_(None), or_(ignores_period, holds_its_moment))
    passed = select(later.c.requested_at).where(
        later.c.test_id == RUNS.c.test_id, ~later.c.draft, later.c.seq > RUNS.c.seq, later.c.verdict == Verdict.PASSED
    )
    passed = passed.where(or_(covers, clears_no_period, later.c.period_end.is_(None)))
    query = select(RUNS, passed.order_by(later.c.seq).limit(1).scalar_subquery().label("passed_at"))
    query = query.where(RUNS.c.ai_system == ai_system, RUNS.c.draft, RUNS.c.verdict == Verdict.FAILED)
    return list(connection.execute(query.order_by(RUNS.c.seq)).mappings())


def last_passes_without_period(connection: Connection, tests: Sequence[UUID], moment: datetime) -> dict[UUID, UUID]:
    """Of each test that had one by `moment`."""
    passed = (RUNS.c.verdict == Verdict.PASSED, RUNS.c.period_start.is_(None), RUNS.c.ended_at <= moment)
    newest = select(RUNS.c.id).where(RUNS.c.test_id == TESTS.c.id, ~RUNS.c.draft, *passed)
    query = select(TESTS.c.id, newest.order_by(RUNS.c.seq.desc()).limit(1).scalar_subquery())
    return {test: run for test, run in connection.execute(query.where(TESTS.c.id.in_(tests))) if run}


def passes_with_cautions(connection: Connection, ai_system: UUID, period: Period) -> list[RowMapping]:
    """Those that ended in the period, oldest first."""
    passed = (RUNS.c.ai_system == ai_system, ~RUNS.c.draft, RUNS.c.verdict == Verdict.PASSED)
    query = select(RUNS, CAUTIONS.c.caution_count).join(CAUTIONS, CAUTIONS.c.run == RUNS.c.id)
    query = query.where(*passed, CAUTIONS.c.caution_count > 0, *within(RUNS.c.ended_at, period))
    return list(connection.execute(query.order_by(RUNS.c.seq)).mappings())


def passes_without_second_examiner(connection: Connection, ai_system: UUID, period: Period) -> list[RowMapping]:
    """The agent's passes that ended in the period and were requested with the switch off, oldest first."""
    passed = (RUNS.c.ai_system == ai_system, ~RUNS.c.draft, RUNS.c.verdict == Verdict.PASSED)
    query = select(RUNS).join(UNREVIEWED, UNREVIEWED.c.run == RUNS.c.id).where(RUNS.c.method == Method.AGENT)
    query = query.where(*passed, *within(RUNS.c.ended_at, period))
    return list(connection.execute(query.order_by(RUNS.c.seq)).mappings())


def outcomes_in(connection: Connection, ai_system: UUID, period: Period) -> list[RowMapping]:
    """Each test's last run that ended in the period, with the test's counts of runs and errors in the period."""
    ended = [
        RUNS.c.ai_system == ai_system,
        ~RUNS.c.draft,
        RUNS.c.ended_at.is_not(None),
        *within(RUNS.c.ended_at, period),
    ]
    errors = func.count().filter(RUNS.c.verdict == Verdict.ERROR).label("errors")
    counted = select(RUNS.c.test_id, func.max(RUNS.c.seq).label("last"), func.count().label("runs"), errors)
    counts = counted.where(*ended).group_by(RUNS.c.test_id).subquery()
    is_last = (RUNS.c.test_id == counts.c.test_id) & ~RUNS.c.draft & (RUNS.c.seq == counts.c.last)
    return list(connection.execute(select(RUNS, counts.c.runs, counts.c.errors).join(counts, is_last)).mappings())


def newest_by(connection: Connection, tests: Sequence[UUID], moment: datetime) -> dict[UUID, list[RowMapping]]:
    """Each test's last two runs requested by `moment`, newest first. Only the newest can have been active then."""
    other = RUNS.alias()
    newest = select(other.c.id).where(other.c.test_id == TESTS.c.id, ~other.c.draft, other.c.requested_at <= moment)
    newest = newest.order_by(other.c.seq.desc()).limit(1)
    ids = (select(newest.offset(place).scalar_subquery()).where(TESTS.c.id.in_(tests)) for place in (0, 1))
    query = select(RUNS, *_CAUTIONS).where(RUNS.c.id.in_(union_all(*ids)))
    found: dict[UUID, list[RowMapping]] = {test: [] for test in tests}
    for row in connection.execute(query.order_by(RUNS.c.seq.desc())).mappings():
        found[row["test_id"]].append(row)
    return found


def in_period(connection: Connection, ai_system: UUID, period: Period) -> list[RowMapping]:
    """The runs requested in the period, without drafts."""
    query = select(RUNS, *_CAUTIONS).where(
        RUNS.c.ai_system == ai_system, ~RUNS.c.draft, *within(RUNS.c.requested_at, period)
    )
    return list(connection.execute(query.order_by(RUNS.c.seq)).mappings())


def has_any(connection: Connection, ai_systems: Sequence[UUID], span: Period, tested: AuditPeriod | None) -> bool:
    """Whether a run was requested in the span. Given `tested`, a run with a period has to have tested that instead."""
    wanted = and_(true(), *within(RUNS.c.requested_at, span))
    if tested:
        wanted = or_(and_(*having_tested(tested)), and_(wanted, RUNS.c.period_start.is_(None)))
    query = select(RUNS.c.id).where(RUNS.c.ai_system.in_(ai_systems), ~RUNS.c.draft, wanted)
    return connection.scalar(query.limit(1)) is not None


def still_open(connection: Connection) -> list[RowMapping]:
    return list(
        connection.execute(
            select(OPEN, RUNS.c.status, RUNS.c.job)
            .join(RUNS, RUNS.c.id == OPEN.c.id)
            .order_by(OPEN.c.since, RUNS.c.seq)
        ).mappings()
    )


def are_in_open_batches(connection: Connection, runs: Sequence[UUID], least: int) -> bool:
    """Whether each of the runs was started by hand with so many at once, of which some are still open."""
    other = RUNS.alias()
    same_request = (other.c.ai_system == RUNS.c.ai_system) & (other.c.requested_at == RUNS.c.requested_at)
    query = select(RUNS.c.id).join(other, same_request).outerjoin(OPEN, OPEN.c.id == other.c.id)
    query = query.where(RUNS.c.id.in_(runs), RUNS.c.job.is_(None)).group_by(RUNS.c.id)
    return set(connection.scalars(query.having(func.count() >= least, func.count(OPEN.c.id) > 0))) == set(runs)


def waiting_for(connection: Connection, set_run: UUID) -> list[UUID]:
    return list(connection.scalars(select(OPEN.c.id).where(OPEN.c.set_run == set_run)))


def verdicts_since(connection: Connection, ai_system: UUID, since: datetime) -> list[tuple[datetime, str]]:
    """The (request time, verdict) of each run requested since then, without drafts."""
    counted = (RUNS.c.ai_system == ai_system, RUNS.c.requested_at >= since, ~RUNS.c.draft, RUNS.c.verdict.is_not(None))
    return [
        (at, verdict) for at, verdict in connection.execute(select(RUNS.c.requested_at, RUNS.c.verdict).where(*counted))
    ]
