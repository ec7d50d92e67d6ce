"""How a check can fail."""

from fractions import Fraction

from adapters.sql.certainty.cases import follows
from adapters.sql.certainty.relations import Context, Select, relation_of
from adapters.sql.certainty.terms import Term, Terms, Undecided
from adapters.sql.syntax_tree import Node, without_ctes
from application.ports.sql import CanFail, Columns, Goal
from domain.inspections.evidence_checks import Op

_SIGNS = {Op.GT: (1,), Op.GTE: (0, 1), Op.EQ: (0,), Op.NE: (-1, 1), Op.LT: (-1,), Op.LTE: (-1, 0)}


def prove(query: Node, goal: Goal, columns: Columns) -> CanFail:
    """`query` is the tree of the check's statement."""
    try:
        query = without_ctes(query, {})
        return _of_a_value(query, goal, Context(columns)) if goal.of == "value" else _of_each_row(query, goal, columns)
    except (Undecided, RecursionError):
        return CanFail.ON_DATA


def _of_each_row(query: Node, goal: Goal, columns: Columns) -> CanFail:
    select = Select(Context(columns, population=query["from_table"]["subquery"]["node"]), query)
    holds = select.output(1)
    return _of_a_claim(select, holds, goal, is_constant=not holds.varies)


def _of_a_value(query: Node, goal: Goal, context: Context) -> CanFail:
    select, terms = relation_of(context, query), context.terms
    if not (goal.op and isinstance(select, Select)):
        return CanFail.ON_DATA
    value = select.output(0)
    holds = terms.compare(value, terms.number(Fraction(repr(goal.threshold))), *_SIGNS[goal.op])
    # An aggregate of no values is NULL. That makes the check undetermined, so it is not a way to fail.
    claim = terms.make("coalesce", holds, terms.make("or", *context.nothing_to_test))
    return _of_a_claim(select, claim, goal, is_constant=_is_constant_or_null(value, context))


def _of_a_claim(select: Select, claim: Term, goal: Goal, *, is_constant: bool) -> CanFail:
    terms = select.terms
    has_held_for_good = goal.met and is_constant and set(terms.times.values()).isdisjoint(terms.parts(claim))
    if not (has_held_for_good or follows(terms, [*select.premises, *_about_the_period(terms, claim)], claim)):
        return CanFail.WITH_TIME if goal.met and is_constant else CanFail.ON_DATA
    if select.has_a_row or goal.of == "every_row_if_any":
        return CanFail.NEVER
    # One whose filters no row can pass always fails, as no data.
    return CanFail.ON_DATA if follows(terms, select.premises, terms.false) else CanFail.WITHOUT_ROWS


def _about_the_period(terms: Terms, claim: Term) -> list[Term]:
    start, end = terms.times["period_start"], terms.times["period_end"]
    return [] if {start, end}.isdisjoint(terms.parts(claim)) else [terms.compare(start, end, -1)]


def _is_constant_or_null(term: Term, context: Context) -> bool:
    """As `max(3)` is, which is NULL only over no rows."""
    context.terms.step()
    if term.op == "if" and term.args[0] in context.nothing_to_test and term.args[1] is context.terms.null:
        return _is_constant_or_null(term.args[2], context)
    keeps_null = term.op in ("+", "-", "*", "/") or term.traits.nulls == "with its arguments"
    return not term.varies or (keeps_null and all(_is_constant_or_null(one, context) for one in term.args))
