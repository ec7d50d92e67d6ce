"""Which columns of a population identify a row, and which the judge is meant to read."""

import re
from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from domain.inspections.evidence_checks import Each

Row = Mapping[str, JsonValue]

_NUMBERED = re.compile(r"[A-Za-z_#/-]*[0-9]+")
_SHORTEST_STEM = 3


def values_of(rows: Sequence[Row], column: str) -> list[str]:
    return ["" if row[column] is None else str(row[column]) for row in rows]


def identifying(check: Each, rows: Sequence[Row]) -> list[str]:
    """Those of `key`. Without one, those whose values are all different and look like INC-7."""
    if check.key:
        return [name for name in rows[0] if name.lower() in map(str.lower, check.key)]
    columns = {name: values_of(rows, name) for name in rows[0]}
    return [name for name, own in columns.items() if len(set(own)) == len(own) and all(map(_NUMBERED.fullmatch, own))]


def judged(check: Each, rows: Sequence[Row]) -> list[str]:
    """The other columns, likeliest first: those that the question names, and among equals the longest."""
    ids = identifying(check, rows)
    others = [name for name in rows[0] if name not in ids] or ids
    return sorted(others, key=lambda name: (not is_named(check, name), -sum(map(len, values_of(rows, name)))))


def is_named(check: Each, column: str) -> bool:
    words = re.findall(r"[^\W_]+", column.lower())
    return len("".join(words)) >= _SHORTEST_STEM and all(word in check.question.lower() for word in words)


def is_written_in_the_query(check: Each, rows: Sequence[Row]) -> bool:
    """Whether all that the judge would read is constants of the query, which no data can change."""
    values = [set(values_of(rows, name)) for name in judged(check, rows)]
    literals = [own.pop().replace("'", "''") for own in values if len(own) == 1]
    selected = re.split(r"(?i)\bfrom\s+[\"(]", check.rows or "")[0]
    return len(literals) == len(values) and all(f"'{literal}'" in selected for literal in literals)
