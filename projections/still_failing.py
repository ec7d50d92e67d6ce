"""The runs that decide whether a test is failing although its latest run did not fail. It has no tables of its own."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, RowMapping, Select, bindparam, case, false, func, select

from domain.runs.dispute import DisputeState
from domain.runs.verdict import Verdict
from projections.run_disputes import LATEST
from projections.run_history import RUNS
from projections.tests_list import TESTS

_ANY_TIME = datetime.max.replace(tzinfo=UTC)
_UPHELD = (LATEST.c.run == RUNS.c.id) & (LATEST.c.state == DisputeState.UPHELD)
_WITH_DISPUTES = RUNS.outerjoin(LATEST, _UPHELD)
_CLEARS_ALL = (RUNS.c.verdict == Verdict.PASSED) & RUNS.c.period_end.is_(None) & LATEST.c.run.is_(None)

WITH_LATEST_RUN = TESTS.join(RUNS, RUNS.c.id == TESTS.c.latest_run).outerjoin(LATEST, _UPHELD)
MAY_LEAVE_A_FAILURE = (RUNS.c.verdict != Verdict.FAILED) & ~_CLEARS_ALL


def _runs_of(test: ColumnElement[UUID]) -> tuple[ColumnElement[bool], ...]:
    return RUNS.c.test_id == test, RUNS.c.draft == false(), RUNS.c.ended_at <= bindparam("moment")


def _from_the_first_failure() -> Select[*tuple[Any, ...]]:
    """It only leaves out the runs that cannot matter. `open_failures` decides what the others mean."""
    one = select(RUNS.c.seq).select_from(_WITH_DISPUTES).where(*_runs_of(TESTS.c.id)).limit(1).correlate(TESTS)
    last = one.order_by(RUNS.c.seq.desc())
    cleared = func.coalesce(last.where(_CLEARS_ALL).scalar_subquery(), 0)
    failed = (RUNS.c.verdict == Verdict.FAILED) | (LATEST.c.should_be == Verdict.FAILED)
    first = one.where(RUNS.c.seq > cleared, failed).order_by(RUNS.c.seq).scalar_subquery()
    start = case((last.with_only_columns(MAY_LEAVE_A_FAILURE).scalar_subquery(), first)).label("start")
    # With an OFFSET, the planner works out `start` once for each test, and not again for each run.
    tests = select(TESTS.c.id, start).where(TESTS.c.id.in_(bindparam("tests", expanding=True))).offset(0).subquery()
    facts = RUNS.c["test_id", "id", "verdict", "requested_at", "period", "method", "uses_period"]
    query = select(*facts, LATEST.c.should_be.label("upheld")).select_from(_WITH_DISPUTES)
    return query.where(*_runs_of(tests.c.id), RUNS.c.seq >= tests.c.start).order_by(RUNS.c.seq)


_RUNS = _from_the_first_failure()
_TESTS = (
    select(TESTS.c.id)
    .select_from(WITH_LATEST_RUN)
    .where(TESTS.c.ai_system.in_(bindparam("systems", expanding=True)))
    .where(MAY_LEAVE_A_FAILURE | (TESTS.c.latest_run_at > bindparam("moment")))
)


def runs(connection: Connection, systems: Collection[UUID], moment: datetime | None) -> list[RowMapping]:
    """Oldest first, of each test whose latest run by `moment` did not fail.

    The tests are found first. As one statement for a whole portfolio, PostgreSQL took most of a second to compile it.
    """
    until = {"moment": moment or _ANY_TIME}
    tests = list(connection.scalars(_TESTS, until | {"systems": list(systems)}))
    return list(connection.execute(_RUNS, until | {"tests": tests}).mappings()) if tests else []
