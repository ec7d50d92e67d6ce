"""Reading calibrations."""

from decimal import Decimal
from uuid import UUID

from pydantic import TypeAdapter

from application.calibration.schemas import CalibrationSummary, CalibrationView
from application.policy import Policy
from application.read_context import ReadContext
from application.shared.access import require_reader_of_all
from application.shared.inputs import deferred_adapter
from application.shared.paging import Page, page_of_list, shown_of
from application.usage.queries import cost_of
from domain.calibration.calibration import Calibration, CalibrationRecorded, Calibrations
from domain.calibration.results import Attempt, CaseResult, JudgeResult, Labelled, Mean, Rates, Repeat
from domain.identity.organization import Grant
from domain.shared.errors import NotFound
from domain.shared.window import Window
from domain.usage.usage import Usage

_RESULTS: TypeAdapter[list[CaseResult]] = deferred_adapter(list[CaseResult])
_ANSWERS: TypeAdapter[list[JudgeResult]] = deferred_adapter(list[JudgeResult])


def _cost(policy: Policy, result: CalibrationRecorded, usage: Usage, judge_usage: Usage) -> Decimal | None:
    own = cost_of(policy, result.model, usage - judge_usage)
    judged = cost_of(policy, result.judge.model, judge_usage) if result.judge else Decimal()
    return None if own is None or judged is None else own + judged


def show_calibration(ctx: ReadContext, calibration: Calibration) -> CalibrationView:
    policy, result, rates = ctx.policy, calibration.result, calibration.result.rates
    details = ctx.content(result.details) or "[]"
    results = _RESULTS.validate_json(details) if result.role == "examiner" else []
    answers = [] if result.role == "examiner" else _ANSWERS.validate_json(details)
    cases: list[Labelled] = [*results, *answers]

    def cost(one: Attempt) -> float:
        return float(_cost(policy, result, one.usage, one.judge_usage if isinstance(one, Repeat) else Usage()) or 0)

    judge_usage = result.judge.usage if result.judge else Usage()
    total = _cost(policy, result, result.usage, judge_usage) if ctx.me.has(Grant.SEE_COST) else None
    return CalibrationView(
        **result.model_dump(exclude={"calibration", "usage", "details"}),
        id=result.calibration,
        recorded_at=calibration.at,
        recorded_by=calibration.by,
        cases=rates.errors.of,
        false_passes=rates.false_passes.count,
        false_fails=rates.false_fails.count,
        errors=rates.errors.count,
        cost=None if total is None else Mean.per_run(cases, cost),
        total_cost=None if total is None else float(total),
        currency=policy.currency,
        by_kind={
            kind: Rates.of_cases([case for case in cases if case.kind == kind])
            for kind in sorted({case.kind for case in cases})
        },
        results=tuple(results),
        answers=tuple(answers),
    )


def list_calibrations(
    ctx: ReadContext, model: str | None, prompt: str | None, window: Window
) -> Page[CalibrationSummary]:
    """Newest first. Any member's reports quote these figures, so anyone in the organization may read them."""
    done = calibrations_of(ctx).done[::-1]
    found = [one for one in done if model in (None, one.result.model) and prompt in (None, one.result.prompt_version)]
    ctx.prefetch(one.result.details for one in shown_of(found, window))
    return page_of_list(found, window, lambda one: CalibrationSummary(**dict(show_calibration(ctx, one))))


def get_calibration(ctx: ReadContext, calibration: UUID) -> CalibrationView:
    found = next((one for one in calibrations_of(ctx).done if one.result.calibration == calibration), None)
    if found is None:
        raise NotFound("There is no such calibration.")
    require_reader_of_all(ctx)
    return show_calibration(ctx, found)


def calibrations_of(ctx: ReadContext) -> Calibrations:
    blank = Calibrations.of(ctx.actor.organization)
    return ctx.find(Calibrations, blank.id) or blank
