"""Accounting for a check whose exceptions are all accepted: another reading may have those, and no others."""

from collections.abc import Sequence

from adapters.sql.rules import HOLDS
from domain.shared.sql_quoting import quoted

TABLE = "_accepted_"


def _key(columns: Sequence[str]) -> str:
    return f"json_array({', '.join(f'{quoted(name)}::varchar' for name in columns)})::varchar"


def table_of(sql: str, key: Sequence[str]) -> str:
    return f"create table {TABLE} as select {_key(key)} as _key_ from (\n{sql}\n) where {HOLDS} is not true"


def measure_without_accepted(measure: str, exceptions: str, key: Sequence[str]) -> str:
    """Each accepted key takes one row off the count, so a second row with that key still counts."""
    is_accepted = f"{HOLDS} is not true and {_key(key)} in (select _key_ from {TABLE})"
    return measure.replace(exceptions, f"{exceptions} - count(distinct {_key(key)}) filter ({is_accepted})")


def keys_of_exceptions(key: Sequence[str]) -> str:
    """Of those rows of the table `_0` that are exceptions, and are not accepted."""
    others = f"{HOLDS} is not true and {_key(key)} not in (select _key_ from {TABLE})"
    return f"select list(distinct [{', '.join(f'{quoted(name)}::varchar' for name in key)}]) from _0 where {others}"
