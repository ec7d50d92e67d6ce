"""Deriving a trial's verdict again from its findings."""

from collections.abc import Iterator

from domain.inspections.metric import MetricCondition
from domain.runs.finding import MetricResult, ReadingResult, Tested, check_of, counts_in, objection, perform
from domain.runs.report import Examination
from domain.runs.run import Run, Trial
from domain.runs.verdict import Method, Verdict, decide


def verdict_problems(run: Run, trial: Trial, examination: Examination) -> Iterator[str]:
    findings = examination.findings
    verdict = decide(findings).verdict if any(not finding.guard for finding in findings) else Verdict.ERROR
    if not verdict is examination.verdict is trial.verdict:
        yield f"Its findings give the verdict {verdict}, and it was recorded as {trial.verdict}."
    if any(getattr(trial, name) != number for name, number in counts_in(findings).items()):
        yield "Its counts of cautions, doubts and rows are not those of its report."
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
        if problem := objection(finding.outcome, finding.evidence):
            yield f'The evidence of "{finding.criterion}" does not bear its outcome. {problem}'


def _check_or_reading(result: Tested) -> object:
    if isinstance(result, MetricResult):
        return MetricCondition(**result.model_dump(include=set(MetricCondition.model_fields)))
    return result if isinstance(result, ReadingResult) else check_of(result)
