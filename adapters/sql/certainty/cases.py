"""Going through the cases that a term can meet: which values are NULL, and how the others compare."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor, inf
from typing import cast

from adapters.sql.certainty.terms import Bound, Term, Terms

Parts = tuple[tuple[Term, Fraction], ...]
Limit = tuple[Bound, int]
"""A number, with 1 for "just above it" or -1 for "just below it"."""

_ONE = Fraction(1)


@dataclass(frozen=True)
class _Sum:
    """A constant, and multiples of unknown values."""

    constant: Fraction = Fraction(0)
    parts: Parts = ()

    def times(self, factor: Fraction) -> "_Sum":
        return _Sum(self.constant * factor, tuple((term, own * factor) for term, own in self.parts if factor))

    def plus(self, other: "_Sum", factor: Fraction = _ONE) -> "_Sum":
        factors = dict(self.parts)
        for term, own in other.parts:
            factors[term] = factors.get(term, 0) + own * factor
        parts = sorted((part for part in factors.items() if part[1]), key=lambda part: part[0].serial)
        return _Sum(self.constant + other.constant * factor, tuple(parts))


_FALSE, _TRUE = _Sum(), _Sum(_ONE)


class _Contradiction(Exception):
    pass


def follows(terms: Terms, premises: Sequence[Term], claim: Term) -> bool:
    """Whether the claim is true in each case in which all of the premises are."""
    waiting: list[list[int]] = [[]]
    while waiting:
        case = _Case(terms, waiting.pop(), waiting)
        try:
            if not case.truth(claim) and all(map(case.truth, premises)):
                return False
        except _Contradiction:
            continue
    return True


class _Case:
    """One case: a choice at each point where a value may be NULL or not, or may compare in several ways.

    It replays `choices`. At each further point it takes the first option, and adds the others to `waiting` as cases.
    """

    def __init__(self, terms: Terms, choices: list[int], waiting: list[list[int]]) -> None:
        self._terms = terms
        self._choices = choices
        self._made = 0
        self._waiting = waiting
        self._values: dict[Term, _Sum | None] = {}
        self._limits: dict[Hashable, tuple[Limit, Limit]] = {}
        self._words: dict[_Sum, str] = {}

    def truth(self, term: Term) -> bool | None:
        value = self._value(term)
        return None if value is None else self._sign(value) != 0

    def _choose(self, options: list[int]) -> int:
        if not options:
            raise _Contradiction
        if self._made == len(self._choices):
            self._waiting += [[*self._choices, other] for other in options[1:]]
            self._choices.append(options[0])
        self._made += 1
        return self._choices[self._made - 1]

    def _value(self, term: Term) -> _Sum | None:
        """None is NULL."""
        self._terms.step()
        if term not in self._values:
            self._values[term] = self._evaluate(term)
        return self._values[term]

    def _evaluate(self, term: Term) -> _Sum | None:
        match term.op, term.args:
            case "null", _:
                return None
            case "number", _:
                return _Sum(cast(Fraction, term.data))
            case "is null", [inner]:
                return _of(self._value(inner) is None)
            case "not", [inner]:
                return None if (truth := self.truth(inner)) is None else _of(not truth)
            case "and" | "or", args:
                decisive = term.op == "or"
                if any(self.truth(one) is decisive for one in args):
                    return _of(decisive)
                return None if any(self._value(one) is None for one in args) else _of(not decisive)
            case "if", [condition, then, otherwise]:
                return self._value(then if self.truth(condition) else otherwise)
            case "coalesce", args:
                return next(filter(None, map(self._value, args)), None)
            case "compare" | "+" | "-" | "*" | "/", [first, second]:
                left = self._value(first)
                right = left and self._value(second)
                return left and right and self._combine(term, left, right)
            case "rounded", [inner] if value := self._value(inner):
                # Rounding never passes a whole number.
                low, high = (_whole_below(self._lowest(one)) for one in (value, value.times(-_ONE)))
                self._limits[_unknown(term).parts] = (low, 0), (-high, 0)
        if term.traits.word:
            self._words[_unknown(term)] = term.traits.word
        if term.traits.nulls == "with its arguments":
            return _unknown(term) if all(map(self._value, term.args)) else None
        return None if term.traits.nulls == "may" and self._choose([0, 1]) else _unknown(term)

    def _combine(self, term: Term, left: _Sum, right: _Sum) -> _Sum | None:
        match term.op:
            case "compare":
                return _of(self._order(left, right) in cast(tuple[int, ...], term.data))
            case "+" | "-":
                return left.plus(right, _ONE if term.op == "+" else -_ONE)
            case "*" if left.parts and right.parts:
                return _unknown(term)
            case "*":
                return left.times(right.constant) if left.parts else right.times(left.constant)
        return self._ratio(term, left, right) if self._sign(right) else None

    def _ratio(self, term: Term, top: _Sum, bottom: _Sum) -> _Sum:
        if not bottom.parts:
            return top.times(1 / bottom.constant)
        scale = top.parts[0][1] / bottom.parts[0][1] if top.parts else Fraction(0)
        if top == bottom.times(scale):
            return _Sum(scale)
        if self._lowest(bottom) >= 0:
            low: Bound = 0 if self._lowest(top) >= 0 else -inf
            high = scale if self._lowest(bottom.times(scale).plus(top, -_ONE)) >= 0 else inf
            self._limits[_unknown(term).parts] = (low, 0), (high, 0)
        return _unknown(term)

    def _order(self, left: _Sum, right: _Sum) -> int:
        words = self._words.get(left), self._words.get(right)
        sign = self._sign(left.plus(right, -_ONE), may_be_zero=not all(words) or words[0] == words[1])
        if not sign and (word := words[0] or words[1]):
            self._words |= {left: word, right: word}
        return sign

    def _sign(self, value: _Sum, *, may_be_zero: bool = True) -> int:
        if not value.parts:
            return (value.constant > 0) - (value.constant < 0)
        factor = value.parts[0][1]
        rest = _Sum(parts=value.times(1 / factor).parts)
        point = -value.constant / factor
        low, high = self._limits.get(rest.parts, ((-inf, 0), (inf, 0)))
        low, high = max(low, (self._lowest(rest), 0)), min(high, (-self._lowest(rest.times(-_ONE)), 0))
        below: Limit = (point, -1)
        above: Limit = (point, 1)
        if all(term.is_whole and own.denominator == 1 for term, own in rest.parts):
            below, above = (ceil(point) - 1, 0), (floor(point) + 1, 0)
            may_be_zero &= point.denominator == 1
        limits = {-1: (low, min(high, below)), 1: (max(low, above), high)}
        if may_be_zero:
            limits[0] = max(low, (point, 0)), min(high, (point, 0))
        sign = self._choose([sign for sign, (least, most) in limits.items() if least <= most])
        self._limits[rest.parts] = limits[sign]
        return sign if factor > 0 else -sign

    def _lowest(self, value: _Sum) -> Bound:
        self._terms.step()
        lowest: Bound = value.constant
        for term, factor in value.parts:
            low, high = self._limits.get(((term, _ONE),), ((term.traits.low, 0), (term.traits.high, 0)))
            lowest += factor * (low[0] if factor > 0 else high[0])
        for term, factor in value.parts:
            if factor < 0 and term.traits.ceiling and (ceiling := self._value(term.traits.ceiling)):
                return max(lowest, self._lowest(value.plus(_unknown(term), -factor).plus(ceiling, factor)))
        return lowest


def _whole_below(bound: Bound) -> Bound:
    return bound if bound == -inf else Fraction(floor(bound))


def _of(truth: bool) -> _Sum:
    return _TRUE if truth else _FALSE


def _unknown(term: Term) -> _Sum:
    return _Sum(parts=((term, _ONE),))
