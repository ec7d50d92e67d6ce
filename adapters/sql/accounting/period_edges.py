"""The readings in which a comparison with the period takes in its first and last day, and nothing after them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from adapters.sql.accounting.bounds import constant_of
from adapters.sql.accounting.probe import Probe
from adapters.sql.accounting.scopes import Clause, Scope
from adapters.sql.accounting.sites import Site, nodes_of, site_in
from adapters.sql.rules import uses_period
from adapters.sql.syntax_tree import Node, function_name, meaning, walk

PERIOD_EDGE = "period_edge"
_START, _END = "period_start", "period_end"
_OPERATORS = {
    "COMPARE_LESSTHAN": ("<", ">"),
    "COMPARE_LESSTHANOREQUALTO": ("<=", ">="),
    "COMPARE_GREATERTHAN": (">", "<"),
    "COMPARE_GREATERTHANOREQUALTO": (">=", "<="),
}
"""As seen from the left side, and from the right."""
_MISPLACED = {
    (_START, ">", "<="): "in (period_start(), period_start() + interval 1 day)",
    (_START, ">=", "<"): "= period_start() + interval 1 day",
    (_END, "<=", ">"): "between period_end() - interval 1 day and period_end()",
    (_END, "<", ">="): "= period_end() - interval 1 day",
}
"""Where a bound misses an edge, for an operator and its negation. One that lies further off is taken as meant."""


@dataclass(frozen=True)
class _Comparison:
    node: Node
    tested: str
    """The key of that side in the node, as `bound` is of the other."""
    bound: str
    operator: str
    edge: str
    value: Node

    @property
    def is_outward(self) -> bool:
        """True of what lies outside the period."""
        return self.operator.startswith(">") == (self.edge == _END)


def sites(probe: Probe, scope: Scope, clause: Clause) -> Iterator[Site]:
    found = [one for node in nodes_of(clause) for one in _comparisons(probe, scope, node)]
    for one in found:
        if _is_misplaced(probe, one) and not (one.is_outward and _is_a_deadline(probe, one, found, clause)):
            reading = partial(_as_meant, probe, one)
            affected = probe.expression("(_0) <> (_1)", one.node, reading(one.node))
            yield site_in(scope, clause, PERIOD_EDGE, one.node, [reading], affected, one.node[one.tested])


def _comparisons(probe: Probe, scope: Scope, node: Node) -> Iterator[_Comparison]:
    if node["type"] == "COMPARE_BETWEEN":
        sides = [("input", "lower", ">="), ("input", "upper", "<=")]
    elif operators := _OPERATORS.get(node["type"]):
        sides = [("left", "right", operators[0]), ("right", "left", operators[1])]
    else:
        return
    if not _sees_the_period(scope):
        return
    for tested, bound, operator in sides:
        value = constant_of(probe, scope, node[bound])
        edges = {function_name(one) for one in walk(value)} & {_START, _END}
        if value and edges and constant_of(probe, scope, node[tested]) is None:
            yield _at_its_edge(
                probe, _Comparison(node, tested, bound, operator, _END if _END in edges else _START, value)
            )


def _at_its_edge(probe: Probe, one: _Comparison) -> _Comparison:
    """One edge can be reckoned from the other, as in `day <= period_start() + interval 3 month`."""

    def is_near(edge: str) -> bool:
        return _lies(probe, one, f"between {edge}() - interval 1 day and {edge}() + interval 1 day")

    other = _START if one.edge == _END else _END
    return replace(one, edge=other) if not is_near(one.edge) and is_near(other) else one


def _sees_the_period(scope: Scope) -> bool:
    return _sees_the_period(scope.outer) if scope.outer else uses_period(scope.select)


def _is_misplaced(probe: Probe, one: _Comparison) -> bool:
    [place] = (
        place for (edge, *operators), place in _MISPLACED.items() if edge == one.edge and one.operator in operators
    )
    return _lies(probe, one, place)


def _lies(probe: Probe, one: _Comparison, place: str) -> bool:
    query = probe.query(f"select typeof(_0) <> 'VARCHAR' and try_cast(_0 as timestamptz) {place}", one.value)
    return probe.row(query) == (True,)


def _is_a_deadline(probe: Probe, one: _Comparison, others: list[_Comparison], clause: Clause) -> bool:
    """As `approved <= period_start()` or `backed_up >= period_end() - interval 1 day`, which leave no row out."""
    tested = meaning(one.node[one.tested])
    if any(
        other.is_outward and other.edge != one.edge and meaning(other.node[other.tested]) == tested for other in others
    ):
        return False
    is_at_the_edge = _lies(probe, one, f"= {one.edge}()")
    if is_at_the_edge and one.edge == _END:
        return False
    excusing = ("OPERATOR_NOT", "CONJUNCTION_OR", "CASE_EXPR") if is_at_the_edge else ("OPERATOR_NOT",)
    around = (node for node in nodes_of(clause) if node["type"] in excusing)
    return not any(inner is one.node for node in around for inner in walk(node))


def _as_meant(probe: Probe, one: _Comparison, node: Node) -> Node:
    if one.node["type"] == "COMPARE_BETWEEN":
        exact = "period_start()" if one.edge == _START else "period_end()"
        just_before = " - interval 1 microsecond" * (one.bound == "upper")
        return node | {one.bound: probe.expression(exact + just_before)}
    operator = ">=" if one.operator.startswith(">") else "<"
    return probe.expression(f"_0 {operator} {one.edge}()", node[one.tested])
