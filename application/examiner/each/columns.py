"""Which columns of a population identify a row, and which the judge is meant to read."""

import re
from collections.abc import Mapping, Sequence
from statistics import fmean

from pydantic import JsonValue

from application.inspections.cannot_fail import how_it_can_fail
from application.ports.sql import CanFail, Sql
from domain.inspections.evidence_checks import Each, Every
from domain.shared.sql_quoting import quoted

Row = Mapping[str, JsonValue]

_A_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}.*")
_AN_ID = re.compile(r"[!-~]*[0-9@][!-~]*")
_A_LABEL = re.compile(r"[!-~]{0,40}|.{0,8}")
_FEW_VALUES = 12
_SHORTEST_PROSE = 12
"""On average. A column of shorter values holds labels, and is seldom what a question is about."""


def values_of(rows: Sequence[Row], column: str) -> list[str]:
    return ["" if row[column] is None else str(row[column]) for row in rows]


def is_an_id(value: str) -> bool:
    return bool(_AN_ID.fullmatch(value)) and not _A_DATE.fullmatch(value)


def identifying(check: Each, rows: Sequence[Row]) -> list[str]:
    """Those of `key`. Without one, those whose values are all different, and look like INC-7 or an address."""
    if check.key:
        return [name for name in rows[0] if name.lower() in map(str.lower, check.key)]
    columns = {name: values_of(rows, name) for name in rows[0]}
    return [name for name, own in columns.items() if len(set(own)) == len(own) and all(map(is_an_id, own))]


def judged(check: Each, rows: Sequence[Row]) -> list[str]:
    """The other columns, likeliest first: prose before labels, those that the question names, and then the longest."""

    def rank(name: str) -> tuple[bool, bool, float]:
        lengths = [len(value) for value in values_of(rows, name) if value] or [_SHORTEST_PROSE]
        return fmean(lengths) < _SHORTEST_PROSE, not is_named(check, name), -fmean(lengths)

    ids = identifying(check, rows)
    return sorted([name for name in rows[0] if name not in ids] or ids, key=rank)


def is_named(check: Each, column: str) -> bool:
    """As whole words, in a script that has spaces."""
    words = "[ _-]?".join(map(re.escape, re.findall(r"[^\W_]+", column.lower())))
    return bool(words and re.search(f"(?<![a-z]){words}s?(?![a-z])", check.question.lower()))


def has_labels(rows: Sequence[Row], column: str) -> bool:
    """Its values are single words, dates or one of a few choices, and not free text."""
    values = values_of(rows, column)
    is_a_choice = len(set(values)) <= min(_FEW_VALUES, len(values) // 4) and all(len(one.split()) < 4 for one in values)
    return is_a_choice or all(_A_LABEL.fullmatch(one) or _A_DATE.fullmatch(one) for one in values)


def are_constants(sql: Sql, check: Each, rows: Sequence[Row]) -> bool:
    """Whether all that the judge would read is written in the query, so that no data can change it."""

    def is_constant(name: str) -> bool:
        if not isinstance(value := rows[0][name], str) or any(row[name] != value for row in rows):
            return False
        holds = f"{quoted(name)} is not distinct from " + quoted(value, "'")
        probe = Every.model_construct(kind="every", rows=check.rows or "", holds=holds)
        return how_it_can_fail(sql, probe, {}, held=True) is not CanFail.ON_DATA

    return all(map(is_constant, judged(check, rows)))
