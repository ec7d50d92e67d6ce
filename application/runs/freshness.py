"""The guards that adoption proposes against an export that is no longer renewed."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from domain.inspections.evidence_checks import Condition, Op, Value
from domain.runs.audit_period import AuditPeriod
from domain.shared.sql_quoting import quoted
from domain.sources.table import Column, Statement, Table

_DAYS = (7, 31, 92)


def freshness_guards(
    statement: Statement, tables: Mapping[str, Table], as_of: datetime, period: AuditPeriod | None
) -> Iterator[Condition]:
    """A table whose dates place its rows in the period has to reach the period's end. Any other has to be recent."""
    dated = {column.name.lower() for table in tables.values() for column in table.columns if column.newest}
    placing = dated & statement.picking or dated & (statement.uses.keys() - statement.displayed)
    for name, table in tables.items():
        columns = [column for column in table.columns if column.name.lower() in placing]
        if period and statement.uses_period and columns:
            yield from _reaches_the_end(name, columns, as_of, period)
        else:
            yield from _recent(name, table.columns, as_of)


def _newest(columns: Sequence[Column], as_of: datetime) -> tuple[datetime, str] | None:
    past = [(column.newest, column.name) for column in columns if column.newest and column.newest <= as_of]
    return min(past, key=lambda one: (as_of - one[0], one[1]), default=None)


def _recent(name: str, columns: Sequence[Column], as_of: datetime) -> Iterator[Condition]:
    if found := _newest(columns, as_of):
        newest, column = found
        if limit := next((days for days in _DAYS if (as_of - newest).days < days), None):
            yield _guard(name, column, "as_of()", limit, "old")


def _reaches_the_end(name: str, columns: Sequence[Column], as_of: datetime, period: AuditPeriod) -> Iterator[Condition]:
    if not (found := _newest(columns, as_of)):
        return
    (newest, column), end = found, period.up_to(as_of).end
    # Less than the period's length, so that the last period's export cannot pass for this one's.
    longest = max(1, (period.end - period.start).days * 9 // 10)
    # Where the data goes on past the end, its age is all that tells how far apart its rows lie.
    gap = (end - newest).days if newest <= end else min((as_of - newest).days, longest - 1)
    if gap < longest:
        limit = next(days for days in sorted((*_DAYS, longest)) if gap < days)
        yield _guard(name, column, "least(period_end(), as_of())", limit, "before the period's end")


def _guard(name: str, column: str, moment: str, limit: int, words: str) -> Condition:
    sql = f"select date_diff('day', max({quoted(column)}), {moment}) from {quoted(name)}"
    return Condition(
        criterion=f"The newest {column} in {name} is at most {limit} days {words}",
        evidence=(Value(kind="value", sql=sql, op=Op.LTE, threshold=limit),),
        guard=True,
    )
