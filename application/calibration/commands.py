"""Recording a calibration from its runs, or from a judge's answers."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID, uuid4

from pydantic_core import to_json

from application.calibration.cases import Case, CaseSet
from application.calibration.queries import calibrations_of, show_calibration
from application.calibration.schemas import CalibrationView
from application.examiner import review_prompt
from application.examiner.stored_reports import examination_of
from application.read_context import ReadContext
from application.shared.access import require_admin
from application.unit_of_work import UnitOfWork
from domain.calibration.calibration import CalibrationRecorded, JudgeFigures, ReviewFigures, Role, Setup
from domain.calibration.results import (
    CaseResult,
    JudgeResult,
    Labelled,
    Mean,
    Rates,
    Repeat,
    ReviewRates,
    Share,
    mark_of,
    only_repeats,
)
from domain.runs.run import Run
from domain.runs.trial import Trial
from domain.runs.verdict import ErrorCode, Verdict
from domain.usage.usage import Usage


def record_calibration(
    uow: UnitOfWork, examiner: Setup, judge: Setup, cases: CaseSet, runs: Sequence[tuple[Case, Sequence[UUID]]]
) -> CalibrationView:
    """Each case comes with its runs, which have ended."""
    require_admin(uow)
    ended = [(case, uow.find_all(Run, ids)) for case, ids in runs]
    results = [
        CaseResult(**case.about, repeats=tuple(_repeat(uow, run, case.label, examiner, judge) for run in own))
        for case, own in ended
    ]
    judged = only_repeats(results, lambda repeat: repeat.judge_usage.calls)
    usage = sum((repeat.judge_usage for result in judged for repeat in result.repeats), Usage())
    second_examiner = ReviewFigures(
        prompt_version=review_prompt.PROMPT_VERSION,
        switched_on=all(run.request.second_examiner for _, own in ended for run in own),
        rates=ReviewRates.of_cases(results),
    )
    figures = JudgeFigures(**judge._asdict(), usage=usage, rates=Rates.of_cases(judged)) if judged else None
    return _record(uow, examiner, cases, results, judge=figures, second_examiner=second_examiner)


def record_judge_calibration(
    uow: UnitOfWork, role: Role, judge: Setup, cases: CaseSet, results: Sequence[JudgeResult]
) -> CalibrationView:
    require_admin(uow)
    unsure = Share.among([one.has("unsure") for one in results if one.is_answered]) if role == "item_judge" else None
    return _record(uow, judge, cases, results, role=role, unsure=unsure)


def _repeat(ctx: ReadContext, run: Run, label: Verdict, examiner: Setup, judge: Setup) -> Repeat:
    assert run.end
    verdict, code = run.end.verdict, run.end.error_code
    examination = examination_of(ctx, run)
    review = examination.review if examination else None
    other_review = review and review.prompt_version != review_prompt.PROMPT_VERSION
    if taken_over := other_review or not all(_used_only(trial, examiner, judge) for trial in run.trials):
        verdict, code = Verdict.ERROR, ErrorCode.AGENT_FAILED
    return Repeat(
        run=run.id,
        verdict=verdict,
        error_code=code,
        mark=mark_of(label, verdict, code),
        usage=sum((trial.usage for trial in run.trials), Usage()),
        judge_usage=sum((trial.judge.usage for trial in run.trials if trial.judge), Usage()),
        review_usage=review.usage if review else Usage(),
        review=None if taken_over or not (review and review.rounds) else "objected" if review.objected else "agreed",
    )


def _used_only(trial: Trial, examiner: Setup, judge: Setup) -> bool:
    """False where a worker with other settings took the run over."""
    same_examiner = trial.model is None or (trial.model, trial.prompt_version, trial.effort) == examiner
    return same_examiner and (trial.judge is None or Setup.of_judge(trial.judge) == judge)


def _record(uow: UnitOfWork, setup: Setup, cases: CaseSet, results: Sequence[Labelled], **more: Any) -> CalibrationView:
    recorded = CalibrationRecorded(
        **setup._asdict(),
        **more,
        calibration=uuid4(),
        case_set=cases.name,
        cases_sha256=cases.sha256,
        repeats=len(results[0].repeats),
        rates=Rates.of_cases(results),
        turns=Mean.per_run(results, lambda repeat: repeat.turns),
        tokens=Mean.per_run(results, lambda repeat: repeat.usage.tokens),
        usage=sum((repeat.usage for result in results for repeat in result.repeats), Usage()),
        details=uow.store_text(to_json(results).decode()),
    )
    return show_calibration(uow, uow.record(calibrations_of(uow), [recorded]).done[-1])
