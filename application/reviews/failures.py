"""The open failures of tests, read from their runs and disputes."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from uuid import UUID

from application.numbering import Series
from application.read_context import ReadContext
from domain.runs.dispute import Dispute, DisputeState
from domain.runs.open_failures import Outcome, counts_as, is_limited, open_failures
from domain.runs.run import Run
from domain.runs.verdict import Verdict
from projections import run_history


def failures_up_to(ctx: ReadContext, latest: Mapping[UUID, Run], moment: datetime) -> dict[UUID, list[Outcome]]:
    """By test, up to the given run of it. The view only says where to begin, and the run that it names is checked."""
    with ctx.views(fresh=False) as views:
        hints = run_history.last_passes_without_period(views, list(latest), moment)
    _load(ctx, list(hints.values()))
    ids = {
        test: [
            Run.id_of(test, number)
            for number in range(_first_to_read(ctx, test, hints.get(test), run), (run.request.number or 0) + 1)
        ]
        for test, run in latest.items()
    }
    _load(ctx, [run for of_test in ids.values() for run in of_test])
    return {test: open_failures(list(_outcomes(ctx, ctx.find_all(Run, runs)))) for test, runs in ids.items()}


def _load(ctx: ReadContext, runs: Sequence[UUID]) -> None:
    ctx.load([*runs, *(Dispute.id_of(run, number) for run in runs for number in (1, 2))])


def _first_to_read(ctx: ReadContext, test: UUID, hint: UUID | None, latest: Run) -> int:
    """A pass with no period clears all that came before it."""
    run = ctx.find(Run, hint) if hint else None
    if run is None or run.request.period or _verdict(ctx, run) is not Verdict.PASSED:
        return 1
    number = run.request.number or 0
    return number if run.id == Run.id_of(test, number) and number <= (latest.request.number or 0) else 1


def _verdict(ctx: ReadContext, run: Run) -> Verdict | None:
    if run.end is None or run.end.verdict is Verdict.FAILED:
        return run.end.verdict if run.end else None
    disputes = Series(Dispute, run.id)
    last = disputes.last(ctx)
    dispute = ctx.get(Dispute, disputes.id_of(last)) if last else None
    upheld = dispute.raised.should_be if dispute and dispute.state is DisputeState.UPHELD else None
    return counts_as(run.end.verdict, upheld)


def _outcomes(ctx: ReadContext, runs: Sequence[Run]) -> Iterator[Outcome]:
    for run in runs:
        if run.end and (verdict := _verdict(ctx, run)) is not Verdict.ERROR:
            period = run.request.period
            limited = bool(period) and is_limited(run.end.method, run.request.definition.procedure_uses_period)
            yield Outcome(run.id, verdict is Verdict.FAILED, run.requested_at, period, limited)
