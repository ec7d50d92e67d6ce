import duckdb
import pytest

from adapters.sql.child import connect
from adapters.sql.queries import Queries
from domain.shared.errors import Invalid
from tests.support.folder_runs import every, value

LOGINS = {"t.csv": "user,region\nu1,eu\nu2,eu\n"}


def test_every_records_its_population_exceptions_and_the_first_of_them(folder_test):
    rows = "".join(f"INC-{n},{'' if n % 2 else 'Ops'}\n" for n in range(100))
    verdict, result = folder_test.check({"t.csv": "id,owner\n" + rows}, every("owner is not null"))
    assert (verdict, result.population, result.exceptions, len(result.examples)) == ("failed", 100, 50, 20)
    assert (result.examples[0], result.places[0]) == ({"id": "INC-1", "owner": None}, "s/t.csv, row 3")


@pytest.mark.parametrize("blank", ["", " ", '""', "\u00a0"])
def test_a_procedure_never_passes_on_a_blank_region_under_not_in(folder_test, blank):
    verdict, result = folder_test.check(
        {"t.csv": f"user,region\nu1,eu\nu2,{blank}\n"}, every("region not in ('cn', 'ru')")
    )
    assert (verdict, result.exceptions) == ("failed", 1)


@pytest.mark.parametrize(
    "check",
    [
        value("select count(*) from \"s/t.csv\" where region not in ('eu', 'uk')", "eq", 0),
        value("select count(*) filter (lower(region) <> 'eu') from \"s/t.csv\"", "eq", 0),
        value("select avg((region not like 'k%')::int) from \"s/t.csv\"", "eq", 1),
        value('select count(*) from "s/u.csv" where place not in (select region from "s/t.csv")', "eq", 0),
        every("false", "from \"s/t.csv\" where not region = 'eu'", may_be_empty=True),
        every("case when region not in ('eu') then false else true end"),
    ],
)
def test_a_filter_that_passes_over_a_blank_region_never_passes(folder_test, check):
    verdict, result = folder_test.check({"t.csv": "user,region\nu1,eu\nu2,\n", "u.csv": "place\nkp\n"}, check)
    assert (verdict, [doubt.kind for doubt in result.doubts]) == ("error", ["unknown_negation"])


@pytest.mark.parametrize("where", ["region is not null and region <> 'eu'", "coalesce(region, 'eu') <> 'eu'"])
def test_a_filter_that_says_what_a_blank_counts_as_can_pass(folder_test, where):
    check = value(f'select count(*) from "s/t.csv" where {where}', "eq", 0)
    assert folder_test.check({"t.csv": "user,region\nu1,eu\nu2,\n"}, check)[0] == "passed"


@pytest.mark.parametrize(
    ("cell", "holds"),
    [
        ("Mon Jan  6 10:00:00 PST 2020", "v >= '2026-01-01'"),
        ("Never", "left(v, 10) >= '2026-01-01'"),
        ("9.5%", "replace(v, '%', '') >= '80'"),
        ("3.9", "v >= '3.10'"),
        ("1", "v >= '1.4'"),
        ("46036", "v >= '2026-01-01'"),
        ("46036", "v < as_of()"),
    ],
)
def test_a_quoted_number_or_date_is_never_compared_in_the_wrong_way(folder_test, cell, holds):
    assert folder_test.check({"t.csv": f"id,v\na,{cell}\n"}, every(holds))[0] == "error"


def test_a_source_can_keep_a_column_as_text(folder_test):
    assert folder_test.check({"t.csv": "id,v\na,1.1\n"}, every("v = '1.10'"), text_columns=["V"])[0] == "failed"


@pytest.mark.parametrize(
    ("files", "check"),
    [
        (
            {"t.csv": "owner,status\na,active\n", "u.csv": "owner,status\na,left\n"},
            every("status = 'active'", 'select * from "s/t.csv" join "s/u.csv" using (owner)'),
        ),
        ({"t.json": '{"encrypted": false, "replicas": [{"encrypted": true}]}'}, every("encrypted", 'from "s/t.json"')),
    ],
)
def test_a_name_that_could_mean_two_columns_is_undetermined(folder_test, files, check):
    assert folder_test.check(files, check)[0] == "error"


@pytest.mark.parametrize(("name", "content"), [("t.json", "[]"), ("t.json", '{"alerts": []}'), ("t.jsonl", "")])
def test_an_empty_list_of_records_passes_only_where_it_may_be_empty(folder_test, name, content):
    check = value(f"select count(*) from \"s/{name}\" where rule.severity = 'high' and opened < as_of()", "eq", 0)
    assert folder_test.check({name: content}, check)[0] == "failed"
    assert folder_test.check({}, check | {"may_be_empty": True})[0] == "passed"


def test_date_arithmetic_works_on_a_column_that_is_empty_throughout(folder_test):
    check = every("closed is null or (year(closed) > 2000 and closed + interval 30 day > as_of())")
    assert folder_test.check({"t.csv": "id,closed\na,\n"}, check)[0] == "passed"


def test_a_blank_line_in_a_file_of_one_column_is_a_blank_cell(folder_test):
    assert folder_test.check({"t.csv": "region\neu\n\neu\n\n"}, every("region not in ('cn')"))[1].exceptions == 1


@pytest.mark.parametrize(
    ("files", "check"),
    [
        ({"t.csv": "user,area\nu1,eu\n"}, every("region is not null")),
        ({"t.csv": "login,region\nu1,eu\n"}, every("user is not null")),
        ({"t.csv": "login,region\nu1,eu\n"}, every('"user" is not null')),
        (LOGINS | {"ok.csv": "name\nus\n"}, every('region in (select region from "s/ok.csv")')),
        (LOGINS | {"ok.csv": "name\nus\n"}, every('lower(region) in (select lower(region) from "s/ok.csv")')),
        (
            LOGINS | {"ok.csv": "name\nus\n"},
            every(
                "known", 'select exists (select 1 from "s/ok.csv" where region = t.region) as known from "s/t.csv" t'
            ),
        ),
        (
            LOGINS | {"u.csv": "login,region\nu3,cn\n"},
            every("region = 'eu'", "select * from \"s/*.csv\" where user like 'u%'"),
        ),
        (
            {"a.jsonl": '{"f": {"sev": "high"}, "ok": true}', "b.jsonl": '{"f": {"severity": "high"}, "ok": false}'},
            every("ok", "select * from \"s/*.jsonl\" where f.sev = 'high'"),
        ),
        (
            {"a.jsonl": '{"event": "login", "region": "eu"}', "b.jsonl": '{"type": "login", "region": "cn"}'},
            every("region = 'eu'", "select * from \"s/*.jsonl\" where event = 'login'"),
        ),
    ],
)
def test_a_procedure_never_passes_on_a_renamed_column(folder_test, files, check):
    report = folder_test.procedure(files, check)
    assert (report.status, report.verdict, report.error_code) == ("completed", "error", "undetermined")


@pytest.mark.parametrize("content", ["user,region\n", "", "\ufeff\r\n", "user,region\n,\n\n"])
@pytest.mark.parametrize(
    "check", [every("region = 'eu'"), value('select count(*) from "s/*.csv" where region > 5', "eq", 0)]
)
def test_a_procedure_never_passes_on_a_header_only_file(folder_test, content, check):
    report = folder_test.procedure({"t.csv": content, "other.csv": LOGINS["t.csv"]}, check)
    assert (report.verdict, report.findings[0].outcome) == ("failed", "no_data")


@pytest.mark.parametrize("op", ["gte", "lte", "ne"])
@pytest.mark.parametrize(
    "ratio", ["count(*) filter (region = 'eu') / count(*)", "avg(1.0)", "'nan'::double", "'inf'::double"]
)
def test_a_procedure_never_passes_on_a_ratio_over_no_rows(folder_test, ratio, op):
    sql = f"select {ratio} + count(*) from \"s/t.csv\" where user = 'nobody'"
    assert folder_test.check(LOGINS, value(sql, op, 0.9))[0] == "error"


def test_a_row_whose_ratio_divides_by_zero_is_an_exception(folder_test):
    assert folder_test.check({"t.csv": "met,total\n0,0\n1,0\n9,10\n"}, every("met / total >= 0.9"))[1].exceptions == 2


@pytest.mark.parametrize(
    "check",
    [
        every(
            "banned_user is null",
            'select b.user as banned_user from "s/t.csv" left join "s/banned.csv" b using (user)',
        ),
        every('user not in (select user from "s/banned.csv")'),
        value('select count(*) from "s/t.csv" join "s/banned.csv" using (user)', "eq", 0),
    ],
)
def test_a_procedure_never_passes_on_a_join_with_an_empty_file_unless_it_may_be_empty(folder_test, check):
    files = LOGINS | {"banned.csv": "user\n"}
    assert folder_test.check(files, check)[1].detail == "s/banned.csv has no rows."
    assert folder_test.check(files, check | {"may_be_empty": True})[0] == "passed"


def test_no_rows_in_scope_is_no_data_unless_it_may_be_empty(folder_test):
    check = every("region = 'eu'", "select * from \"s/t.csv\" where user = 'nobody'")
    assert folder_test.procedure(LOGINS, check).findings[0].outcome == "no_data"
    assert folder_test.check(LOGINS, check | {"may_be_empty": True})[0] == "passed"


@pytest.mark.parametrize("path", ["s/gone.csv", "s/*.tsv", "other/t.csv"])
def test_a_missing_file_is_undetermined(folder_test, path):
    verdict, result = folder_test.check(LOGINS, every("true", f'select * from "{path}"', may_be_empty=True))
    assert (verdict, path in result.detail) == ("error", True)


def test_a_table_with_an_unread_file_is_undetermined(folder_test):
    verdict, result = folder_test.check(
        LOGINS | {"u.CSV": b"user,region\n\x00\x00"}, every("true", 'select * from "s/*.csv"')
    )
    assert (verdict, "s/u.CSV could not be read" in result.detail) == ("error", True)


def test_a_column_whose_type_has_changed_is_undetermined_until_a_person_says_that_it_fits(folder_test):
    check = every("score <> '0'")
    assert folder_test.check({"t.csv": "id,score\na,5\n"}, check)[0] == "passed"
    assert folder_test.check({"t.csv": "id,score\na,5.5\n"}, check)[0] == "passed"
    for _ in range(2):
        verdict, result = folder_test.check({"t.csv": "id,score\na,zero\n"}, check)
        assert (verdict, "was of the kind number and is now text" in result.detail) == ("error", True)
    assert folder_test.check({}, check | {"columns": {"score": "text"}})[0] == "passed"


@pytest.mark.parametrize(
    "check",
    [
        every("closed >= '2026-01-01'"),
        every("trim(closed) between '2026' and 'z'"),
        every("done > '2026'", 'select closed as done from "s/t.csv"'),
        every("true", 'select * from "s/t.csv" qualify row_number() over (order by closed desc) = 1'),
    ],
)
def test_a_column_with_one_odd_value_is_never_compared_as_text(folder_test, check):
    verdict, result = folder_test.check({"t.csv": "id,closed\na,2026-02-01\nb,TBD\nc,2026-03-01\n"}, check)
    assert (verdict, '"TBD"' in result.detail) == ("error", True)


def test_an_odd_value_can_be_cast_and_is_then_an_exception(folder_test):
    files = {"t.csv": "id,closed\na,2026-02-01\nb,TBD\n"}
    assert folder_test.check(files, every("try_cast(closed as date) >= '2026-01-01'"))[1].examples == (
        {"id": "b", "closed": "TBD"},
    )


def test_a_column_that_is_empty_throughout_gives_exceptions_whatever_it_is_compared_with(folder_test):
    assert (
        folder_test.check({"t.csv": "id,closed\na,\n"}, every("closed < as_of() or closed > 5 or closed = 'x'"))[0]
        == "failed"
    )


@pytest.mark.parametrize(
    ("op", "verdict"),
    [("gt", "failed"), ("gte", "passed"), ("eq", "passed"), ("ne", "failed"), ("lt", "failed"), ("lte", "passed")],
)
def test_value_holds_its_exact_number_against_the_threshold(folder_test, op, verdict):
    found, result = folder_test.check(
        {"t.csv": "id,amount\na,0.1\nb,0.2\n"}, value('select sum(amount) from "s/t.csv"', op, 0.3)
    )
    assert (found, result.value) == (verdict, 0.3)


@pytest.mark.parametrize(
    "check",
    [
        value('select 1 from "s/t.csv"', "eq", 1),
        value('select 1, count(*) from "s/t.csv"', "eq", 1),
        every("region"),
        every("count(*) > 0"),
        every("columns(*) is not null"),
    ],
)
def test_a_check_that_does_not_give_what_its_kind_needs_is_undetermined(folder_test, check):
    assert folder_test.check(LOGINS, check)[0] == "error"


def test_as_of_is_the_time_of_the_request_and_times_are_in_utc(folder_test):
    files = {"t.csv": "id,at_\na,2020-01-01T01:00:00+02:00\n"}
    report = folder_test.procedure(
        files, every("at_::date = '2019-12-31'"), value('select epoch(as_of()) from "s/t.csv"', "gt", 0)
    )
    assert (report.verdict, report.findings[0].evidence[1].value) == (
        "passed",
        pytest.approx(report.requested_at.timestamp(), abs=1e-3),
    )


def test_the_listing_and_text_files_are_tables(folder_test):
    report = folder_test.procedure(
        {"a.log": "ok\n\nERROR 007\n"},
        every("path = 's/a.log' and size = 14", "select * from files"),
        every("line = 3 and _row = 3 and _file = 's/a.log'", "select * from \"s/a.log\" where text = 'ERROR 007'"),
    )
    assert report.verdict == "passed"


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ('select * from "s/t.csv" limit 5', "LIMIT"),
        ('with a as (from "s/t.csv" offset 1) from a', "OFFSET"),
        ('from "s/t.csv" fetch first 1 rows only', "LIMIT"),
        ('from "s/t.csv" using sample 1', "SAMPLE"),
        ('from "s/t.csv" tablesample 10%', "SAMPLE"),
        ('select now() from "s/t.csv"', "as_of"),
        ('select current_date from "s/t.csv"', "as_of"),
        ('select age(opened), 1 from "s/t.csv"', "as_of"),
        ('select ago(interval 1 day) from "s/t.csv"', "as_of"),
        ('from "s/t.csv" where main.random() < 0.5', "random"),
        ("select 1", "at least one file"),
        ('with unused as (from "s/t.csv") select 1', "at least one file"),
        ('with "s/t.csv" as (select 1) from "s/t.csv"', "at least one file"),
        ("from read_csv('/etc/passwd')", "read_csv"),
        ("from query('select 1')", "query"),
        ("from duckdb_settings()", "duckdb_settings"),
        ("from information_schema.tables", "not a table"),
        ("select current_setting('temp_directory') from files", "refused"),
        ("from files; from files", "one SELECT"),
        ("drop table files", "one SELECT"),
        ("copy files to 'x'", "one SELECT"),
        ('from files natural join "s/t.csv"', "NATURAL"),
    ],
)
def test_a_check_that_breaks_the_rules_is_refused_when_it_is_saved(folder_test, rows, said):
    with pytest.raises(Invalid, match=said):
        folder_test.procedure(LOGINS, every("true", rows))


@pytest.mark.parametrize(
    "holds",
    [
        "true) as x, (true",
        "true) from files where (true",
        "now() > opened",
        "unnest([]::boolean[])",
        "(select true limit 1)",
    ],
)
def test_holds_is_one_expression_under_the_same_rules(folder_test, holds):
    with pytest.raises(Invalid):
        folder_test.procedure(LOGINS, every(holds))


def test_every_function_that_duckdb_calls_volatile_is_refused(folder_test):
    volatile = duckdb.sql(
        "select distinct function_name from duckdb_functions() where stability = 'VOLATILE'"
    ).fetchall()
    assert len(volatile) > 10
    for (name,) in set(volatile) - {("error",)}:
        with pytest.raises(Invalid):
            folder_test.services.sql.parse(f'select "{name}"() from files', check=True)


def test_a_guard_that_does_not_hold_makes_the_verdict_an_error_even_beside_a_failure(folder_test):
    guard = {"criterion": "Regions are known", "guard": True, "evidence": [every("region in ('us')")]}
    report = folder_test.run(LOGINS, procedure=[{"criterion": "Fails", "evidence": [every("user = 'u1'")]}, guard])
    assert (report.status, report.verdict, report.error_code) == ("completed", "error", "undetermined")
    assert "Regions are known" in report.cause


def test_a_failure_decides_before_an_undetermined_condition(folder_test):
    conditions = [{"criterion": holds, "evidence": [every(holds)]} for holds in ("gone is null", "user = 'u1'")]
    assert folder_test.run(LOGINS, procedure=conditions).verdict == "failed"


def test_a_query_process_shows_a_request_only_its_own_views_and_time(tmp_path):
    def number(sql, views, year=2026):
        return queries.answer(
            {"action": "number", "sql": sql, "views": views, "times": {"as_of": f"{year}-01-01T00:00:00Z"}}
        )

    queries = Queries(connect(str(tmp_path)))
    assert number("from a", {"a": "select 1"}) == ["1"]
    assert number("from a", {"a": "select 2"}) == ["2"]
    assert number("select year(as_of())", {"a": "select 2"}, 2027) == ["2027"]
    with pytest.raises(duckdb.BinderException):
        number("from b", {"b": "select 3", "c": "select nothing"})
    for gone in "ab":
        with pytest.raises(duckdb.CatalogException):
            number(f"from {gone}", {})
