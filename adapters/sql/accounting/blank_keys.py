"""The readings for rows with a blank where the query has no condition: in USING, a group, INTERSECT or an order."""

from collections.abc import Iterator, Sequence
from functools import partial

from adapters.sql.accounting.probe import Probe, Rows
from adapters.sql.accounting.scopes import Scope
from adapters.sql.accounting.sites import Site
from adapters.sql.accounting.unknown_filters import BLANK_KEY
from adapters.sql.syntax_tree import (
    Node,
    all_of,
    as_subquery,
    column_references,
    conjuncts,
    from_items,
    function_name,
    is_constant,
    select_all,
    walk,
    without,
)
from domain.shared.sql_quoting import quoted

BLANK_ORDER = "blank_order"
_BY_ORDER = ("first", "last", "any_value", "arbitrary", "list", "array_agg")


def sites(probe: Probe, scope: Scope) -> Iterator[Site]:
    yield from _using_sites(probe, scope)
    yield from _group_sites(probe, scope)
    yield from _order_sites(probe, scope)


def _using_sites(probe: Probe, scope: Scope) -> Iterator[Site]:
    for join in scope.joins:
        for name in join.get("using_columns", ()) if join["ref_type"] == "REGULAR" else ():
            for side, other in (("left", "right"), ("right", "left")):
                key = probe.expression(quoted(name))
                if item := next((one for one in from_items(join[side]) if probe.binds(key, one)), None):
                    yield _site_of_every_key(probe, scope, item, name, select_all(join[other]))


def _group_sites(probe: Probe, scope: Scope) -> Iterator[Site]:
    """The rows with a blank form a group of their own, though each may belong to any of the others."""
    for key in map(scope.resolved, _grouping(probe, scope)):
        for column in column_references(key):
            name = column["column_names"][-1]
            owners = (one for one in scope.items if probe.binds(column, one))
            if (item := next(owners, None)) and probe.binds(probe.expression(quoted(name)), item):
                site = _site_of_every_key(probe, scope, item, name, select_all(item))
                site.affected = probe.expression("_0 is null and _1 is null", key, column)
                site.rows = [scope.kept]
                yield site


def _grouping(probe: Probe, scope: Scope) -> Iterator[Node]:
    listed = scope.select["select_list"]
    for key in scope.select.get("group_expressions", ()):
        position = key.get("literal", {}).get("text", "")
        yield listed[int(position) - 1] if position.isdigit() and 0 < int(position) <= len(listed) else key
    if scope.select["aggregate_handling"] == "FORCE_AGGREGATES":
        yield from (one for one in listed if probe.binds(one, scope.source))
    for node in _own_nodes(scope):
        yield from (*node.get("partitions", ()), *node.get("distinct_on_targets", ()))


def _site_of_every_key(probe: Probe, scope: Scope, item: Node, name: str, other: Node) -> Site:
    """In this reading, each of the item's rows with a blank key is repeated with each key that `other` has."""
    key = quoted(name)
    own = [probe.expression("coalesce(_0, true)", one) for one in scope.kept.conditions if probe.binds(one, item)]
    blank, rows = probe.expression(f"{key} is null"), Rows(item, tuple(own))
    keys = probe.query(f"select distinct {key} from _0 where {key} is not null", other)
    added = probe.query(
        f"select blank.* replace (other.{key} as {key}) from _0 as blank, _1 as other",
        select_all(item, all_of([*own, blank])),
        keys,
    )

    def reading(item: Node) -> Node:
        both = probe.query("from _0 union all from _1", select_all(item), added)
        return as_subquery(both, without(item, "column_name_alias"))

    site = Site(BLANK_KEY, scope, item, [reading], blank, [rows], facts={"place": name})
    site.partners = keys
    return site


def _order_sites(probe: Probe, scope: Scope) -> Iterator[Site]:
    """A blank sorts last, so the row with no date is never the latest. NULLS FIRST or LAST says what is meant."""
    for order in _deciding_orders(scope):
        if order["null_order"] == "ORDER_DEFAULT" and not is_constant(value := order["expression"]):
            blank = probe.expression("_0 is null", value)
            yield Site(BLANK_ORDER, scope, order, [_with_blanks_first], blank, [scope.kept], shown=value)


def _with_blanks_first(order: Node) -> Node:
    return order | {"null_order": "NULLS FIRST"}


def _deciding_orders(scope: Scope) -> Iterator[Node]:
    for node in _own_nodes(scope):
        if node.get("class") == "WINDOW":
            yield from node.get("orders", ())
        elif function_name(node) in _BY_ORDER:
            yield from node.get("order_bys", {}).get("orders", ())
    for modifier in scope.select.get("modifiers", ()) if scope.picks_rows else ():
        yield from modifier.get("orders", ())


def _own_nodes(scope: Scope) -> Iterator[Node]:
    return walk(without(scope.select, "from_table", "cte_map"), into_subqueries=False)


def intersection_sites(probe: Probe, query: Node, scopes: Sequence[Scope]) -> Iterator[Site]:
    """In this reading, INTERSECT keeps the rows with a blank."""
    for node in (one for one in walk(query) if one.get("setop_type") == "INTERSECT"):
        for scope in (one for one in scopes if any(one.select is child for child in node["children"])):
            for value in () if scope.is_grouped else scope.select["select_list"]:
                blank = probe.expression("_0 is null", value)
                conditions = [*conjuncts(scope.select.get("where_clause")), blank]
                rows = scope.select | {"where_clause": all_of(conditions)}
                reading = partial(probe.query, "from _1 union all from _0", rows)
                yield Site(BLANK_KEY, scope, node, [reading], blank, [scope.kept], shown=value)
