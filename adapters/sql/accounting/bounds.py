"""Spells out a value that reaches a comparison through a WITH clause, a subquery or an alias."""

from collections.abc import Sequence

from adapters.sql.accounting.probe import Probe
from adapters.sql.accounting.scopes import Scope
from adapters.sql.syntax_tree import Change, Node, from_items, is_constant, rewritten, walk


def constant_of(probe: Probe, scope: Scope, expression: Node) -> Node | None:
    """The expression with no column or subquery in it. None if it depends on a table's rows."""
    selects, outer = [scope.select], scope.outer
    while outer:
        selects, outer = [*selects, outer.select], outer.outer
    return _spelt_out(probe, expression, selects)


def _spelt_out(probe: Probe, expression: Node, selects: Sequence[Node]) -> Node | None:
    """`selects` are those whose columns it can see, innermost first."""
    changes: dict[int, Change] = {}
    for node in walk(expression, into_subqueries=False):
        if "column_names" in node:
            found = _of_reference(probe, node, selects)
        elif node.get("subquery_type") == "SCALAR":
            query = node["subquery"]["node"]
            found = _spelt_out(probe, query["select_list"][0], [query, *selects]) if "select_list" in query else None
        else:
            continue
        if found is None:
            return None
        changes[id(node)] = _put(probe.expression("_0", found))
    spelt: Node = rewritten(expression, changes)
    return spelt if is_constant(spelt) else None


def _put(node: Node) -> Change:
    return lambda _: node


def _of_reference(probe: Probe, reference: Node, selects: Sequence[Node]) -> Node | None:
    *table, name = (part.lower() for part in reference["column_names"])
    for place, select in enumerate(selects):
        for item in from_items(select["from_table"]):
            if table in ([], [item.get("alias", "").lower()]) and (found := _of_item(probe, item, name)):
                return found
        if len(selects) > 1 and probe.binds(reference, select["from_table"]):
            return None
        for index, one in enumerate([] if table else select["select_list"]):
            if one.get("alias", "").lower() == name and not probe.binds(reference, select["from_table"]):
                before = select | {"select_list": select["select_list"][:index]}
                return _spelt_out(probe, one, [before, *selects[place + 1 :]])
    return None


def _of_item(probe: Probe, item: Node, name: str) -> Node | None:
    query = item["subquery"]["node"] if "subquery" in item else {}
    renamed = [one.lower() for one in item.get("column_name_alias", ())]
    for index, one in enumerate(query.get("select_list", ())):
        if one["class"] == "STAR":
            found = _of_reference(probe, {**probe.expression("x"), "column_names": [name]}, [query])
            if found:
                return found
        elif name == (renamed[index] if index < len(renamed) else _name_of(one)):
            return _spelt_out(probe, one, [query | {"select_list": query["select_list"][:index]}])
    return None


def _name_of(column: Node) -> str:
    return str(column.get("alias") or column.get("column_names", [""])[-1]).lower()
