import pytest

from benchmarks.judge_errors import outcomes


def test_a_noisy_judge_gives_the_chances_that_the_rules_imply():
    wrong, right = 0.2, 0.8
    clean, one_bad = (outcomes(3, bad, wrong, wrong, 2000) for bad in (0, 1))
    knowns_are_right = right**2
    assert clean["passed"] == pytest.approx(knowns_are_right * right**3, abs=0.03)
    assert clean["failed"] == pytest.approx(knowns_are_right * (1 - (1 - wrong**2) ** 3), abs=0.02)
    assert one_bad["passed"] == pytest.approx(knowns_are_right * wrong * right**2, abs=0.02)
    assert one_bad["passed once settled"] == pytest.approx(knowns_are_right * wrong * (1 - wrong**2) ** 2, abs=0.02)
