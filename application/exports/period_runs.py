"""The runs on which each test's result for a period rests."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from uuid import UUID

from application.audit.scope import Scope, runs_in
from application.read_context import ReadContext
from domain.ai_systems.ai_system import AISystem
from domain.runs.audit_period import AuditPeriod
from domain.runs.run import Run
from domain.runs.verdict import Verdict


def standing_runs(ctx: ReadContext, system: AISystem, period: AuditPeriod) -> dict[str, list[UUID | None]]:
    """By test, the ended runs whose part of the period was not tested again. None stands for an untested part."""
    standing: dict[str, list[UUID | None]] = defaultdict(list)
    tested: dict[str, list[AuditPeriod]] = defaultdict(list)
    for row in reversed(runs_in(ctx, system, Scope(period=period))):
        own = AuditPeriod(start=max(period.start, row["period_start"]), end=min(period.end, row["period_end"]))
        part = own.up_to(row["requested_at"])
        if row["ended_at"] and not part.is_covered_by(tested[row["test"]]):
            standing[row["test"]].insert(0, row["id"])
            tested[row["test"]].append(part)
    return {code: runs if period.is_covered_by(tested[code]) else [*runs, None] for code, runs in standing.items()}


def controls_guarded(
    ctx: ReadContext, system: AISystem, period: AuditPeriod, standing: Mapping[str, Sequence[UUID | None]]
) -> dict[str, set[str]]:
    """By test, the Controls that its standing runs name. Its failures count too, so that a rerun cannot shed one."""
    failed = [row["id"] for row in runs_in(ctx, system, Scope(period=period)) if row["verdict"] == Verdict.FAILED]
    guarded: dict[str, set[str]] = defaultdict(set)
    for run in ctx.find_all(Run, [*failed, *(run for runs in standing.values() for run in runs if run)]):
        guarded[run.request.test or ""].update(run.request.definition.controls)
    return guarded
