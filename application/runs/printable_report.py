"""A run's report as one self-contained page, to print or to file."""

from collections.abc import Mapping
from functools import partial

from application.examiner.stored_reports import snapshot_of
from application.identity.queries import name_of
from application.judgements.checks import judged_checks
from application.ports.files import ExportRenderer
from application.read_context import ReadContext
from application.runs.queries import get_report
from domain.ai_systems.ai_system import AISystem
from domain.runs.run import Run


def report_page(
    ctx: ReadContext, run: Run, bundled: Mapping[str, str] | None = None, *, export_renderer: ExportRenderer
) -> bytes:
    """`bundled` maps content ids to their file names in a bundle, so that the page can link to the evidence."""
    report, links = get_report(ctx, run.id), {}
    if bundled and (snapshot := snapshot_of(ctx, run)):
        listed = {file.path for file in report.coverage.covered.files}
        listed |= {one.file for check in judged_checks(report) for one in check.result.examples if one.file}
        listed |= {one.file for one in report.settled_items if one.file}
        originals = ((file.path, file.original) for file in snapshot.files if file.path in listed)
        links = {path: f"../{bundled[found.id]}" for path, found in originals if found and found.id in bundled}
    return export_renderer.page(
        "report",
        report=report,
        ai_system=ctx.get(AISystem, run.ai_system).name,
        links=links,
        name_of=partial(name_of, ctx),
    )
