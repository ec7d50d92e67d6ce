"""Expressions over unknown values. True is the number 1, and false is 0."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from math import inf
from typing import Literal

from adapters.sql.rules import PERIOD_FUNCTIONS

Bound = Fraction | float
Nulls = Literal["may", "never", "with its arguments"]

TIMES = ("as_of", *PERIOD_FUNCTIONS)
_STEPS = 30_000
_GIVE_TRUTH = ("and", "or", "not", "is null", "compare")


class Undecided(Exception):
    """The query is too large, or of a form that cannot be followed."""


@dataclass(frozen=True)
class Traits:
    """What is known of an unknown value."""

    nulls: Nulls = "may"
    low: Bound = -inf
    high: Bound = inf
    is_whole: bool = False
    ceiling: "Term | None" = None
    """A count that it cannot exceed."""
    word: str | None = None
    """Of a text constant: it differs from each that has another word, under any collation or cast."""


@dataclass(frozen=True, eq=False)
class Term:
    """Equal terms are the same object, and have the same value in each case."""

    serial: int
    op: str
    args: tuple["Term", ...]
    data: Hashable
    traits: Traits
    varies: bool
    """It depends on the data."""
    is_whole: bool


class Terms:
    """Makes the terms of one proof, and limits the work that it takes."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Term] = {}
        self._steps = 0
        self.null = self.make("null")
        self.times = {name: self.make("as_of", data=name, traits=Traits("never")) for name in TIMES}
        """The run's own moments: the same for each row, and others in the next run."""
        self.false, self.true = self.number(0), self.number(1)

    def step(self) -> None:
        self._steps += 1
        if self._steps > _STEPS:
            raise Undecided

    def make(self, op: str, *args: Term, data: Hashable = None, traits: Traits = Traits()) -> Term:
        self.step()
        if (key := (op, args, data)) not in self._made:
            varies = op == "variable" or any(one.varies for one in args)
            self._made[key] = Term(len(self._made), op, args, data, traits, varies, _is_whole(op, args, data, traits))
        return self._made[key]

    def number(self, value: Fraction | int) -> Term:
        return self.make("number", data=Fraction(value))

    def variable(self, *name: Hashable, traits: Traits = Traits()) -> Term:
        return self.make("variable", data=name, traits=traits)

    def compare(self, left: Term, right: Term, *signs: int) -> Term:
        """Whether `left - right` has one of the signs."""
        return self.make("compare", left, right, data=signs)

    def is_filled(self, term: Term) -> Term:
        return self.make("not", self.make("is null", term))

    def is_true(self, term: Term) -> Term:
        """Never NULL."""
        return self.make("if", term, self.true, self.false)

    def parts(self, term: Term) -> Iterator[Term]:
        waiting, seen = [term], {term}
        while waiting:
            self.step()
            yield (part := waiting.pop())
            waiting += [one for one in part.args if one not in seen]
            seen.update(part.args)


def _is_whole(op: str, args: tuple[Term, ...], data: Hashable, traits: Traits) -> bool:
    if isinstance(data, Fraction):
        return data.denominator == 1
    if op in ("if", "coalesce", "+", "-", "*", "null"):
        return all(one.is_whole for one in args[op == "if" :])
    return op in _GIVE_TRUTH or traits.is_whole
