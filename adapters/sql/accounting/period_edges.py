"""The readings in which a comparison with the period takes in its first and last day, and nothing after them."""

from collections.abc import Iterator
from functools import partial

from adapters.sql.accounting.probe import Probe
from adapters.sql.accounting.scopes import Clause, Scope
from adapters.sql.accounting.sites import Site, nodes_of, site_in
from adapters.sql.rules import uses_period
from adapters.sql.syntax_tree import Node, is_constant

PERIOD_EDGE = "period_edge"
_AT_THE_START = "try_cast(_0 as timestamptz) = period_start()"
_AT_THE_END = "try_cast(_0 as timestamptz) between period_end() - interval 1 day and period_end()"
_SIDES = {
    "COMPARE_BETWEEN": ("input", "upper", _AT_THE_END, "_0 >= _1 and _0 < period_end()"),
    "COMPARE_LESSTHANOREQUALTO": ("left", "right", _AT_THE_END, "_0 < period_end()"),
    "COMPARE_GREATERTHANOREQUALTO": ("right", "left", _AT_THE_END, "_0 < period_end()"),
    "COMPARE_GREATERTHAN": ("left", "right", _AT_THE_START, "_0 >= period_start()"),
    "COMPARE_LESSTHAN": ("right", "left", _AT_THE_START, "_0 >= period_start()"),
}
"""Of each comparison: the side that is tested, the side that is the bound, where that lies, and what is meant then."""


def sites(probe: Probe, scope: Scope, clause: Clause) -> Iterator[Site]:
    for node in nodes_of(clause):
        if node["type"] in _SIDES:
            tested, bound, place, meant = _SIDES[node["type"]]
            if not is_constant(node[tested]) and _lies(probe, node[bound], place):
                reading = partial(_as_meant, probe, meant, tested)
                affected = probe.expression("(_0) <> (_1)", node, reading(node))
                yield site_in(scope, clause, PERIOD_EDGE, node, [reading], affected, node[tested])


def _lies(probe: Probe, bound: Node, place: str) -> bool:
    if not (uses_period(bound) and is_constant(bound)):
        return False
    return probe.row(probe.query(f"select typeof(_0) <> 'VARCHAR' and {place}", bound)) == (True,)


def _as_meant(probe: Probe, meant: str, tested: str, node: Node) -> Node:
    return probe.expression(meant, node[tested], node.get("lower", {}))
