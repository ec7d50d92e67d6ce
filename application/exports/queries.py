"""Making the file of an export."""

from itertools import islice
from uuid import UUID

from application.exports.oscal import assessment_results, runs_assessed
from application.exports.schemas import MEDIA_TYPES, OF_RUNS, Export, ExportOrder
from application.exports.sheets import SHEETS
from application.ports.groups import ExportPorts
from application.read_context import ReadContext
from application.runs.printable_report import report_page
from application.runs.rows import sheet_of_rows
from application.shared.access import authorize, visible_run


def make_export(ctx: ReadContext, ai_system: UUID, order: ExportOrder, *, ports: ExportPorts) -> Export:
    system, export_renderer = authorize(ctx, ai_system), ports.export_renderer
    if order.content == "report" and order.run:
        content = report_page(ctx, visible_run(ctx, order.run), export_renderer=export_renderer)
    elif order.content in ("exceptions", "population") and order.run:
        rows = sheet_of_rows(
            ctx, order.run, "exceptions" if order.content == "exceptions" else "population", ports=ports
        )
        content = export_renderer.sheet(order.suffix, order.content, rows)
    elif order.content == "oscal":
        content = assessment_results(ctx, system, order)
    else:
        content = export_renderer.sheet(order.suffix, order.content, SHEETS[order.content](ctx, system, order))
    name = f"{order.content}-{ctx.now:%Y-%m-%d}.{order.suffix}"
    return Export(name, MEDIA_TYPES[order.suffix], content, notice_of(ctx, ai_system, order))


def notice_of(ctx: ReadContext, ai_system: UUID, order: ExportOrder) -> str | None:
    """Where an export that lists runs would have none, since an empty list can be taken for a clean one."""
    if order.content not in OF_RUNS:
        return None
    system = authorize(ctx, ai_system)
    if order.content == "oscal":
        has_one = any(map(any, runs_assessed(ctx, system, order).values()))
    else:
        has_one = any(islice(SHEETS[order.content](ctx, system, order), 1, 2))
    return None if has_one else order.no_run_notice
