"""The runs that decide whether a test is failing although its latest run did not fail. It has no tables of its own."""

from collections.abc import Collection
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, RowMapping, Select, bindparam, case, false, func, select

from domain.runs.dispute import DisputeState
from domain.runs.verdict import Verdict
from projections.run_disputes import LATEST
from projections.run_history import RUNS
from projections.tests_list import TESTS

_ANY_TIME = datetime.max.replace(tzinfo=UTC)
_UPHELD = (
    select(LATEST.c.should_be)
    .where(LATEST.c.run == RUNS.c.id, LATEST.c.state == DisputeState.UPHELD)
    .correlate(RUNS)
    .scalar_subquery()
)


def _runs_of(test: ColumnElement[UUID]) -> tuple[ColumnElement[bool], ...]:
    return RUNS.c.test_id == test, RUNS.c.draft == false(), RUNS.c.ended_at <= bindparam("moment")


def _since_the_first_failure() -> Select[*tuple[object, ...]]:
    """It only leaves out the runs that cannot matter. `open_failures` decides what the others mean."""
    newest_first = select(RUNS.c.seq).where(*_runs_of(TESTS.c.id)).order_by(RUNS.c.seq.desc()).limit(1).correlate(TESTS)
    latest = newest_first.with_only_columns(RUNS.c.verdict).scalar_subquery()
    cleared = newest_first.where(RUNS.c.verdict == Verdict.PASSED, RUNS.c.period_end.is_(None), _UPHELD.is_(None))
    after = func.coalesce(cleared.scalar_subquery(), 0)
    failed = (RUNS.c.verdict == Verdict.FAILED) | (_UPHELD == Verdict.FAILED)
    first = select(RUNS.c.seq).where(*_runs_of(TESTS.c.id), RUNS.c.seq > after, failed).order_by(RUNS.c.seq).limit(1)
    begins = case((latest != Verdict.FAILED, first.correlate(TESTS).scalar_subquery()))
    tests = select(TESTS.c.id, begins.label("first")).where(TESTS.c.ai_system.in_(bindparam("systems", expanding=True)))
    # So that the planner works out `first` once for each test, and not again for each run.
    starts = tests.cte().prefix_with("MATERIALIZED")
    facts = RUNS.c["test_id", "id", "verdict", "requested_at", "period", "method", "uses_period"]
    query = select(*facts, _UPHELD.label("upheld")).where(*_runs_of(starts.c.id), RUNS.c.seq >= starts.c.first)
    return query.order_by(RUNS.c.seq)


_RUNS = _since_the_first_failure()


def runs(connection: Connection, systems: Collection[UUID], moment: datetime | None) -> list[RowMapping]:
    """Oldest first, of each test whose latest run by `moment` did not fail."""
    return list(connection.execute(_RUNS, {"systems": list(systems), "moment": moment or _ANY_TIME}).mappings())
