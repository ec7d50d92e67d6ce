"""Checks that hold whatever the data are, and so show nothing."""

from collections.abc import Collection

from application.ports.sql import CanFail, Columns, Goal, Sql
from domain.inspections.evidence_checks import Each, Every, EvidenceCheck, Search, Value
from domain.runs.accounting import Remark
from domain.shared.errors import Invalid, at
from domain.shared.normal_form import compile_pattern
from domain.shared.pattern_emptiness import never_matches

KIND = "cannot_fail"

_TO_ASK_FOR_ROWS = "To ask only that there are such rows, use a `value` check: `count(*)` `gte` 1."
_OF_EVERY = (
    "This check cannot fail: `holds` is true of any row that `rows` could give. Select the whole population in `rows`, "
    f"and put the condition in `holds`, where a bad row would break it. {_TO_ASK_FOR_ROWS}"
)
_OF_A_VALUE = (
    "This check cannot fail: whatever the data are, its value is {op} {threshold:.15g}. Compute a number that a bad "
    f"row would change, and give the threshold of the Pass Criteria. {_TO_ASK_FOR_ROWS}"
)
_WITHOUT_ROWS = (
    "This check cannot fail while its query gives a row, so it shows only that there is one. To test the rows, select "
    f"the whole population, and give a condition that a bad row would break. {_TO_ASK_FOR_ROWS}"
)
_OF_A_SEARCH = (
    "This check cannot fail: no text can match its pattern. Write a pattern that a bad file would match. `^` and `$` "
    r"are the ends of a line; for the characters themselves, write `\^` and `\$`."
)


def how_it_can_fail(sql: Sql, check: Every | Value, columns: Columns, *, held: bool) -> CanFail:
    """`held` says that the check has held on some row."""
    if isinstance(check, Every):
        statement = sql.parse(check.rows, check=True, holds=check.holds)
        goal = Goal("every_row_if_any" if check.allows_any_empty else "every_row", met=held)
    else:
        statement, goal = sql.parse(check.sql, check=True), Goal("value", check.op, check.threshold, met=held)
    return sql.how_it_can_fail(statement, goal, columns)


def remark_on_a_query(check: Every | Value, can_fail: CanFail) -> Remark | None:
    if can_fail is CanFail.WITHOUT_ROWS:
        return Remark(kind=KIND, message=_WITHOUT_ROWS)
    if can_fail is not CanFail.NEVER:
        return None
    said = _OF_EVERY if isinstance(check, Every) else _OF_A_VALUE.format(op=check.op.words, threshold=check.threshold)
    return Remark(kind=KIND, message=said)


def remark_on_a_search(check: Search) -> Remark | None:
    is_certain = check.expect == "none" and never_matches(compile_pattern(check.pattern))
    return Remark(kind=KIND, message=_OF_A_SEARCH) if is_certain else None


def doubt_before_a_run(sql: Sql, check: EvidenceCheck, columns: Columns) -> Remark | None:
    if isinstance(check, Search):
        return remark_on_a_search(check)
    if isinstance(check, Each):  # Its known answers show whether its judge can say no.
        return None
    return remark_on_a_query(check, how_it_can_fail(sql, check, columns, held=False))


def require_able_to_fail(checks: Collection[EvidenceCheck], *, sql: Sql) -> None:
    """Without the data. A run knows the tables' columns, and may recognise more."""
    for index, check in enumerate(checks):
        if doubt := doubt_before_a_run(sql, check, {}):
            with at(index):
                raise Invalid(doubt.message)
