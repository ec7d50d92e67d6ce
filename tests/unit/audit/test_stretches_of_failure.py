from datetime import UTC, datetime
from uuid import UUID

from domain.audit.after_failure import stretches_of_failure
from domain.audit.observation import RunFact
from domain.runs.audit_period import AuditPeriod

NOW = datetime(2027, 1, 1, tzinfo=UTC)


def stretches(*runs):
    """Each run is a verdict, and perhaps the months from and before which it tests. Gives the runs' places."""

    def fact(place, verdict, *months):
        edges = [datetime(2026, month, 1, tzinfo=UTC) for month in months]
        period = AuditPeriod(start=edges[0], end=edges[1]) if edges else None
        times = {"requested_at": NOW, "ended_at": NOW}
        return RunFact(id=UUID(int=place), verdict=verdict, triggered_by=UUID(int=0), period=period, **times)

    found = stretches_of_failure(fact(place, *run) for place, run in enumerate(runs))
    return [([one.id.int for one in failures], passed and passed.id.int) for failures, passed in found]


def test_the_failure_of_a_period_lasts_until_passes_cover_it():
    failed, others = ("failed", 4, 6), [("passed", 1, 4), ("passed", 4, 5)]
    assert stretches(failed, *others) == [([0], None)]
    assert stretches(failed, *others, ("passed", 5, 6)) == [([0], 3)]


def test_a_pass_that_looked_only_at_another_time_does_not_end_a_failure_with_no_period():
    assert stretches(("failed",), ("passed", 1, 4), ("passed",)) == [([0], 2)]


def test_each_period_has_its_own_stretch_and_a_pass_with_no_period_ends_all():
    failed = [("failed", 4, 5), ("failed", 5, 6), ("failed", 6, 7)]
    assert stretches(*failed, ("passed", 5, 6), ("passed",)) == [([1], 3), ([0, 2], 4)]
