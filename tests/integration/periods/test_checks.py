"""period_start() and period_end(), from the request to the verdict."""

import json
from datetime import UTC, datetime

import pytest

from application.runs.schemas import RunOptions
from domain.shared.errors import Invalid
from tests.support.folder_runs import every, search, value
from tests.support.scripted_model import fault, finding, submit, use
from tieout.cli.local_client import LocalClient

DAYS = "id,day,ok\n1,2025-06-30,false\n2,2025-07-01,true\n3,2025-09-30,true\n4,2025-10-01,false\n"
TIMES = (
    "id,day,ok\n1,2025-06-30 23:59:59,false\n2,2025-07-01 00:00:00,true\n3,2025-09-30 23:59:59,true\n"
    "4,2025-10-01 00:00:00,false\n"
)
OFFSETS = (
    "id,day,ok\n1,2025-07-01T01:00:00+02:00,false\n2,2025-06-30T20:00:00-04:00,true\n"
    "3,2025-10-01T01:00:00+02:00,true\n4,2025-09-30T20:00:00-04:00,false\n"
)
WITHIN = "day >= period_start() and day < period_end()"


def rows(where=WITHIN):
    return f'select * from "s/t.csv" where {where}'


def run(folder_test, table, check, period="2025-Q3", **test):
    test |= {"procedure": [{"criterion": "It holds", "evidence": [check]}]} if check else {}
    system = folder_test.apply({"t.csv": table}, **test).ai_system
    return LocalClient(folder_test.services, 1).run(system, ["AT-1"], RunOptions(period=period))[0]


def doubts(report):
    return [doubt.kind for doubt in report.findings[0].evidence[0].doubts]


@pytest.mark.parametrize("table", [DAYS, TIMES, OFFSETS], ids=["days", "no zone", "offsets"])
def test_a_period_has_its_first_and_last_day_and_neither_neighbour(folder_test, table):
    report = run(folder_test, table, every("ok", rows()))
    assert (report.verdict, report.findings[0].evidence[0].population, report.cautions) == ("passed", 2, ())
    assert not any("period_start" in note for note in report.notes)
    assert run(folder_test, table, every("ok", rows()), "2025-Q4").verdict == "failed"


@pytest.mark.parametrize(
    "check",
    [
        every("ok", rows()),
        every("id > 0 or day < PERIOD_END()"),
        every("id > 0", 'with p as (select "Period_Start"() as s) select t.* from "s/t.csv" t, p where day >= s'),
        value('select count(*) from "s/t.csv" where day > (select main.period_end())', "eq", 0),
    ],
)
def test_with_no_period_a_check_that_uses_it_is_a_doubt_also_after_a_run_that_had_one(folder_test, check):
    assert run(folder_test, DAYS, check, "2025-07-01..2025-10-01").verdict != "error"
    report = run(folder_test, DAYS, check, None)
    assert (report.verdict, doubts(report)) == ("error", ["no_period"])


@pytest.mark.parametrize(
    ("table", "where"),
    [
        (DAYS, "day between period_start() and period_end()"),
        (DAYS, "day >= period_start() and period_end()::date >= day"),
        (DAYS.replace("07-01,true", "07-01,false"), "day > period_start() and day < period_end()"),
        (TIMES.replace("59,true", "59,false"), "day between period_start() and period_end() - interval 1 day"),
    ],
)
def test_a_row_on_the_wrong_side_of_an_edge_neither_passes_nor_fails_a_check(folder_test, table, where):
    report = run(folder_test, table, every("ok", rows(where)))
    assert (report.verdict, doubts(report)) == ("error", ["period_edge"])


def test_an_edge_that_changes_no_result_is_no_doubt(folder_test):
    check = every("ok", rows("day between period_start() and period_end() - interval 1 day"))
    assert run(folder_test, DAYS, check).verdict == "passed"


def test_a_period_that_splits_a_day_places_times_but_not_days(folder_test):
    period = {"start": "2025-07-01T00:00:00-04:00", "end": "2025-09-30T20:00:00-04:00"}
    assert doubts(run(folder_test, DAYS, every("ok", rows()), period)) == ["period_splits_a_day"]
    assert run(folder_test, TIMES, every("ok", rows()), period).verdict == "passed"


@pytest.mark.parametrize("check", [every("day < period_end()", rows()), every("period_start() < period_end()")])
def test_a_check_that_only_restates_the_period_shows_nothing(folder_test, check):
    with pytest.raises(Invalid, match="cannot fail"):
        run(folder_test, DAYS, check, strict=True)


def test_a_time_with_an_offset_can_be_cut_at_local_midnight(folder_test):
    where = WITHIN.replace("day", "day at time zone 'Europe/Berlin'")
    result = run(folder_test, OFFSETS, every("ok", rows(where))).findings[0].evidence[0]
    assert (result.population, [row["id"] for row in result.examples]) == (2, [1])


def test_the_judge_gets_the_rows_of_the_period_and_none_without_one(folder_test, model):
    known = [{"text": "id: 8", "answer": "no"}, {"text": "id: 9", "answer": "yes"}]
    check = {"kind": "each", "rows": rows(), "question": "Is it fine?", "key": ["id"], "known": known}
    model.play(fault(400))
    assert doubts(run(folder_test, DAYS, check, None)) == ["no_period"] and not model.requests
    run(folder_test, DAYS, check)
    sent = json.dumps(model.requests)
    assert "2025-09-30" in sent and "2025-10-01" not in sent


def test_a_pass_of_a_period_under_way_has_a_caution_and_one_not_begun_is_refused(folder_test):
    year = datetime.now(UTC).year
    report = run(folder_test, DAYS, search("secret", "none"), f"2025-01-01..{year + 1}-12-31", strict=True)
    assert (report.verdict, [one.kind for one in report.cautions]) == ("passed", ["period_not_ended"])
    assert any("No check uses period_start()" in note for note in report.notes)
    with pytest.raises(Invalid, match="has not begun"):
        run(folder_test, DAYS, search("secret", "none"), str(year + 2))


def test_both_examiners_are_told_the_period_and_the_query_tool_has_it(folder_test, model):
    model.play(use("query", sql=rows()), submit(finding("met", every("ok", rows()))))
    assert run(folder_test, DAYS, None).verdict == "passed"
    assert model.told(1).startswith("2 rows.")
    first = [json.dumps(request["messages"][0]) for request in (*model.requests, *model.reviews)]
    assert len(first) == 3 and all("The period under test is 2025-Q3" in one for one in first)


def test_the_query_tool_says_that_a_run_has_no_period(folder_test):
    assert "has no period" in folder_test.told({"t.csv": DAYS}, use("query", sql=rows()))


FIRST = "id,day,ok\n1,2025-07-01,false\n2,2025-08-01,true\n"
LAST = FIRST.replace("07-01", "09-30")
NEITHER = DAYS + "5,2025-08-01,true\n"
BOUNDS = 'with p as (select period_start() s, period_end() e) select t.* from "s/t.csv" t, p where '


@pytest.mark.parametrize(
    ("table", "check"),
    [
        (LAST, every("ok", rows("day >= period_start() and day < period_end() - interval 1 day"))),
        (LAST, every("ok", rows("day >= period_start() and period_end()::date - 1 > day"))),
        (LAST, every("ok", BOUNDS + "day >= s and day < p.e - interval 1 day")),
        (LAST, every("day < period_start() or day >= period_end()::date - 1 or ok")),
        (FIRST, every("ok", BOUNDS + "day > s and day < e")),
        (FIRST, every("ok", BOUNDS.replace(", p where", " where") + "day > (select s from p)")),
        (FIRST, every("ok", 'with p(s) as (select period_start()) select t.* from "s/t.csv" t join p on day > s')),
        (FIRST, every("ok", rows("day > (select period_start())"))),
        (FIRST, every("ok", rows("day between period_start()::date + 1 and period_end()::date - 1"))),
        (FIRST, every("ok", rows("not (day <= period_start() or day >= period_end())"))),
        (FIRST, every("day <= period_start() or ok")),
        (DAYS, every("ok", rows("day between period_start() and period_start() + interval 3 month"))),
        (LAST, every("ok", rows("day >= period_start() and day < last_day(period_start() + interval 2 month)"))),
        (FIRST, every("ok", rows("day >= (period_end() - interval 3 month)::date + 1 and day < period_end()"))),
    ],
)
def test_dropping_the_first_or_last_day_is_a_doubt_however_it_is_written(folder_test, table, check):
    assert doubts(run(folder_test, table, check)) == ["period_edge"]


@pytest.mark.parametrize(
    ("table", "check", "period"),
    [
        (NEITHER, every("ok", BOUNDS + "day >= s and day <= e - interval 1 day"), "2025-Q3"),
        (NEITHER, every("day < period_start() or day > period_end()::date - 1 or ok"), "2025-Q3"),
        (NEITHER, every("ok", rows()), "2025-07-01"),
        (NEITHER, every("ok", rows("day >= period_start() and day < period_start() + interval 3 month")), "2025-Q3"),
        (LAST, every("ok", rows("day >= period_start() and day < period_end() - interval 5 day")), "2025-Q3"),
        (LAST, every("day >= period_end() - interval 1 day", rows("id = 1")), "2025-Q3"),
        (FIRST, every("day <= period_start()", rows("id = 1")), "2025-Q3"),
    ],
)
def test_a_right_edge_a_grace_and_a_deadline_are_no_doubt(folder_test, table, check, period):
    report = run(folder_test, table, check, period)
    assert (report.verdict, report.cautions) == ("passed", ())


@pytest.mark.parametrize(
    "check",
    [value(f'select count(*) from "s/t.csv" where not ok and {WITHIN}', "eq", 0), every(f"not ({WITHIN}) or ok")],
)
def test_holding_on_data_that_has_no_row_in_the_period_is_a_caution(folder_test, check):
    assert [one.kind for one in run(folder_test, DAYS, check, "2024").cautions] == ["empty_period"]
    assert run(folder_test, DAYS, check, "2025-Q3").cautions == ()
    assert run(folder_test, DAYS, check | {"may_be_empty": True}, "2024").cautions == ()
    assert doubts(run(folder_test, DAYS, check, "2024", strict=True)) == ["empty_period"]
