"""The exceptions and the waivers as rows of an export."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from application.exceptions.listing import SystemExceptions
from application.exceptions.queries import show_exceptions
from application.exceptions.schemas import ExceptionFilter
from application.exceptions.waiver_queries import in_force_during
from application.identity.queries import name_of
from application.ports.files import Cell
from application.read_context import ReadContext
from domain.ai_systems.ai_system import AISystem
from domain.shared.period import Period

Rows = Iterator[Sequence[Cell]]


def exception_rows(ctx: ReadContext, system: AISystem, period: Period) -> Rows:
    """As they stand now, those that were open at some time in the period."""
    yield (
        "exception test criterion key state change first_seen closed_at owner due overdue link waived_until file row"
    ).split()
    name = cache(partial(name_of, ctx))
    found = SystemExceptions(ctx, system)
    for one in show_exceptions(ctx, found, list(found.matching(ExceptionFilter()))):
        if not period.is_over_by(one.first_seen) and period.has_begun_by(one.closed_at or ctx.now):
            what = (one.code, one.test, one.criterion, one.name, one.state, one.change, one.first_seen, one.closed_at)
            work = (name(str(one.owner)), one.due.isoformat(), "yes" if one.overdue else "no", one.link)
            yield *what, *work, one.waived_until if one.state == "accepted" else None, one.file, one.row_number


def waiver_rows(ctx: ReadContext, system: AISystem, period: Period) -> Rows:
    """Those that were in force at some time in the period."""
    yield (
        "waiver exception test criterion key reason until state requested_by requested_at approved_by approved_at "
        "closed_at lapse"
    ).split()
    name = cache(partial(name_of, ctx))
    for one in in_force_during(ctx, system, period):
        what = (str(one.id), one.exception_code, one.test, one.criterion, one.name, one.reason, one.until, one.state)
        who = (name(str(one.requested_by)), one.requested_at, name(str(one.approved_by)), one.approved_at)
        yield *what, *who, one.closed_at, one.lapse
