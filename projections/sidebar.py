"""The counts that every page of an AI System shows, in one statement. It has no tables of its own."""

from datetime import datetime
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, RowMapping, ScalarSelect, Table, bindparam, func, select

from domain.controls.review import ReviewState
from domain.exceptions.waiver import WaiverState
from domain.runs.dispute import DisputeState
from domain.runs.verdict import Verdict
from projections.controls_list import CONTROLS, REVIEWS
from projections.disputes import DISPUTES
from projections.exceptions import FOLLOWED
from projections.pending_changes import PENDING
from projections.proposals import PROPOSALS
from projections.settlements import SETTLEMENTS, UNSURE_RUNS
from projections.still_failing import MAY_LEAVE_A_FAILURE, WITH_LATEST_RUN
from projections.tests_list import TESTS
from projections.unconfirmed_procedures import UNCONFIRMED
from projections.waivers import WAIVERS


def _count(table: Table, *conditions: ColumnElement[bool]) -> ScalarSelect[int]:
    return select(func.count()).where(table.c.ai_system == bindparam("system"), *conditions).scalar_subquery()


_DECISIONS = (
    _count(REVIEWS, REVIEWS.c.state == ReviewState.OPEN)
    + _count(WAIVERS, WAIVERS.c.state == WaiverState.PENDING, WAIVERS.c.until >= bindparam("now"))
    + _count(DISPUTES, DISPUTES.c.state == DisputeState.OPEN)
    + _count(PROPOSALS, PROPOSALS.c.state == ReviewState.OPEN)
    + _count(PENDING)
)
_DOUBTFUL_PASSES = (
    select(func.count())
    .select_from(WITH_LATEST_RUN)
    .where(TESTS.c.ai_system == bindparam("system"), TESTS.c.latest_verdict == Verdict.PASSED, MAY_LEAVE_A_FAILURE)
)
_COUNTS = select(
    _count(CONTROLS).label("controls"),
    _count(TESTS, ~TESTS.c.archived, TESTS.c.latest_verdict == Verdict.FAILED).label("failing_tests"),
    _DECISIONS.label("decisions"),
    # For these, the views can only tell whether the costly counts are needed.
    (
        _count(FOLLOWED, FOLLOWED.c.open > 0)
        + _count(TESTS, ~TESTS.c.archived, UNSURE_RUNS.c.run == TESTS.c.latest_run)
        + _count(SETTLEMENTS, SETTLEMENTS.c.waiting)
        + _count(UNCONFIRMED)
        + _DOUBTFUL_PASSES.scalar_subquery()
    ).label("to_look_into"),
)


def counts(connection: Connection, ai_system: UUID, now: datetime) -> RowMapping:
    return connection.execute(_COUNTS, {"system": ai_system, "now": now}).mappings().one()
