"""Finding an AI System's runs, by their test and by the period that they tested."""

from uuid import UUID

from application.inspections.queries import existing_test
from application.read_context import ReadContext
from application.runs.schemas import RunSummary
from application.shared.access import authorize
from application.shared.paging import Page, page_of_rows
from domain.runs.audit_period import AuditPeriod
from domain.shared.window import Window
from projections import run_history


def find_runs(
    ctx: ReadContext, ai_system: UUID, code: str | None, draft: bool, tested: AuditPeriod | None, window: Window
) -> Page[RunSummary]:
    """Newest first. With no code, those of all tests."""
    system = authorize(ctx, ai_system)
    test = existing_test(ctx, system, code) if code else None
    with ctx.views() as views:
        if test:
            rows = run_history.of_test(views, test.id, draft, window, tested)
        else:
            rows = run_history.of_system(views, system.id, draft, window, tested)
    return page_of_rows(rows, RunSummary.model_validate)
