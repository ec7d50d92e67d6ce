"""Whether a key names one row of a query for good, and whether that row speaks for itself alone."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath

from adapters.sql.aliases import Aliases
from adapters.sql.syntax_tree import (
    Node,
    column_names,
    column_references,
    conjuncts,
    equates_columns,
    from_items,
    function_name,
    is_constant,
    joins,
    walk,
)

_FILTERS = ("where_clause", "having", "qualify", "condition")
_EQUALITY = "COMPARE_EQUAL"


def why_not_one_row(
    query: Node, key: Sequence[str], tested: Collection[str], aggregates: Collection[str]
) -> str | None:
    """`query` has no WITH clause. `tested` are the columns that the check's condition rests on."""
    rows = _Rows(query, key, tested, aggregates)
    behind_the_key = [node for name in key for node in rows.behind({"class": "COLUMN_REF", "column_names": [name]})]
    if "_row" in _names(behind_the_key) or any(map(rows.is_of_many_rows, behind_the_key)):
        return "Its key is a row's number, or is worked out from several rows, so another row can take it."
    if rows.picks_by_rank() or rows.compares_rows_of_one_table():
        return "Its query picks rows by comparing what it tests across keys, so this row may stand in front of others."
    return None


def _names(node: object) -> set[str]:
    """Also those in subqueries."""
    return {one["column_names"][-1].lower() for one in walk(node) if "column_names" in one}


def _qualifiers(node: Node) -> set[str]:
    return {name.lower() for one in column_references(node) for name in one["column_names"][-2:-1]}


def _joins_of(select: Node) -> list[Node]:
    return joins(select["from_table"]) if "from_table" in select else []


def _using(join: Node) -> list[Node]:
    return [{"class": "COLUMN_REF", "column_names": [name]} for name in join.get("using_columns", ())]


class _Rows:
    def __init__(self, query: Node, key: Sequence[str], tested: Collection[str], aggregates: Collection[str]) -> None:
        self._query, self._tested, self._aggregates = query, tested, aggregates
        self._aliases = Aliases(query)
        self._key = [self._aliases.with_sources({name.lower()}) for name in key]

    def behind(self, expression: Node) -> list[Node]:
        references = [one for one in walk(expression) if "column_names" in one]
        return [*walk(expression), *(node for one in references for node in self._aliases.feeding(one))]

    def is_of_many_rows(self, node: Node) -> bool:
        return node.get("class") == "WINDOW" or function_name(node) in self._aggregates

    def picks_by_rank(self) -> bool:
        """As `where drift = (select max(drift) …)` does. What is ranked within one key hides no other key."""
        nodes = list(walk(self._query))
        in_filters = {id(one) for node in nodes for name in _FILTERS if name in node for one in self.behind(node[name])}
        in_filters |= {id(one) for node in nodes for column in _using(node) for one in self.behind(column)}
        # A list of new names cannot be followed back, so any of its columns may reach a filter.
        in_filters |= {id(one) for one in walk([node for node in nodes if "column_name_alias" in node])}
        for select in (node for node in nodes if "select_list" in node or "modifiers" in node):
            own = walk([select.get(name) for name in ("select_list", *_FILTERS)], into_subqueries=False)
            for node in (one for one in own if id(one) in in_filters and self.is_of_many_rows(one)):
                scope = node.get("partitions", []) if node["class"] == "WINDOW" else list(self._groups(select))
                if self._is_tested(node) and not self._is_within_a_key([*scope, *self._correlations(select)]):
                    return True
            if self._cuts_off_by_rank(select):
                return True
        return False

    def compares_rows_of_one_table(self) -> bool:
        """As `drift >= all (select drift …)` and `not exists (… b.drift > a.drift)` do, with no aggregate."""
        tables = [one["table_name"].lower() for one in walk(self._query) if one.get("type") == "BASE_TABLE"]
        if len(tables) == len(set(tables)):
            return False
        for select in (node for node in walk(self._query) if "select_list" in node):
            joined = _joins_of(select)
            filters = [one[name] for one in (select, *joined) for name in _FILTERS if name in one]
            ties = [one for condition in filters for one in conjuncts(condition) if equates_columns(one)]
            ties += [column for one in joined for column in _using(one)]
            for node in walk(filters, into_subqueries=False):
                inner = node.get("subquery", {}).get("node") if "comparison_type" in node else None
                scope = self._correlations(inner) if inner else ties
                if self._sets_a_value_against_itself(node, inner) and not self._is_within_a_key(scope):
                    return True
        return False

    def _sets_a_value_against_itself(self, node: Node, inner: Node | None) -> bool:
        if inner and "child" in node:
            sides = [_names(node["child"]), _names(inner.get("select_list", inner))]
        elif node.get("class") == "COMPARISON":
            sides = [{name[-1].lower()} for name in {tuple(one["column_names"]) for one in column_references(node)}]
        else:
            return False
        tested = [name for side in sides for name in self._aliases.with_sources(side) if name in self._tested]
        return node.get("comparison_type", node["type"]) != _EQUALITY and len(tested) > len(set(tested))

    def _cuts_off_by_rank(self, select: Node) -> bool:
        """By DISTINCT ON. A check has no LIMIT."""
        modifiers = select.get("modifiers", [])
        orders = [order["expression"] for one in modifiers for order in one.get("orders", ())]
        if not any(is_constant(one) or self._is_tested(one) for one in orders):  # A constant is ALL, or a position.
            return False
        scopes = [one["distinct_on_targets"] for one in modifiers if "distinct_on_targets" in one]
        return not all(self._is_within_a_key([*scope, *self._correlations(select)]) for scope in scopes)

    def _is_tested(self, expression: Node) -> bool:
        return not self._aliases.with_sources(_names(expression)).isdisjoint(self._tested)

    def _is_within_a_key(self, scope: list[Node]) -> bool:
        names = self._aliases.with_sources(column_names(scope))
        return all(names & column for column in self._key)

    def _groups(self, select: Node) -> Iterator[Node]:
        given = select.get("group_expressions", [])
        yield from given
        if select.get("aggregate_handling") == "FORCE_AGGREGATES" or any(map(is_constant, given)):
            yield from (one for one in select["select_list"] if not any(map(self.is_of_many_rows, walk(one))))

    def _correlations(self, select: Node) -> list[Node]:
        """Those by which a subquery keeps to the row outside it."""
        is_inner = any(one["subquery"]["node"] is select for one in walk(self._query) if "subquery_type" in one)
        if not is_inner or "from_table" not in select:
            return []
        own = from_items(select["from_table"])
        names = {(one.get("alias") or one.get("table_name", "")).lower() for one in own}
        names |= {PurePosixPath(name).stem for name in names}
        equalities = filter(equates_columns, conjuncts(select.get("where_clause")))
        return [one for one in equalities if _qualifiers(one) - names]
