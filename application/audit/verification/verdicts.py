"""Deriving a trial's verdict again from its findings."""

from collections.abc import Iterator

from domain.inspections.metric import MetricCondition
from domain.runs.computation import objection_with_computations
from domain.runs.finding import MetricResult, ReadingResult, Tested, check_of, counts_in, perform
from domain.runs.report import Examination
from domain.runs.review import MAX_ROUNDS, met_after_a_failure
from domain.runs.run import Run, Trial
from domain.runs.verdict import Method, Verdict, decide


def verdict_problems(run: Run, trial: Trial, examination: Examination) -> Iterator[str]:
    findings = examination.findings
    has_conditions = any(not finding.guard for finding in findings)
    verdict = decide(findings, examination.review).verdict if has_conditions else Verdict.ERROR
    if not verdict is examination.verdict is trial.verdict:
        given_by = "findings and their review" if examination.review else "findings"
        yield f"Its {given_by} give the verdict {verdict}, and it was recorded as {trial.verdict}."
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
