"""Counts over many AI Systems at once. It has no tables of its own."""

from collections.abc import Collection
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, RowMapping, Select, String, case, cast, func, select

from domain.runs.dispute import DisputeState
from domain.runs.verdict import Verdict
from projections.control_log import LOG
from projections.controls_list import CONTROLS
from projections.run_disputes import LATEST
from projections.run_history import RUNS
from projections.tests_list import MAPPINGS, TESTS
from projections.timeline import TIMELINE

_IS_DISPUTED = LATEST.c.state.in_([DisputeState.OPEN, DisputeState.UPHELD])
_IS_IN_ERROR = TESTS.c.latest_verdict == Verdict.ERROR

StillFailing = Collection[UUID]
"""The tests with a failure that no pass has cleared, although their latest run did not fail."""


def _is_failing(still: StillFailing) -> ColumnElement[bool]:
    return (TESTS.c.latest_verdict == Verdict.FAILED) | (~_IS_IN_ERROR & TESTS.c.id.in_(still))


def _failed_before_error(still: StillFailing) -> ColumnElement[bool]:
    """Cancelling a run is enough to make an error, and that must not hide the failure before it."""
    return _IS_IN_ERROR & TESTS.c.id.in_(still)


def _how_many(condition: ColumnElement[bool]) -> ColumnElement[Any]:
    return func.count(case((condition, 1)))


def control_counts(connection: Connection, systems: Collection[UUID], still: StillFailing) -> list[RowMapping]:
    """How many Controls are alike in all that the portfolio tells apart. `frameworks` is JSON."""
    each = _each_control(systems, still).subquery()
    return list(connection.execute(select(each, func.count().label("number")).group_by(*each.c)).mappings())


def each_control(connection: Connection, system: UUID, still: StillFailing) -> list[RowMapping]:
    """The same facts, for each Control of one AI System."""
    query = _each_control([system], still).add_columns(*CONTROLS.c["id", "code", "name", "assignee"])
    return list(connection.execute(query.order_by(CONTROLS.c.seq)).mappings())


def _each_control(systems: Collection[UUID], still: StillFailing) -> Select[*tuple[Any, ...]]:
    has_passed = (
        (TESTS.c.latest_verdict == Verdict.PASSED) & TESTS.c.id.not_in(still) & ~func.coalesce(_IS_DISPUTED, False)
    )
    return (
        select(
            *CONTROLS.c["ai_system", "status", "stale", "review_interval_days"],
            cast(CONTROLS.c.frameworks, String).label("frameworks"),
            case((CONTROLS.c.review_interval_days.is_not(None), CONTROLS.c.reviewed_at)).label("reviewed_at"),
            (_how_many(_is_failing(still)) > 0).label("is_failing"),
            (func.count(TESTS.c.settled_at) > 0).label("is_tested"),
            (_how_many(has_passed) == func.count(TESTS.c.id)).label("all_passed"),
        )
        .outerjoin_from(CONTROLS, MAPPINGS, MAPPINGS.c.control == CONTROLS.c.id)
        .outerjoin(TESTS, (TESTS.c.id == MAPPINGS.c.test) & ~TESTS.c.archived)
        .outerjoin(LATEST, LATEST.c.run == TESTS.c.latest_run)
        .where(CONTROLS.c.ai_system.in_(systems))
        .group_by(CONTROLS.c.id)
    )


def status_changes(connection: Connection, system: UUID, since: datetime) -> list[RowMapping]:
    """Newest first. A Control's creation is a change `from` None."""
    query = select(*LOG.c["control", "time", "from", "to"]).join(CONTROLS, CONTROLS.c.id == LOG.c.control)
    query = query.where(CONTROLS.c.ai_system == system, LOG.c.kind.in_(["created", "status_changed"]))
    return list(connection.execute(query.where(LOG.c.time >= since).order_by(LOG.c.seq.desc())).mappings())


def test_counts(connection: Connection, systems: Collection[UUID], still: StillFailing) -> list[RowMapping]:
    query = (
        select(
            TESTS.c.ai_system,
            func.count().label("tests"),
            _how_many(_is_failing(still)).label("failing_tests"),
            _how_many(_IS_IN_ERROR).label("tests_in_error"),
            _how_many(_failed_before_error(still)).label("tests_failed_before_error"),
            _how_many(_IS_DISPUTED).label("disputed_tests"),
            func.max(TESTS.c.settled_at).label("last_verdict_at"),
        )
        .outerjoin_from(TESTS, LATEST, LATEST.c.run == TESTS.c.latest_run)
        .where(TESTS.c.ai_system.in_(systems), ~TESTS.c.archived)
    )
    return list(connection.execute(query.group_by(TESTS.c.ai_system)).mappings())


def failing_tests(
    connection: Connection, systems: Collection[UUID], still: StillFailing, most: int
) -> list[RowMapping]:
    """The first few of each AI System."""
    place = func.row_number().over(partition_by=TESTS.c.ai_system, order_by=TESTS.c.seq).label("place")
    query = select(*TESTS.c["ai_system", "name"], place).where(TESTS.c.ai_system.in_(systems), ~TESTS.c.archived)
    each = query.where(_is_failing(still)).subquery()
    return list(connection.execute(select(each).where(each.c.place <= most).order_by(each.c.place)).mappings())


def disputed_passes(connection: Connection, system: UUID) -> list[datetime]:
    """When each was requested, without drafts."""
    query = select(RUNS.c.requested_at).join(LATEST, LATEST.c.run == RUNS.c.id).where(LATEST.c.ai_system == system)
    return list(connection.scalars(query.where(_IS_DISPUTED, ~RUNS.c.draft, RUNS.c.verdict == Verdict.PASSED)))


def not_passed_since_failing(connection: Connection, system: UUID, still: StillFailing) -> list[str]:
    """The codes of these tests."""
    query = select(TESTS.c.code).where(TESTS.c.ai_system == system, ~TESTS.c.archived)
    query = query.where(_is_failing(still) | _failed_before_error(still))
    return list(connection.scalars(query.order_by(TESTS.c.seq)))


def last_seq(connection: Connection, organization: UUID) -> int:
    return connection.scalar(select(func.max(TIMELINE.c.seq)).where(TIMELINE.c.organization == organization)) or 0


def changes_after(connection: Connection, organization: UUID, seq: int) -> list[RowMapping]:
    """Each AI System that has had an event since, and None for the organization, with the last such `seq`."""
    column = TIMELINE.c
    erasures = _how_many(column.kind == "erasure").label("erasures")
    query = select(column.ai_system, func.max(column.seq).label("seq"), erasures)
    query = query.where(column.organization == organization, column.seq > seq)
    return list(connection.execute(query.group_by(column.ai_system)).mappings())
