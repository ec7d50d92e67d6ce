import pytest

from domain.calibration.calibration import CalibrationRecorded, Calibrations, JudgeFigures, ReviewFigures, Setup
from domain.calibration.results import Rates, ReviewRates, Share, mark_of
from domain.runs.verdict import ErrorCode, Verdict
from domain.usage.usage import Usage
from tests.support.given import ORGANIZATION, SUBJECT, given, reference


def share(count, of):
    return Share.among([True] * count + [False] * (of - count))


def calibrated(case_set, false_passes, false_fails=(0, 5), **changes):
    rates = Rates(
        false_passes=share(*false_passes), false_fails=share(*false_fails), errors=share(0, 5), agreement=share(0, 0)
    )
    return CalibrationRecorded(
        calibration=SUBJECT,
        model="m",
        prompt_version="1",
        case_set=case_set,
        cases_sha256="digest",
        repeats=1,
        rates=rates,
        turns=None,
        tokens=None,
        usage=Usage(),
        details=reference("details"),
    ).model_copy(update=changes)


def test_no_model_is_calibrated_at_first():
    assert Calibrations.of(ORGANIZATION).standing(Setup("m", "1")) == (
        False,
        "m with prompt 1 has never been calibrated here.",
    )


@pytest.mark.parametrize(("model", "prompt"), [("other", "1"), ("m", "2")])
def test_a_calibration_counts_only_for_its_model_and_prompt(model, prompt):
    given(calibrated("all", (0, 10))).when(Calibrations.standing, Setup(model, prompt)).then_returns(
        (False, f"{model} with prompt {prompt} has never been calibrated here.")
    )


def test_cases_that_should_all_pass_measure_no_false_pass():
    given(calibrated("easy", (0, 0))).when(Calibrations.standing, Setup("m", "1")).then_returns(
        (False, "m with prompt 1 has never been calibrated here on a case that should not pass.")
    )


def test_a_single_calibration_is_reported_alone():
    measured, said = given(calibrated("all", (1, 10))).state.standing(Setup("m", "1"))
    assert measured
    assert said.startswith("This model and prompt were last calibrated on 2026-03-02, with all. False passes: 1 of 10")
    assert "largest" not in said and "other" not in said


def test_a_small_or_lucky_calibration_hides_no_other():
    history = given(calibrated("large", (3, 40)), calibrated("unlucky", (2, 4)), calibrated("lucky", (0, 2)))
    _, said = history.state.standing(Setup("m", "1"))
    assert "last calibrated on 2026-03-02, with lucky. False passes: 0 of 2" in said
    assert "largest calibration was on 2026-03-02, with large. False passes: 3 of 40" in said
    assert said.endswith("Of 1 other calibration, 1 had a false pass and 0 a false fail.")


@pytest.mark.parametrize(
    ("then", "now", "said"), [(None, "high", "at high effort"), ("low", None, "with no effort set")]
)
def test_a_calibration_counts_only_for_its_effort(then, now, said):
    state = given(calibrated("all", (0, 10), effort=then)).state
    assert state.standing(Setup("m", "1", then)).is_measured
    assert state.standing(Setup("m", "1", now)) == (False, f"m with prompt 1 has never been calibrated here {said}.")


@pytest.mark.parametrize("role", ["item_judge", "conversation_judge"])
def test_a_judges_calibration_does_not_count_as_the_examiners(role):
    assert not given(calibrated("all", (0, 10), role=role)).state.standing(Setup("m", "1")).is_measured


def test_a_run_that_used_a_judge_is_calibrated_only_if_that_judge_is_too():
    examiner, judge = Setup("m", "1"), Setup("j", "2", "low")
    figures = JudgeFigures(**judge._asdict(), usage=Usage(), rates=calibrated("", (1, 4)).rates)
    assert not given(calibrated("all", (0, 10))).state.standing(examiner, judge).is_measured
    state = given(calibrated("all", (1, 10), judge=figures)).state
    assert not state.standing(examiner, judge._replace(effort="high")).is_measured
    measured, said = state.standing(examiner, judge)
    assert measured and "False passes: 1 of 10" in said and "used it in all. False passes: 1 of 4" in said


def test_settled_items_calibrate_the_judge_of_items():
    state = given(calibrated("the settled items", (1, 4), role="item_judge", unsure=share(2, 9))).state
    measured, said = state.standing(None, Setup("m", "1"))
    assert measured and "False yes: 1 of 4" in said and "Unsure: 2 of 9" in said


def test_a_run_without_the_second_examiner_is_told_that_the_calibration_had_it():
    second = ReviewFigures(prompt_version="1", switched_on=True, rates=ReviewRates.of_cases([]))
    state = given(calibrated("all", (0, 10), second_examiner=second)).state
    assert "second examiner" not in state.standing(Setup("m", "1")).words
    assert state.standing(Setup("m", "1"), reviewed=False).words.endswith("which was off for this run.")


@pytest.mark.parametrize(
    ("label", "verdict", "code", "mark"),
    [
        ("passed", "passed", None, "right"),
        ("failed", "failed", None, "right"),
        ("failed", "passed", None, "false_pass"),
        ("error", "passed", None, "false_pass"),
        ("passed", "failed", None, "false_fail"),
        ("error", "error", ErrorCode.UNDETERMINED, "right"),
        ("error", "error", ErrorCode.TIMED_OUT, "error"),
        ("passed", "error", ErrorCode.UNDETERMINED, "error"),
    ],
)
def test_a_verdict_is_marked_against_its_label_and_a_breakdown_is_never_right(label, verdict, code, mark):
    assert mark_of(Verdict(label), Verdict(verdict), code) == mark
