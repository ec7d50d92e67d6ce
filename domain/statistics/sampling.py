"""Attribute sampling as auditors do it: the size of a sample, its draw, and the limits of the rate that it shows."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Iterator, Sequence

from domain.statistics.rates import clean_trials_needed


def sample_size(tolerable_rate: float, confidence: float) -> int:
    """The fewest items that, with no exception among them, put the rate at or below the tolerable one."""
    return clean_trials_needed(tolerable_rate, confidence)[0]


def population_digest(identities: Sequence[bytes]) -> str:
    """Of the digests of the items. Their order does not count, so sorting a file does not draw another sample."""
    return hashlib.sha256(b"".join(sorted(identities))).hexdigest()


def draw(identities: Sequence[bytes], seed: str, size: int) -> set[int]:
    """The positions of the items whose digest with the seed is lowest. Equal items each get a chance of their own."""

    def ranked() -> Iterator[tuple[bytes, int]]:
        seen: Counter[bytes] = Counter()
        for position, identity in enumerate(identities):
            seen[identity] += 1
            yield hashlib.sha256(f"{seed} {identity.hex()} {seen[identity]}".encode()).digest(), position

    return {position for _, position in heapq.nsmallest(size, ranked())}


def upper_limit(exceptions: int, size: int, confidence: float) -> float:
    """The one-sided Clopper-Pearson limit of the rate of exceptions."""
    from scipy.special import betaincinv

    return float(betaincinv(exceptions + 1, size - exceptions, confidence)) if exceptions < size else 1.0


def lower_limit(exceptions: int, size: int, confidence: float) -> float:
    return 1 - upper_limit(size - exceptions, size, confidence)
