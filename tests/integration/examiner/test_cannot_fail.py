"""A check that holds whatever the data are gives no pass, and one that can fail is never taken for it."""

import itertools
import random

import duckdb
import pytest
from pydantic import TypeAdapter

from adapters.sql.engine import DuckSql
from application.inspections.cannot_fail import doubt_before_a_run
from domain.inspections.evidence_checks import EvidenceCheck
from domain.shared.errors import Invalid
from domain.sources.table import ColumnKind
from tests.support.audit import Audit
from tests.support.folder_runs import every, quote, search, value
from tests.support.org import EVERY_OWNED
from tests.support.scripted_model import finding, submit

T, U = '"s/t.csv"', '"s/u.csv"'
COLUMNS = {
    "s/t.csv": dict.fromkeys(["id", "x", "y", "s"], ColumnKind.TEXT) | {"ok": ColumnKind.BOOLEAN},
    "s/u.csv": dict.fromkeys(["id", "z"], ColumnKind.TEXT),
}
FILES = {"t.csv": "id,owner\nINC-1,Ops\nINC-2,Risk\n", "policy.md": "Reviews are yearly.\n"}
CHECK = TypeAdapter(EvidenceCheck)


@pytest.fixture(scope="module")
def is_refused(tmp_path_factory):
    sql = DuckSql(tmp_path_factory.mktemp("scratch"), 1)

    yield lambda check, columns=COLUMNS: bool(doubt_before_a_run(sql, CHECK.validate_python(check), columns))
    sql.close()


def number(expression, op, threshold, rest=""):
    return value(f"select {expression} from {T} {rest}", op, threshold)


CANNOT_FAIL = [
    *map(every, ["true", "1 = 1", "not false", "'a' = 'a'", "'a' <> 'b'", "x > 1 or true", "_row > 0"]),
    *map(every, ["x is null or x is not null", "x is not distinct from x", "coalesce(x = x, true)"]),
    *map(every, ["length(s) >= 0 or s is null", "coalesce(length(trim(s)), 0) >= 0", "coalesce(s, '') like '%'"]),
    *map(every, ["x > 5 or x <= 7 or x is null", "s is null or s <> 'open' or s <> 'closed'", "greatest(x, 0) >= 0"]),
    *map(every, ["case when ok then 1 else 2 end in (1, 2)", "(x > 1) is true or (x > 1) is not true"]),
    every("fine", f"select *, true as fine from {T}"),
    every("n = 1", f"with a as (select id, 1 as m from {T}) select id, m as n from a"),
    every("s = 'open'", f"from {T} where s = 'open' and x > 3"),
    every("s is not null and s <> 'closed'", f"from {T} where s = 'open'"),
    every("x <= 72", f"select id, x from {T} where x < 48"),
    every("late", f"select x > 5 as late from {T} where late"),
    every("regexp_extract(s, 'a.') = 'ab'", f"from {T} where regexp_extract(s, 'a.') = 'ab'"),
    every(f"id in (select id from {U})", f"from {T} where id in (select id from {U})"),
    every("z is not null", f"select t.id, z from {T} t join {U} u on t.x = u.z"),
    every("n >= 1", f"select s, count(*) as n from {T} group by s"),
    every("n = 1", f"select s, count(*) as n from {T} group by s having n = 1"),
    every("size >= 0", "from files"),
    every("false", f"from {T} where x > 2 and x < 1", may_be_empty=True),
    *(number("count(*)", *goal) for goal in [("gte", 0), ("gt", -1), ("ne", -1), ("ne", 0.5)]),
    *(number(zero, "eq", 0) for zero in ["0", "count(*) - count(*)", "count(*) * 0", "sum(x) - sum(x)", "max(0)"]),
    number("count(*)", "eq", 0, "where false"),
    number("count(*)", "eq", 0, "where s = 'open' and s = 'closed'"),
    number("count(*)", "eq", 0, "where x = null"),
    number("count(*)", "eq", 0, "where x <> x"),
    number("count(*) filter (x is null)", "eq", 0, "where x > 0"),
    number("(count(x) <= count(*))::int", "eq", 1),
    number("count(*) - count(distinct x)", "gte", 0),
    number("100.0 * count(x) / count(*)", "lte", 100),
    number("count(x) / nullif(count(*), 0)", "gte", 0.9, "where x is not null"),
    number("avg(case when ok then 1 else 0 end)", "gte", 0),
    number("sum(case when ok then 0 else 0 end)", "eq", 0),
    number("max(x)", "lte", 72, "where x <= 72"),
    number("min(length(s))", "gte", 0),
    number("count(*)", "gte", 0, "having count(*) > 5"),
    number("1", "eq", 1, "where id = 'INC-1'"),
    *(number("round(100.0 * count(x) / count(*), 1)", *goal) for goal in [("gte", 0), ("lte", 100)]),
    *(number(*goal) for goal in [("avg(ok::int)", "gte", 0), ("avg(ok::int)", "lte", 1), ("sum(ok::int)", "gte", 0)]),
    every("g <= 30", f"select date_diff('day', x, y) as g from {T} where date_diff('day', x, y) <= 30"),
    every("as_of() is not null"),
    value(f"select (select count(*) from {T}) - (select count(*) from {T})", "eq", 0),
    *(search(pattern, "none") for pattern in [r"[^\s\S]", "costs $100", "a^b", r"a\bb", r"x\A", r"(a$b|\b\B)c*"]),
]
CAN_FAIL = [
    *map(every, ["false", "null", "x = x", "length(s) >= 0", "x > 5 or x <= 5", "s like '%'", "x is not null", "ok"]),
    *map(every, ["x > 5 or x < 5 or x is null", "x is null or x >= 0", "as_of() < date '2100-01-01'", "_row < 9"]),
    *map(
        every, ["s is null or try_cast(s as date) is not null", "x is null or x::int = x", "x is null or x / y = x / y"]
    ),
    every("s <> 'OPEN'", f"select s collate nocase as s from {T} where s = 'open'"),
    every("ok <> 'yes'", f"from {T} where ok = 'true'"),
    every("x > 5", f"select y as x from {T} where x > 5"),
    every("x > 5", f"select * replace (y as x) from {T} where x > 5"),
    every("x > 5", f"from (select x, y from {T} where x > 5) as r(y, x)"),
    every("x > 5", f"select x from {T} where x > 5 union select z from {U}"),
    every("x > 5", f"select x from {T} where x > 5 group by rollup (x)"),
    every("x > 5", f"select b.x from {T} a, {T} b where a.x > 5"),
    every("ok", f"select ok from (select *, true as ok from {T})"),
    every("found", f"select found from {T} left join (select id, true as found from {U}) using (id)"),
    every("r is not null", f"select u._row as r from {T} t left join {U} u using (id)"),
    every("z is not null", f"select z from {T} t left join {U} u on t.x = u.z"),
    every("n = 1", f"select count(*) over () as n from (from {T} qualify count(*) over () = 1 or true)"),
    every("n > 0", f"select count(*) as n from {T} where false"),
    every("n > 0", f"select product(x) as n from {T} where false", may_be_empty=True),
    every("n = 1", f"select s, count(*) as n from {T} group by s"),
    every("true", f"from {T} where false"),
    every("false", f"from {T} where x is null", may_be_empty=True),
    *(number("count(*)", *goal) for goal in [("gte", 1), ("gt", 0), ("ne", 0), ("eq", 0), ("lte", 10**9)]),
    number("count(*)", "gte", 1, "where false"),
    number("round(100.0 * count(x) / count(*), 1)", "gt", 0),
    number("round(least(coalesce(max(x), 0), 95), -1)", "lte", 95),
    number("round(least(coalesce(max(x), 0), 0.6))", "lte", 0.6),
    number("avg(ok::int)", "gte", 0.95),
    number("avg(x::int)", "gte", 0),
    number("max(case when ok then 1 end)", "eq", 1),
    number("coalesce(max(length(s)), -1)", "gte", 0),
    number("count(*) - count(x)", "eq", 0),
    number("count(x) - count(distinct x)", "eq", 0),
    number("count(x) / count(y)", "lte", 1),
    number("sum(x)", "gte", 0),
    number("sum(x)", "lte", 1, "where x <= 1"),
    value(f"select (select count(*) from {T}) - (select count(*) from {U})", "eq", 0),
    *(
        search(pattern, "none")
        for pattern in ["^a$", r"a$\n^b", r"\bkey\b", r"\$100", "a$b|c", "(a$b)?c", r"[^\x00-\x7f]"]
    ),
    *(search(pattern, "none") for pattern in ["[$^]a", r"\Qa$b\E", r"(?s)a$.b", r"a\b\s*?b", r"(?i)\x{212A}\b"]),
    search("a^b", "some"),
]


def test_a_check_that_holds_whatever_the_data_are_is_recognised(is_refused):
    assert [check for check in CANNOT_FAIL if not is_refused(check)] == []


@pytest.mark.parametrize("columns", [COLUMNS, {}])
def test_a_check_that_can_fail_is_never_refused(is_refused, columns):
    assert [check for check in CAN_FAIL if is_refused(check, columns)] == []


def test_a_condition_that_uses_no_data_and_has_held_cannot_fail(folder_test):
    constant = every("date '2026-01-01' < date '2026-02-01' and contains('ab', 'a')")
    assert "cannot fail" in folder_test.check(FILES, constant)[1].detail
    assert folder_test.check(FILES, every("as_of() > date '2026-01-01'"))[0] == "passed"


def test_a_query_that_is_too_large_to_follow_is_let_through(is_refused):
    doubling = ", ".join(f"t{n + 1} as (select a.x + b.x as x from t{n} a, t{n} b)" for n in range(40))
    assert not is_refused(every("x = x or x is null", f"with t0 as (from {T}), {doubling} from t40"))


def condition(chance, depth=2):
    def amount(depth):
        if not depth or chance.random() < 0.6:
            return chance.choice(["x", "x", "y", "0", "1", "null"])
        form = chance.choice(["{} + {}", "{} - {}", "{} * {}", "coalesce({}, {})", "nullif({}, {})", "least({}, {})"])
        return f"({form.format(amount(depth - 1), amount(depth - 1))})"

    if depth and chance.random() < 0.7:
        form = chance.choice(["{} or {}", "{} or {}", "{} and {}", "not {}", "{} is not false", "coalesce({}, {})"])
        return f"({form.format(condition(chance, depth - 1), condition(chance, depth - 1))})"
    form = chance.choice(["{} < {}", "{} >= {}", "{} = {}", "{} is null", "{} is distinct from {}", "{} in ({}, 1)"])
    return f"({form.format(amount(1), amount(1))})"


def test_duckdb_finds_no_exception_to_a_random_condition_that_is_refused(is_refused):
    cells = ["null", "-1", "0", "0.5", "1", "2"]
    rows = ", ".join(f"({x}, {y})" for x, y in itertools.product(cells, cells))
    engine, refused = duckdb.connect(config={"threads": 1}), 0
    engine.execute(f"create table {T} as from (values {rows}) as made(x, y)")
    for chance in map(random.Random, range(150)):
        holds, where = condition(chance), condition(chance, 1)
        if is_refused(every(holds, f"from {T} where {where}")):
            refused += 1
            assert not engine.execute(f"from {T} where {where} and {holds} is not true").fetchall(), (where, holds)
    assert refused > 10


@pytest.mark.parametrize("check", [every("true"), number("count(*)", "gte", 0), search("costs $100", "none")])
def test_a_procedure_with_one_still_applies_and_is_undetermined_but_a_strict_one_is_refused(folder_test, check):
    verdict, result = folder_test.check(FILES, check)
    assert (verdict, [doubt.kind for doubt in result.doubts]) == ("error", ["cannot_fail"])
    with pytest.raises(Invalid, match="cannot fail"):
        folder_test.apply(FILES, strict=True, procedure=[{"criterion": "It holds", "evidence": [check]}])


@pytest.mark.parametrize(
    "exists", [every("true", f"from {T} where id = 'INC-2'"), number("1", "eq", 1, "where id = 'INC-2'")]
)
def test_a_check_that_fails_only_without_rows_is_a_caution_unless_the_test_is_strict(folder_test, exists):
    verdict, result = folder_test.check(FILES, exists)
    assert (verdict, [caution.kind for caution in result.cautions]) == ("passed", ["cannot_fail"])
    assert folder_test.check({"t.csv": "id,owner\nINC-1,Ops\n"}, exists)[0] == "failed"
    with pytest.raises(Invalid, match="cannot fail"):
        folder_test.apply(FILES, strict=True, procedure=[{"criterion": "It holds", "evidence": [exists]}])


def test_one_in_a_guard_is_a_caution_so_a_failure_stands_and_is_verified_offline(org):
    checks = [EVERY_OWNED | {"holds": "true"}, search("costs $100", "none", "tickets")]
    guard = {"criterion": "The columns exist", "guard": True, "evidence": checks}
    org.add_test(procedure=[guard, {"criterion": "All are owned", "evidence": [EVERY_OWNED, *checks]}])
    report = org.run()
    in_the_guard, outside = (finding["evidence"][-2:] for finding in report["findings"])
    assert [(one["state"], len(one["cautions"])) for one in in_the_guard] == [("holds", 1)] * 2
    assert [one["state"] for one in outside] == ["undetermined"] * 2
    assert (report["verdict"], Audit(org).verify().failures) == ("failed", [])


@pytest.mark.parametrize(
    ("check", "told"),
    [
        (number("date_diff('day', date '2026-03-01', date '2026-03-02')", "lte", 30, "where _row = 2"), "cannot fail"),
        (number("max(date_diff('day', date '2026-03-01', date '2026-03-02')) / 7", "lte", 30), "cannot fail"),
        (number("max(date_diff('year', date '2026-03-01', as_of()))", "lte", 99), "uses no value of its table"),
        (every("as_of() < date '2026-03-01' + interval 99 year"), "uses no value of its table"),
    ],
)
def test_the_agent_cannot_give_literals_a_table_that_they_do_not_use(folder_test, check, told):
    assert told in folder_test.told(FILES, submit(finding("met", check)))


@pytest.mark.parametrize(("pattern", "verdict"), [(".", "error"), (r"\w+", "error"), ("yearly", "passed")])
def test_a_pattern_that_any_text_matches_cannot_take_the_place_of_a_failed_check(folder_test, pattern, verdict):
    script = [submit(finding("met", search(one, "every", "s/policy.md"))) for one in ("annual", pattern)]
    assert folder_test.agent(FILES, *script).verdict == verdict


def test_the_agent_may_show_that_a_file_is_not_empty(folder_test):
    assert folder_test.agent(FILES, submit(finding("met", search(r"\S", "every")))).verdict == "passed"


def test_a_failed_check_under_a_criterion_of_full_stops_cannot_be_dropped(folder_test):
    failed = finding("met", every("owner = 'Ops'"), criterion="...")
    folder_test.agent(FILES, submit(failed), submit(finding("met", every("owner is not null"))))
    assert 'The finding "..." is missing' in folder_test.model.told(2)


def test_the_agent_is_told_what_to_do_and_it_does_not_count_as_a_failed_check(folder_test):
    report = folder_test.agent(FILES, submit(finding("met", every("true"))), submit(finding("met", quote("Reviews"))))
    assert "cannot fail" in folder_test.model.told(1) and "`count(*)` `gte` 1" in folder_test.model.told(1)
    assert (report.verdict, report.findings[0].replaced) == ("passed", ())


def test_a_count_of_at_least_nothing_cannot_take_the_place_of_a_failed_check(folder_test):
    script = [submit(finding("met", check)) for check in (every("owner = 'Ops'"), number("count(*)", "gte", 0))]
    assert folder_test.agent(FILES, *script).verdict == "error"
    assert "cannot fail" in folder_test.model.told(2)


def test_a_test_that_has_one_cannot_be_made_strict(org):
    org.add_test(procedure=[{"criterion": "It holds", "evidence": [EVERY_OWNED | {"holds": "true"}]}])
    assert "cannot fail" in org.owner.patch("/agent-tests/AT-1", {"strict": True}, expect=422)["detail"]


def test_a_check_that_a_column_holds_only_booleans_passes_on_clean_data(folder_test):
    verdict, result = folder_test.check(
        {"t.csv": "id,ok\n1,true\n2,false\n"}, every("ok is null or ok in (true, false)")
    )
    assert (verdict, result.cautions) == ("passed", ())
