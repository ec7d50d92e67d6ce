"""Reading exceptions and their comments."""

from collections.abc import Iterator, Sequence
from itertools import islice
from uuid import UUID

from application.exceptions.listing import Standing, SystemExceptions
from application.exceptions.schemas import CommentView, ExceptionFilter, ExceptionTotals, ExceptionView, WholeException
from application.exceptions.waiver_queries import show_waivers
from application.identity.queries import identify_member
from application.read_context import ReadContext
from application.shared.access import authorize
from application.shared.paging import Page, page_of_list, page_of_rows
from domain.exceptions.acceptance import MAX_LINES
from domain.exceptions.exception_list import Seen
from domain.exceptions.keys import digests_in, exception_code, exception_id, why_it_could_be_another
from domain.runs.run import Run
from domain.shared.errors import at
from domain.shared.window import Window
from projections import exceptions


def show_exceptions(ctx: ReadContext, found: SystemExceptions, shown: Sequence[Standing]) -> Iterator[ExceptionView]:
    ctx.prefetch([*(one.link for one in shown), *(one.entry.seen_in.page for one in shown if one.entry.seen_in)])
    for one in shown:
        test, entry, seen, waiver = (
            one.of.test,
            one.entry,
            found.seen(one.entry),
            one.of.waiver_of(one.entry),
        )
        yield ExceptionView(
            id=exception_id(test.id, entry.number),
            code=exception_code(test.code, entry.number),
            test=test.code,
            criterion=one.of.index.checks[entry.check].criterion,
            **{name: getattr(one, name) for name in ("state", "owner", "due", "last_seen_by")},
            **{name: getattr(entry, name) for name in ("change", "first_seen", "open_since", "closed_at", "period")},
            **{name: getattr(seen, name, None) for name in ("key", "row", "file", "row_number")},
            overdue=one.is_overdue(ctx.now.date()),
            link=ctx.text(one.link),
            waiver=waiver.id if waiver else None,
            waiver_state=waiver.state(ctx.now) if waiver else None,
            waived_until=waiver.request.until if waiver else None,
        )


def list_exceptions(ctx: ReadContext, ai_system: UUID, wanted: ExceptionFilter, window: Window) -> Page[ExceptionView]:
    """In the order of the tests, and within each the oldest first."""
    found = SystemExceptions(ctx, system := authorize(ctx, ai_system))
    with at("owner"):
        owner = identify_member(ctx, system, wanted.owner) if wanted.owner else None
    listed = list(islice(found.matching(wanted, owner, window.offset), window.probe))
    shown = listed[: window.limit]
    cursor = str(shown[-1].cursor) if len(listed) > len(shown) else None
    return Page(items=list(show_exceptions(ctx, found, shown)), next=cursor)


def count_exceptions(ctx: ReadContext, ai_system: UUID, window: Window) -> Page[ExceptionTotals]:
    found = SystemExceptions(ctx, authorize(ctx, ai_system))
    return page_of_list(found.totals(found.tests()), window, lambda totals: totals)


def get_exception(ctx: ReadContext, ai_system: UUID, exception: str) -> WholeException:
    one = (found := SystemExceptions(ctx, authorize(ctx, ai_system))).find(exception)
    own = [waiver for waiver in one.of.waivers.all.values() if waiver.request.exception == one.entry.number]
    return WholeException(
        **dict(next(show_exceptions(ctx, found, [one]))),
        waivers=tuple(show_waivers(ctx, ai_system, own[::-1])),
        cannot_be_waived=why_not_waivable(ctx, one, found.seen(one.entry)),
    )


def why_not_waivable(ctx: ReadContext, one: Standing, seen: Seen | None) -> str | None:
    test, check = one.of.test, one.of.index.checks[one.entry.check]
    if test.archived or not one.entry.change.is_open:
        return f"{test.code} is archived." if test.archived else "It is closed."
    if seen is None:
        return "Its evidence has been erased. Run the test again."
    if procedure := test.definition.procedure_in_force:
        is_current = check.digest in digests_in(procedure)
    else:
        is_current = not test.definition.reworded(ctx.get(Run, one.of.index.run).request.definition)
    if not is_current:
        return "Its check has changed since it was found. Run the test again."
    if check.cannot_be_waived:
        return check.cannot_be_waived
    if len(seen.lines) > MAX_LINES:
        return f"More than {MAX_LINES} lines of its file match. Mend some, or leave the file out of the check."
    shared = "Another row has the same key." if seen.shares_its_key else None
    if why := shared or why_it_could_be_another(seen.key):
        return f"{why} A waiver covers one row: give the check a `key` that tells this row from all others."
    return None


def list_comments(ctx: ReadContext, ai_system: UUID, exception: str, window: Window) -> Page[CommentView]:
    of, _, number = SystemExceptions(ctx, authorize(ctx, ai_system)).locate(exception)
    with ctx.views() as views:
        rows = exceptions.comments_on(views, of.test.id, number, window)
    ctx.prefetch(row["comment"] for row in rows.items)
    return page_of_rows(rows, lambda row: CommentView.model_validate({**row, "text": ctx.text(row["comment"])}))
