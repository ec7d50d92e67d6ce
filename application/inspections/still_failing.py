"""The failures that a test's latest run does not show, for lists and counts. A Review reads its own from the log."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from uuid import UUID

from sqlalchemy import Connection, RowMapping

from application.inspections.schemas import OpenFailure
from domain.runs.audit_period import AuditPeriod
from domain.runs.open_failures import Outcome, counts_as, is_limited, open_failures
from domain.runs.verdict import Verdict
from projections import still_failing


def still_failing_tests(
    views: Connection, systems: Collection[UUID], moment: datetime | None = None
) -> dict[UUID, tuple[OpenFailure, ...]]:
    """By test, the open failures before a latest run that did not fail. Disputes count as they stand now."""
    runs = defaultdict(list)
    for row in still_failing.runs(views, systems, moment):
        runs[row["test_id"]].append(row)
    return {
        test: tuple(OpenFailure(run=one.run, period=one.period) for one in failures)
        for test, of_test in runs.items()
        if (failures := open_failures(list(_outcomes(of_test))))
    }


def _outcomes(runs: Sequence[RowMapping]) -> Iterator[Outcome]:
    """A latest run that should have failed is left out, since lists show it as disputed."""
    for row in runs[:-1] if runs[-1]["upheld"] == Verdict.FAILED else runs:
        if (verdict := counts_as(row["verdict"], row["upheld"])) != Verdict.ERROR:
            period = row["period"] and AuditPeriod.model_validate(row["period"])
            limited = is_limited(row["method"], row["uses_period"])
            yield Outcome(row["id"], verdict == Verdict.FAILED, row["requested_at"], period, limited)
