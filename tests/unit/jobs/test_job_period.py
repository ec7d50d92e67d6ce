from datetime import UTC, datetime
from itertools import islice

import pytest

from domain.jobs.job import Plan


def slots(schedule, zone, period, after=datetime(2026, 12, 15, tzinfo=UTC), most=2):
    plan = Plan(name="Close", tests=("AT-1",), schedule=schedule, timezone=zone, period=period)
    return [(f"{slot:%m-%d %H:%M}", plan.period_at(slot).words) for slot in islice(plan.slots_after(after), most)]


@pytest.mark.parametrize(
    ("period", "words"), [("previous_month", "2026-12"), ("previous_quarter", "2026-Q4"), ("previous_year", "2026")]
)
def test_a_slot_in_january_tests_a_period_of_the_year_before(period, words):
    assert slots("monthly at 06:00", "UTC", period)[0] == ("01-01 06:00", words)


def test_the_zones_calendar_says_which_month_was_the_previous_one():
    assert slots("0 22 31 12 *", "America/New_York", "previous_month")[0] == ("01-01 03:00", "2026-11")


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Pacific/Kiritimati"])
def test_east_of_utc_a_slot_waits_until_its_period_has_ended(zone):
    expected = [("01-01 00:00", "2026-12"), ("02-01 00:00", "2027-01")]
    assert slots("monthly", zone, "previous_month") == expected
    assert slots("monthly", zone, "previous_month", datetime(2026, 12, 31, 23, 59, tzinfo=UTC)) == expected


def test_slots_that_wait_for_the_same_end_become_one():
    found = slots("hourly", "Asia/Tokyo", "previous_month", datetime(2026, 12, 31, 13, 30, tzinfo=UTC), 3)
    assert found == [("12-31 14:00", "2026-11"), ("01-01 00:00", "2026-12"), ("01-01 01:00", "2026-12")]
