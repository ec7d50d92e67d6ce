from datetime import UTC, datetime

import pytest
from pydantic import TypeAdapter, ValidationError

from domain.runs.audit_period import GivenPeriod
from domain.shared.errors import Invalid

given = TypeAdapter(GivenPeriod).validate_python


@pytest.mark.parametrize(
    ("text", "start", "end", "words"),
    [
        ("2026", "2026-01-01", "2027-01-01", "2026"),
        (" 2026-q4 ", "2026-10-01", "2027-01-01", "2026-Q4"),
        ("2026Q1", "2026-01-01", "2026-04-01", "2026-Q1"),
        ("2028-02", "2028-02-01", "2028-03-01", "2028-02"),
        ("2026-07-01..2026-09-30", "2026-07-01", "2026-10-01", "2026-Q3"),
        ("2026-08-01 .. 2026-10-31", "2026-08-01", "2026-11-01", "2026-08-01..2026-10-31"),
        ("2026-07-04", "2026-07-04", "2026-07-05", "2026-07-04"),
        ({"start": "2026-07-01", "end": "2026-08-01T02:00+02:00"}, "2026-07-01", "2026-08-01", "2026-07"),
        (
            {"start": "2026-07-01T00:00-04:00", "end": "2026-07-02"},
            "2026-07-01T04:00",
            "2026-07-02",
            "2026-07-01T04:00:00Z..2026-07-02T00:00:00Z",
        ),
    ],
)
def test_a_period_is_read_in_utc_and_both_its_words_and_its_json_give_it_back(text, start, end, words):
    period = given(text)
    assert [period.start, period.end] == [datetime.fromisoformat(one).replace(tzinfo=UTC) for one in (start, end)]
    assert period.words == words
    assert given(words) == given(period.model_dump(mode="json")) == period


@pytest.mark.parametrize(
    ("text", "said"),
    [
        *((one, "2026-Q3") for one in ("", "Q3", "2026-Q5", "2026-13", "2026-02-30", "0000", "9999", "2026-07-01..")),
        ("2026-07-01T00:00..2026-07-02T00:00", "2026-Q3"),
        ("2026-09-30..2026-07-01", "end after it starts"),
        ({"start": "2026-07-01", "end": "2026-07-01"}, "end after it starts"),
        ({"start": "2026-07-01T00:00", "end": "2026-08-01"}, "with its zone"),
        ({"start": "2026-07-01"}, "`start` and `end`"),
        (2026, "a text"),
    ],
)
def test_what_is_no_period_is_refused_with_the_forms_that_are(text, said):
    with pytest.raises(ValidationError, match=said):
        given(text)


def test_neighbouring_periods_do_not_overlap_and_months_cover_a_quarter_only_without_a_gap():
    quarter, months = given("2026-Q3"), [given(f"2026-0{month}") for month in (9, 7, 8)]
    assert quarter.overlaps(given("2026")) and not quarter.overlaps(given("2026-10"))
    assert quarter.is_covered_by(months) and not quarter.is_covered_by(months[:2])


def test_a_period_that_has_not_begun_cannot_be_tested():
    given("2026-Q3").require_begun(datetime(2026, 7, 1, 0, 1, tzinfo=UTC))
    with pytest.raises(Invalid, match="has not begun"):
        given("2026-Q3").require_begun(datetime(2026, 6, 30, tzinfo=UTC))
