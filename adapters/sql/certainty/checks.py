"""Whether a check can fail."""

from collections.abc import Collection, Mapping
from fractions import Fraction

from adapters.sql.certainty.cases import follows
from adapters.sql.certainty.relations import Context, Select, relation_of
from adapters.sql.certainty.terms import Undecided
from adapters.sql.syntax_tree import Node, without_ctes
from application.ports.sql import Goal
from domain.inspections.evidence_checks import Op

_SIGNS = {Op.GT: (1,), Op.GTE: (0, 1), Op.EQ: (0,), Op.NE: (-1, 1), Op.LT: (-1,), Op.LTE: (-1, 0)}


def cannot_fail(query: Node, goal: Goal, columns: Mapping[str, Collection[str]]) -> bool:
    """Whether it holds on any data in which it has something to test. `query` is the tree of its statement."""
    try:
        query = without_ctes(query, {})
        return _of_a_value(query, goal, Context(columns)) if goal.of == "value" else _of_each_row(query, goal, columns)
    except (Undecided, RecursionError):
        return False


def _of_each_row(query: Node, goal: Goal, columns: Mapping[str, Collection[str]]) -> bool:
    select = Select(Context(columns, population=query["from_table"]["subquery"]["node"]), query)
    terms, holds = select.terms, select.output(1)
    if goal.met and not holds.varies:
        return True
    if not follows(terms, select.premises, holds):
        return False
    # One whose filters no row can pass always fails, as no data.
    return goal.of == "every_row_if_any" or not follows(terms, select.premises, terms.false)


def _of_a_value(query: Node, goal: Goal, context: Context) -> bool:
    select, terms = relation_of(context, query), context.terms
    # Without a row it fails as no data, which is one way to ask that something exists.
    if not (goal.op and isinstance(select, Select) and select.has_a_row):
        return False
    value = select.output(0)
    holds = terms.compare(value, terms.number(Fraction(repr(goal.threshold))), *_SIGNS[goal.op])
    # NULL leaves the check undetermined. That tells nothing where there was nothing to compute it from.
    claim = terms.make("coalesce", holds, terms.make("or", *context.nothing_to_test))
    return (goal.met and not value.varies) or follows(terms, select.premises, claim)
