"""The failures that a test's latest run does not show, for lists and counts. A Review reads its own from the log."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from sqlalchemy import Connection

from application.inspections.schemas import OpenFailure
from domain.runs.audit_period import AuditPeriod
from domain.runs.open_failures import Outcome, counts_as, is_limited, open_failures
from domain.runs.verdict import Verdict
from projections import still_failing


def still_failing_tests(
    views: Connection, systems: Collection[UUID], moment: datetime | None = None
) -> dict[UUID, tuple[OpenFailure, ...]]:
    """The open failures of each test that has some, although its latest run did not fail. Disputes count as of now."""
    outcomes = defaultdict(list)
    for row in still_failing.runs(views, systems, moment):
        if (verdict := counts_as(row["verdict"], row["upheld"])) != Verdict.ERROR:
            period = row["period"] and AuditPeriod.model_validate(row["period"])
            limited = is_limited(row["method"], row["uses_period"])
            outcome = Outcome(row["id"], verdict == Verdict.FAILED, row["requested_at"], period, limited)
            outcomes[row["test_id"]].append(outcome)
    return {
        test: tuple(OpenFailure(run=one.run, period=one.period) for one in failures)
        for test, of_test in outcomes.items()
        if (failures := open_failures(of_test))
    }
