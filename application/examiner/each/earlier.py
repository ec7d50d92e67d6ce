"""What a run takes from the test's recent runs: the agent's questions, and the items that were left open."""

from application.examiner.each.kept import shares_answers
from application.examiner.each.recorded import judged_items
from application.examiner.stored_reports import examination_of
from application.inspections.qualification import recent_runs
from application.numbering import Series
from application.read_context import ReadContext
from domain.inspections.base import Test
from domain.inspections.evidence_checks import Each
from domain.judgements.judgement import Answer
from domain.runs.dispute import Dispute, DisputeState
from domain.runs.finding import EachResult
from domain.runs.run import Run
from domain.runs.verdict import Method

_RUNS_LOOKED_AT = 10
_SHOWN = {"kind", "rows", "path", "question", "key", "known", "at_least", "unmatched"}


def earlier_checks(ctx: ReadContext, run: Run) -> list[str]:
    """The agent's last `each` checks, as JSON. Answers and settlements count only for the same question.

    There are none after an upheld dispute, since the question may have been the fault.
    """
    for before in _recent(ctx, run) if shares_answers(run) else ():
        if not ((trial := before.deciding_trial) and trial.judge and trial.method is Method.AGENT):
            continue
        if any(one.state is DisputeState.UPHELD for one in Series(Dispute, before.id).all(ctx)):
            break
        report = examination_of(ctx, before)
        results = (result for finding in (report.findings if report else ()) for result in finding.evidence)
        judged: list[Each] = [one for one in results if isinstance(one, EachResult) and one.judgements]
        if judged:
            return [one.model_dump_json(include=_SHOWN, exclude_defaults=True) for one in judged]
    return []


def open_items(ctx: ReadContext, run: Run, question: str) -> set[str]:
    """The identities of the items that were not `yes` for this question."""
    reports = filter(None, (examination_of(ctx, before) for before in _recent(ctx, run)))
    results = (result for report in reports for finding in report.findings for result in finding.evidence)
    same = {one.judgements: one for one in results if isinstance(one, EachResult) and one.question == question}
    with_any = (one for one in same.values() if one.exceptions or one.unsure)
    items = (item for one in with_any for item in judged_items(ctx.contents, one) or ())
    return {item.identity for item in items if item.identity and item.answer is not Answer.YES}


def _recent(ctx: ReadContext, run: Run) -> list[Run]:
    if run.request.test is None:
        return []
    return recent_runs(ctx, Test.id_of(run.ai_system, run.request.test), run.request.definition, _RUNS_LOOKED_AT)
