"""Deriving a trial's verdict again from its findings, and a run's from its trials."""

from collections.abc import Iterator

from domain.inspections.metric import MetricCondition
from domain.runs.computation import objection_with_computations
from domain.runs.finding import MetricResult, ReadingResult, Tested, check_of, counts_in, perform
from domain.runs.report import Examination
from domain.runs.review import MAX_ROUNDS, met_after_a_failure
from domain.runs.run import Run, RunCompleted
from domain.runs.trial import Trial, settle
from domain.runs.verdict import Method, Verdict, decide


def ending_problems(run: Run) -> Iterator[str]:
    """These need the run's events alone, so erasing its content hides none of them."""
    assert run.end
    settled = settle(run.rule, run.trials) if run.trials else None
    if isinstance(run.end, RunCompleted) and run.end.cut_short_by and run.has_certainly_failed:
        settled = Verdict.FAILED, None
    if run.end.verdict is not (settled[0] if settled else Verdict.ERROR):
        yield f"Its verdict, {run.end.verdict}, is not that of its trials."
    if any(settle(run.rule, run.trials[:done]) for done in range(1, len(run.trials))):
        yield "It was tried again after its trials had given a verdict."
    if any(trial.error_code and trial.verdict is not Verdict.ERROR for trial in run.trials):
        yield "A trial that ended in an error has another verdict."
    if not isinstance(run.end, RunCompleted) and run.end.verdict is not Verdict.ERROR:
        yield f"It was not completed, and has the verdict {run.end.verdict}."
    if (run.end.test, run.end.draft) != (run.request.test, run.request.draft):
        yield "Its request and its end disagree on its test, or on whether it is a draft."
    for field, name in {"caution_count": "cautions", "accepted_exceptions": "accepted exceptions"}.items():
        if getattr(run.end, field) != getattr(settled and run.deciding_trial, field, 0):
            yield f"Its count of {name} is not that of its deciding trial."


def verdict_problems(run: Run, trial: Trial, examination: Examination) -> Iterator[str]:
    findings = examination.findings
    has_conditions = any(not finding.guard for finding in findings)
    verdict = decide(findings, examination.review).verdict if has_conditions else Verdict.ERROR
    if not verdict is examination.verdict is trial.verdict:
        given_by = "findings and their review" if examination.review else "findings"
        yield f"Its {given_by} give the verdict {verdict}, and it was recorded as {trial.verdict}."
    if (trial.method, trial.judge is None) != (examination.method, examination.judge is None):
        yield "Its trial and its report disagree on whether a model was asked."
    yield from _review_problems(run, trial, examination)
    if any(getattr(trial, name) != number for name, number in counts_in(findings).items()):
        yield "Its counts of cautions, doubts, accepted exceptions and rows are not those of its report."
    definition = run.request.definition
    may_be_the_agents = run.request.method is Method.AGENT or definition.agent_fallback
    if findings and not (may_be_the_agents and examination.method is Method.AGENT):
        recorded: list[tuple[list[object], bool]] = [([definition.condition], False)]
        if not definition.condition:
            recorded = [(list(condition.evidence), condition.guard) for condition in definition.procedure_in_force]
        if recorded != [(list(map(_check_or_reading, finding.evidence)), finding.guard) for finding in findings]:
            yield "Its findings are not those of the procedure or condition that the run recorded."
            return
        for finding in findings:
            again = perform(finding.criterion, [one for one in finding.evidence if not isinstance(one, ReadingResult)])
            if again.outcome is not finding.outcome:
                yield f'The checks of "{finding.criterion}" give {again.outcome}, not {finding.outcome}.'
        return
    for finding in findings:
        if problem := objection_with_computations(finding.outcome, finding.evidence, definition.pass_criteria):
            yield f'The evidence of "{finding.criterion}" does not bear its outcome. {problem}'


def _review_problems(run: Run, trial: Trial, examination: Examination) -> Iterator[str]:
    switch, review = run.request.second_examiner, examination.review
    is_required = switch or (switch is False and met_after_a_failure(examination.findings))
    if is_required and not review and trial.verdict is Verdict.PASSED and examination.method is Method.AGENT:
        yield "It passed without the second examiner's review, which the run required."
    if review and (len(review.rounds) > MAX_ROUNDS or not all(one.answered for one in review.rounds[:-1])):
        yield "The second examiner was asked again other than once, after the first examiner's answer."


def _check_or_reading(result: Tested) -> object:
    if isinstance(result, MetricResult):
        return MetricCondition(**result.model_dump(include=set(MetricCondition.model_fields)))
    return result if isinstance(result, ReadingResult) else check_of(result)
