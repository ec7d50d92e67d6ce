"""Builds queries from parts of the user's query, and runs them."""

import json
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

import duckdb

from adapters.sql.syntax_tree import Node, all_of, as_subquery, rewritten, select, walk, without

_SERIALIZE = "select json_serialize_sql(?::varchar, skip_null := true, skip_empty := true)"
_DESERIALIZE = "select json_deserialize_sql(?::json)"
_COMPARISONS = {"gt": (1,), "gte": (0, 1), "eq": (0,), "ne": (-1, 1), "lt": (-1,), "lte": (-1, 0)}
# These mean that the query as rewritten has no answer on this data. Any other error ends the accounting.
_NO_ANSWER = (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError)


@dataclass(frozen=True)
class Rows:
    """A FROM clause and the conditions on it."""

    source: Node
    conditions: tuple[Node, ...] = ()

    def where(self, *more: Node) -> "Rows":
        return Rows(self.source, (*self.conditions, *more))

    def select(self, *expressions: Node) -> Node:
        return select(list(expressions), self.source, all_of(list(self.conditions)))


class Probe:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        self._templates: dict[str, Node] = {}
        self._translated = lru_cache(maxsize=64)(self._translate)

    def _translate(self, how: str, text: str) -> str:
        return str(self._connection.execute(how, [text]).fetchall()[0][0])

    def parse(self, sql: str) -> Node:
        tree: Node = json.loads(self._translated(_SERIALIZE, sql))["statements"][0]["node"]
        return tree

    def expression(self, template: str, *parts: Node) -> Node:
        """In the template, `_0`, `_1` and so on stand for the parts."""
        built: Node = self.query(f"select {template}", *parts)["select_list"][0]
        return built

    def query(self, template: str, *parts: Node) -> Node:
        """As `expression`. A part that is a query may also stand in the place of a table."""
        if template not in self._templates:
            self._templates[template] = _without_locations(self.parse(template))
        tree, named = self._templates[template], {f"_{number}": part for number, part in enumerate(parts)}

        def filled(placeholder: Node) -> Node:
            if "table_name" in placeholder:
                return as_subquery(named[placeholder["table_name"]], placeholder)
            return without(named[placeholder["column_names"][0]], "alias")

        names = ((one, one.get("table_name") or one.get("column_names", [""])[0]) for one in walk(tree))
        built: Node = rewritten(tree, {id(one): filled for one, name in names if name in named})
        return built

    def sql(self, query: Node) -> str:
        statement = json.dumps({"error": False, "statements": [{"node": query}]})
        return self._translated(_DESERIALIZE, statement)

    def run(self, sql: str) -> list[Any]:
        return list(self._connection.execute(sql).fetchall())

    def row(self, query: Node) -> tuple[Any, ...] | None:
        """The first row, or None if the query has no answer."""
        sql = self.sql(query)
        try:
            return next(iter(self.run(sql)), None)
        except _NO_ANSWER:
            return None

    def types(self, query: Node) -> dict[str, Any] | None:
        """The types of the query's columns, or None if it cannot run by itself."""
        try:
            relation = self._connection.sql(self.sql(query))
        except _NO_ANSWER:
            return None
        return dict(zip(relation.columns, relation.types, strict=True))

    def binds(self, expression: Node, source: Node) -> bool:
        """Whether the expression can be computed for each row of the FROM clause, with nothing else."""
        return self.types(select([self.expression("count(_0)", expression)], source)) is not None

    def count(self, rows: Rows) -> int | None:
        found = self.row(rows.select(self.expression("count(*)")))
        return found[0] if found else None


def _without_locations(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _without_locations(child) for key, child in node.items() if not key.startswith("query_location")}
    return [_without_locations(item) for item in node] if isinstance(node, list) else node


class Goal:
    """What a query has to give for its check to hold. `measure` is a SELECT of one value from the table `_0`.

    Without an operator, the goal is the value that the query gives as written.
    """

    def __init__(
        self,
        probe: Probe,
        query: Node,
        measure: str,
        op: str | None,
        threshold: str,
        holds: bool,
        is_of_each_row: bool,
        keys: str | None = None,
    ) -> None:
        self.holds = holds
        self.is_of_each_row = is_of_each_row
        self._probe, self._query, self._measure, self._op, self._threshold = probe, query, measure, op, threshold
        self._as_written: list[Any] = []
        self._keys = keys
        self.other_exceptions: list[list[str | None]] = []
        """What the SELECT `keys` gave for each reading that changed the result."""

    def changed_by(self, reading: Node) -> bool:
        """A reading that has no answer cannot confirm a pass, and cannot overturn a failure."""
        value = self.measure(reading)
        if self._op is None:
            self._as_written = self._as_written or [self.measure(self._query)]
            return bool(value != self._as_written[0])
        if (is_changed := self.is_met_by(value) != self.holds) and self._keys:
            self.other_exceptions += (self._probe.row(self._probe.query(self._keys, reading)) or [None])[0] or []
        return is_changed

    def measure(self, query: Node) -> Any:
        found = self._probe.row(self._probe.query(self._measure, query))
        return found[0] if found else None

    def is_met_by(self, value: Any) -> bool:
        if self._op is None or value is None or not (number := Decimal(str(value))).is_finite():
            return False
        return int(number.compare(Decimal(self._threshold))) in _COMPARISONS[self._op]
