import hashlib
from collections import Counter

import pytest
from scipy.stats import binom, chisquare

from domain.inspections.evidence_checks import Sample
from domain.judgements.counting import count_all, count_sample
from domain.statistics.sampling import draw, lower_limit, sample_size, upper_limit


@pytest.mark.parametrize(
    ("items", "exceptions", "unsure", "at_least", "holds"),
    [
        (400, 0, 0, 1, True),
        (400, 0, 1, 1, None),
        (400, 1, 399, 1, False),
        (100, 93, 0, 0.07, True),  # As floats, 0.07 * 100 is more than 7.
        (10, 1, 0, 0.9, True),
        (10, 1, 1, 0.9, None),
        (10, 2, 0, 0.9, False),
        (19, 2, 0, 0.9, False),
        (1, 1, 0, 0.0001, False),
    ],
)
def test_a_check_holds_once_the_share_is_reached_and_fails_once_it_cannot_be(
    items, exceptions, unsure, at_least, holds
):
    assert count_all(items, exceptions, unsure, at_least).holds is holds


@pytest.mark.parametrize(
    ("exceptions", "unsure", "at_least", "holds"),
    [(0, 0, 1, True), (0, 1, 1, None), (1, 0, 1, False), (1, 0, 0.9, True), (4, 0, 0.9, None), (11, 0, 0.9, False)],
)
def test_a_sample_is_decided_by_the_limits_of_the_rate(exceptions, unsure, at_least, holds):
    assert count_sample(59, 10_000, exceptions, unsure, at_least, Sample()).holds is holds


@pytest.mark.parametrize(
    ("rate", "confidence", "size"),
    [(0.05, 0.95, 59), (0.05, 0.9, 45), (0.1, 0.9, 22), (0.01, 0.99, 459), (0.5, 0.75, 2)],
)
def test_a_sample_is_the_smallest_that_the_binomial_allows(rate, confidence, size):
    assert sample_size(rate, confidence) == size
    assert binom.cdf(0, size, rate) <= 1 - confidence < binom.cdf(0, size - 1, rate)
    assert count_sample(size, 10_000, 0, 0, 1, Sample(confidence=confidence, tolerable_rate=rate)).holds


@pytest.mark.parametrize(("exceptions", "size"), [(0, 59), (1, 59), (2, 93), (30, 459), (58, 59)])
def test_the_limits_are_those_of_the_exact_binomial(exceptions, size):
    assert binom.cdf(exceptions, size, upper_limit(exceptions, size, 0.95)) == pytest.approx(0.05)
    assert not exceptions or binom.sf(exceptions - 1, size, lower_limit(exceptions, size, 0.95)) == pytest.approx(0.05)


def test_each_item_is_as_likely_to_be_drawn_as_another_even_if_some_are_equal():
    identities = [hashlib.sha256(bytes([min(number, 10)])).digest() for number in range(20)]
    drawn = Counter(position for seed in range(1000) for position in draw(identities, str(seed), 5))
    assert (len(drawn), drawn.total()) == (20, 5000)
    assert chisquare(list(drawn.values())).pvalue > 0.01
