"""How a check accounts for its rows: where each went, and what it passed over."""

from collections.abc import Iterable
from typing import Self

from pydantic import Field

from domain.shared.event import Frozen
from domain.shared.text import count


class Remark(Frozen):
    """A doubt or a caution: its place, its count, an example, and how to settle it."""

    kind: str
    message: str


class RowCounts(Frozen):
    """Each of the rows is in exactly one of the other counts."""

    rows: int = 0
    tested: int = 0
    left_out: int = Field(0, description="By a filter that is false of them.")
    unknown: int = Field(0, description="Dropped by a filter that is neither true nor false of them.")
    unmatched: int = Field(0, description="Dropped by a join, for want of a partner.")

    @classmethod
    def total(cls, parts: Iterable["RowCounts"]) -> Self:
        parts = list(parts)
        return cls(**{name: sum(getattr(one, name) for one in parts) for name in RowCounts.model_fields})


class Reconciliation(RowCounts):
    table: str
    filters: tuple[str, ...] = Field((), description="The conditions that left rows out.")

    @property
    def line(self) -> str:
        by = f" by `{' and '.join(self.filters)}`" if self.filters else ""
        others = {f"left out{by}": self.left_out, "unknown": self.unknown, "without a partner": self.unmatched}
        fates = [f"{self.tested:,} tested", *(f"{number:,} {fate}" for fate, number in others.items() if number)]
        return f"{count(self.rows, 'row')}: {', '.join(fates)}"


def with_cautions(verdict: str, cautions: int, accepted: int = 0) -> str:
    """A verdict as it is shown to people: "Passed, with 1 accepted exception and 1 caution"."""
    counts = [
        count(number, noun) for noun, number in {"accepted exception": accepted, "caution": cautions}.items() if number
    ]
    return f"{verdict}, with {' and '.join(counts)}" if counts else verdict
