"""The literals of a check that reads no table, against the quotes beside it."""

import pytest

from domain.runs.computation import objection_with_computations
from domain.runs.finding import Outcome, QuoteResult, ValueResult

FIRST_OF_MARCH = "select date_diff('day', date '2026-03-01', as_of())"


def objection(sql, text, pass_criteria="", *, more=(), threshold=1, value=None):
    held = {"state": "holds", "detail": ""}
    computed = ValueResult(kind="value", sql=sql, op="lte", threshold=threshold, value=value, **held)
    quoted = [QuoteResult(kind="quote", path="s/a.md", text=one, **held) for one in (text, *more)]
    return objection_with_computations(Outcome.MET, [*quoted, computed], pass_criteria)


@pytest.mark.parametrize(
    "written",
    [
        *("2026-03-01", "2026-03-01T09:00Z", "2026/3/1", "01.03.2026", "03/01/26", "1-Mar-26", "20260301"),
        *("March 1st, 2026", "the 1st of March 2026", "1. März 2026", "1er mars 2026", "2026年3月1日"),
    ],
)
def test_a_date_is_found_in_its_usual_forms(written):
    assert objection(FIRST_OF_MARCH, f"Approved: {written}.") is None


@pytest.mark.parametrize(
    ("sql", "text"),
    [
        ("select 1250.5 / 12", "EUR 1.250,50 a year"),
        ("select 1250000 - 0.05 * 100", "1,250,000 less 5%"),
        ("select 45 + 3", "forty-five days and three more"),
        ("select epoch(timestamp '2026-03-01 14:30:00')", "at 2:30 pm on 1 March 2026"),
        ("select year(make_date(2026, 3, 1))", "1 March 2026"),
        ("select year(strptime('1 March 2026', '%d %B %Y'))", "on 1 March 2026"),
    ],
)
def test_numbers_times_and_other_ways_to_make_a_date_are_found_too(sql, text):
    assert objection(sql, text) is None


@pytest.mark.parametrize(
    ("sql", "text"),
    [
        *((FIRST_OF_MARCH, text) for text in ("11 March 2026", "1 May 2026", "1 March 2025", "1 of 3 risks in 2026")),
        ("select year(strptime('1 April 2026', '%d %B %Y'))", "1 March 2026"),
        ("select 30", "130 days"),
        (f"{FIRST_OF_MARCH} - 200", "1 March 2026"),
    ],
)
def test_a_literal_that_no_quote_gives_is_refused(sql, text):
    assert "in none of this finding's quotes" in objection(sql, text)


def test_the_pass_criteria_may_give_some_of_the_literals_and_not_all():
    assert objection(f"{FIRST_OF_MARCH} - 90", "1 March 2026", "Within 90 days") is None
    assert "only beside the quotes" in objection("select 90", "1 March 2026", "Within 90 days")


@pytest.mark.parametrize(
    "sql", ["select 1", "select 2026", "select 0 /* 2026-03-01 */", "select 0 -- 45", 'select 0 as "2026-03-01"']
)
def test_a_comment_or_a_part_of_a_date_is_no_use_of_a_quote(sql):
    assert "has to test those" in objection(sql, "45 days from 1 March 2026")


def test_a_quoted_number_is_not_compared_with_itself():
    assert "has to test those" in objection("select 45", "45 days", threshold=45)
    assert objection("select 45", "45 days", "At most 45 days", threshold=45) is None


def test_the_pass_criteria_may_give_the_threshold_in_other_words():
    assert objection(FIRST_OF_MARCH, "1 March 2026", "Within two weeks", threshold=14) is None


def test_a_date_is_not_joined_from_two_quotes():
    assert "uses 2026-03-01" in objection(FIRST_OF_MARCH, "Closed on 1", more=["March 2026"])


def test_a_negative_time_is_not_within_a_limit():
    assert "is negative" in objection(FIRST_OF_MARCH, "1 March 2026", "30 days", threshold=30, value=-80)
    assert objection(FIRST_OF_MARCH, "1 March 2026", threshold=0, value=-80) is None
