"""Which later passes clear a failure."""

from datetime import UTC, datetime
from uuid import uuid4

import pytest

from domain.runs.audit_period import AuditPeriod
from domain.runs.open_failures import Outcome, open_failures

MAY, LATER = datetime(2026, 5, 10, tzinfo=UTC), datetime(2027, 1, 5, tzinfo=UTC)


def months(first, length=1):
    return AuditPeriod.of_months(2026, first, length)


def failed(period=None, at=LATER):
    return Outcome(uuid4(), True, at, period)


def passed(period=None, at=LATER, is_limited=True):
    return Outcome(uuid4(), False, at, period, is_limited and period is not None)


@pytest.mark.parametrize(
    ("failure", "passes", "is_cleared"),
    [
        (failed(months(4, 3)), [passed(months(2))], False),
        (failed(months(4, 3)), [passed(months(2), is_limited=False)], False),
        (failed(months(4, 3)), [passed(months(4)), passed(months(6))], False),
        (failed(months(4, 3)), [passed(months(4)), passed(months(5, 2))], True),
        (failed(months(4, 3)), [passed()], True),
        (failed(months(4, 3), MAY), [passed(months(4, 3), MAY)], True),
        (failed(at=MAY), [passed(months(2))], False),
        (failed(at=MAY), [passed(months(2), is_limited=False)], True),
        (failed(at=MAY), [passed(months(5))], True),
        (failed(at=MAY), [passed()], True),
    ],
)
def test_only_later_passes_that_tested_the_same_clear_a_failure(failure, passes, is_cleared):
    assert open_failures([failure, *passes]) == ([] if is_cleared else [failure])
    assert open_failures([*passes, failure]) == [failure]


def test_each_period_has_its_newest_failure():
    outcomes = [failed(months(1)), failed(months(2)), failed(months(1))]
    assert open_failures(outcomes) == [outcomes[2], outcomes[1]]
