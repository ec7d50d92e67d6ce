"""What a run takes from the test's recent runs: the agent's checks, and the items that were left open."""

from application.examiner.each.kept import shares_answers
from application.examiner.each.recorded import judged_items
from application.examiner.stored_reports import examination_of
from application.inspections.qualification import recent_runs
from application.numbering import Series
from application.read_context import ReadContext
from domain.exceptions.keys import key_columns
from domain.inspections.base import Test
from domain.inspections.evidence_checks import Each
from domain.judgements.judgement import Answer
from domain.runs.dispute import Dispute, DisputeState
from domain.runs.finding import EachResult, EveryResult, SearchResult, State, check_of
from domain.runs.run import Run
from domain.runs.verdict import Method, Verdict

_RUNS_LOOKED_AT = 10
_SHOWN = {"kind", "rows", "path", "question", "key", "known", "at_least", "unmatched"}


def earlier_checks(ctx: ReadContext, run: Run) -> list[str]:
    return [*_judged_checks(ctx, run), *_checks_with_exceptions(ctx, run)]


def _checks_with_exceptions(ctx: ReadContext, run: Run) -> list[str]:
    """Those of the last verdict, as JSON. A waiver counts only for the same check."""
    before = next((one for one in _recent(ctx, run) if one.end and one.end.verdict is not Verdict.ERROR), None)
    if not (shares_answers(run) and before and before.end and before.end.exceptions) or _was_wrong(ctx, before):
        return []
    report = examination_of(ctx, before)
    results = (result for finding in (report.findings if report else ()) for result in finding.evidence)
    found = (one for one in results if isinstance(one, EveryResult | SearchResult) and key_columns(one))
    with_any = (check_of(one) for one in found if one.state is State.FAILS or one.waivers)
    return [one.model_dump_json(exclude_defaults=True, exclude={"columns"}) for one in with_any]


def _was_wrong(ctx: ReadContext, run: Run) -> bool:
    return any(one.state is DisputeState.UPHELD for one in Series(Dispute, run.id).all(ctx))


def _judged_checks(ctx: ReadContext, run: Run) -> list[str]:
    """The agent's last `each` checks, as JSON. Answers and settlements count only for the same question.

    There are none after an upheld dispute, since the question may have been the fault.
    """
    for before in _recent(ctx, run) if shares_answers(run) else ():
        if not ((trial := before.deciding_trial) and trial.judge and trial.method is Method.AGENT):
            continue
        if _was_wrong(ctx, before):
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
