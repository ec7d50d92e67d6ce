"""What can be known of an aggregate from the rows that it is taken over."""

from collections.abc import Sequence
from fractions import Fraction
from math import inf

from adapters.sql.certainty.cases import follows
from adapters.sql.certainty.terms import Bound, Term, Terms, Traits

_WITHIN_ITS_VALUES = ("min", "max", "avg", "mean", "median", "any_value", "bool_and", "bool_or")
AGGREGATES = ("count_star", "count", "count_if", "countif", "sum", *_WITHIN_ITS_VALUES)


class Group:
    """Some rows, of each of which the premises are true. `size` is their number."""

    def __init__(self, terms: Terms, premises: Sequence[Term], size: Term, nothing_to_test: list[Term]) -> None:
        self._terms = terms
        self._premises = premises
        self._nothing_to_test = nothing_to_test
        self._size = terms.number(0) if follows(terms, premises, terms.false) else size

    def aggregate(self, name: str, value: Term, kept: Term, *, distinct: bool) -> Term:
        """`kept` is the condition of its FILTER."""
        terms = self._terms
        taken = terms.make("and", kept, terms.is_filled(value))
        count = self._count(taken)
        is_none = terms.compare(count, terms.number(0), 0)
        inputs = [one for one in terms.parts(value) if one.op == "variable"] or [value]
        if follows(terms, [*self._premises, *map(terms.is_filled, inputs)], taken):
            self._nothing_to_test.append(is_none)
        name_of = (name, self._size, value, kept, distinct)
        if name in ("count_star", "count"):
            return terms.variable(*name_of, traits=_up_to(count)) if distinct else count
        if name in ("count_if", "countif"):
            result = self._count(terms.make("and", kept, value))
            result = terms.variable(*name_of, traits=_up_to(result)) if distinct else result
            # Whether it is NULL or 0 over no values has changed between versions of DuckDB.
            return terms.make("if", terms.make("and", is_none, terms.variable(*name_of, "null")), terms.null, result)
        if name.startswith("bool"):
            value = terms.is_true(value)
        low, high = self._bounds(value, taken)
        if name != "sum" and not value.varies:
            result = value
        elif name != "sum":
            result = terms.variable(*name_of, traits=Traits("never", low, high))
        elif low == high and not distinct:
            result = terms.make("*", terms.number(Fraction(low)), count)
        else:
            limits = (0 if low >= 0 else -inf), (0 if high <= 0 else inf)
            result = terms.variable(*name_of, traits=Traits("never", *limits, ceiling=count if high <= 1 else None))
        return terms.make("if", is_none, terms.null, result)

    def _count(self, condition: Term) -> Term:
        terms = self._terms
        if follows(terms, self._premises, condition):
            return self._size
        if follows(terms, [*self._premises, condition], terms.false):
            return terms.number(0)
        return terms.variable("count", self._size, condition, traits=_up_to(self._size))

    def _bounds(self, value: Term, taken: Term) -> tuple[Bound, Bound]:
        """The closest among 0, 1 and the numbers that the value and the premises name."""
        terms, premises = self._terms, [*self._premises, taken]
        if follows(terms, premises, terms.false):
            return 0, 0
        named = {one.data for term in (value, *premises) for one in terms.parts(term) if isinstance(one.data, Fraction)}
        numbers = sorted({Fraction(0), Fraction(1), *named})

        def closest(ordered: Sequence[Fraction], sign: int) -> Bound:
            bound: Bound = -sign * inf
            for number in ordered:
                if not follows(terms, premises, terms.compare(value, terms.number(number), 0, sign)):
                    break
                bound = number
            return bound

        return closest(numbers, 1), closest(numbers[::-1], -1)


def _up_to(count: Term) -> Traits:
    return Traits("never", low=0, is_whole=True, ceiling=count)
