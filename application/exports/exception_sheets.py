"""The exceptions and the waivers as rows of an export."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from application.audit.scope import Scope, span_with_its_runs
from application.exceptions.listing import SystemExceptions
from application.exceptions.queries import show_exceptions
from application.exceptions.schemas import ExceptionFilter
from application.exceptions.waiver_queries import in_force_during
from application.identity.queries import name_of
from application.ports.files import Cell
from application.read_context import ReadContext
from domain.ai_systems.ai_system import AISystem

Rows = Iterator[Sequence[Cell]]


def exception_rows(ctx: ReadContext, system: AISystem, scope: Scope) -> Rows:
    """As they stand now, those that were found for the period, or else were open at some time in it."""
    yield (
        "exception test criterion key state change first_seen closed_at owner due overdue link waived_until file row"
    ).split()
    name = cache(partial(name_of, ctx))
    found, span = SystemExceptions(ctx, system), span_with_its_runs(ctx, system, scope)
    for one in show_exceptions(ctx, found, list(found.matching(ExceptionFilter()))):
        was_open = not span.is_over_by(one.first_seen) and span.has_begun_by(one.closed_at or ctx.now)
        if one.period.overlaps(scope.period) if one.period and scope.period else was_open:
            what = (one.code, one.test, one.criterion, one.name, one.state, one.change, one.first_seen, one.closed_at)
            work = (name(str(one.owner)), one.due.isoformat(), "yes" if one.overdue else "no", one.link)
            yield *what, *work, one.waived_until if one.state == "accepted" else None, one.file, one.row_number


def waiver_rows(ctx: ReadContext, system: AISystem, scope: Scope) -> Rows:
    """Those that were in force at some time in the period."""
    yield (
        "waiver exception test criterion key reason until state requested_by requested_at approved_by approved_at "
        "closed_at lapse"
    ).split()
    name = cache(partial(name_of, ctx))
    for one in in_force_during(ctx, system, span_with_its_runs(ctx, system, scope)):
        what = (str(one.id), one.exception_code, one.test, one.criterion, one.name, one.reason, one.until, one.state)
        who = (name(str(one.requested_by)), one.requested_at, name(str(one.approved_by)), one.approved_at)
        yield *what, *who, one.closed_at, one.lapse
