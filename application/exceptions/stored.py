"""Reading a test's exceptions from the vault."""

from application.read_context import ReadContext
from domain.exceptions.exception_list import Entry, EntryPage, ExceptionIndex
from domain.shared.event import Reference


def index_at(ctx: ReadContext, reference: Reference | None) -> ExceptionIndex | None:
    content = ctx.content(reference) if reference else None
    return ExceptionIndex.model_validate_json(content) if content else None


def entries_on(ctx: ReadContext, page: Reference) -> tuple[Entry, ...]:
    """None are left of a page that has been erased."""
    content = ctx.content(page)
    return EntryPage.model_validate_json(content).entries if content else ()
