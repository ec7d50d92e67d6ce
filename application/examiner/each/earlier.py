"""The `each` checks that the agent last gave for a test. Answers and settlements count only for the same question."""

from application.examiner.each.kept import shares_answers
from application.examiner.stored_reports import examination_of
from application.inspections.qualification import recent_runs
from application.numbering import Series
from application.read_context import ReadContext
from domain.inspections.base import Test
from domain.inspections.evidence_checks import Each
from domain.runs.dispute import Dispute, DisputeState
from domain.runs.finding import EachResult
from domain.runs.run import Run
from domain.runs.verdict import Method

_RUNS_LOOKED_AT = 10
_SHOWN = {"kind", "rows", "path", "question", "key", "known", "at_least", "unmatched"}


def earlier_checks(ctx: ReadContext, run: Run) -> list[str]:
    """As JSON. There are none after an upheld dispute, since the question may have been the fault."""
    if not (run.request.test and shares_answers(run)):
        return []
    test = Test.id_of(run.ai_system, run.request.test)
    for before in recent_runs(ctx, test, run.request.definition, _RUNS_LOOKED_AT):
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
