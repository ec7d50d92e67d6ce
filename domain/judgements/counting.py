"""From the counts of answers to the result of an `each` check."""

import math
from dataclasses import dataclass
from fractions import Fraction

from domain.inspections.evidence_checks import Sample
from domain.shared.text import count
from domain.statistics.sampling import lower_limit, upper_limit


@dataclass(frozen=True)
class Counted:
    holds: bool | None
    """None where unsure items, or too small a sample, leave it open."""
    detail: str
    upper_limit: float | None = None


def count_all(items: int, exceptions: int, unsure: int, at_least: float) -> Counted:
    needed = math.ceil(Fraction(repr(at_least)) * items)
    said = _found(exceptions, unsure, count(items, "item"))
    said += f" At least {needed:,} must be `yes`." if needed < items else ""
    if items - exceptions < needed:
        return Counted(False, said)
    return Counted(True, said) if items - exceptions - unsure >= needed else Counted(None, said + _settle(unsure))


def count_sample(size: int, population: int, exceptions: int, unsure: int, at_least: float, rule: Sample) -> Counted:
    """A sample stands for its population, so the limits of the rate decide, and not the share in the sample."""
    allowed = float(1 - Fraction(repr(at_least)))
    limit = round(upper_limit(exceptions + unsure, size, rule.confidence), 9)
    said = _found(exceptions, unsure, f"a sample of {size:,} of {count(population, 'item')}")
    rate = "the rate of exceptions and unsure items" if unsure else "the rate of exceptions"
    percent = math.ceil(round(limit * 10_000, 6)) / 100
    said += f" At {rule.confidence * 100:g}% confidence {rate} is at most {percent:g}%."
    if exceptions and lower_limit(exceptions, size, rule.confidence) > allowed:
        return Counted(False, said, limit)
    if limit <= max(rule.tolerable_rate, allowed):
        return Counted(True, said, limit)
    more = " That does not settle `at_least`. Lower `tolerable_rate` for a larger sample, or judge all items."
    return Counted(None, said + (_settle(unsure) if unsure else more), limit)


def with_earlier_items(sample: Counted, exceptions: int, unsure: int) -> Counted:
    """Where all must be `yes`. These items are outside the sample, so they say nothing of the rate."""
    if not (exceptions or unsure):
        return sample
    said = f"{sample.detail} {_found(exceptions, unsure, 'the rest, known from earlier runs')}"
    return Counted(False if exceptions or sample.holds is False else None, said, sample.upper_limit)


def _found(exceptions: int, unsure: int, among: str) -> str:
    found = count(exceptions, "exception") if exceptions else "No exception"
    return f"{found}{f' and {unsure:,} unsure' if unsure else ''} in {among}."


def _settle(unsure: int) -> str:
    return f" An Owner or Editor can settle the unsure item{'s' * (unsure > 1)}; then run the test again."
