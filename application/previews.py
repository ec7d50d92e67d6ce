"""Trying a Source before a test depends on it."""

from itertools import islice
from uuid import UUID

from pydantic import Field

from application.access import enter
from application.examiner.budget import Deadline
from application.examiner.coverage import coverage_of
from application.examiner.pinning import open_tree, read_source
from application.ports import Unreadable
from application.sources import existing_source, settings_of
from application.work import Work
from domain.ai_system import Role
from domain.event import Frozen
from domain.report import Listing
from domain.run import ScopedSource
from domain.snapshot import File, Form, Snapshot
from domain.source_settings import TableOptions
from domain.text import clean
from domain.verdict import RunStopped

_SECONDS = 120
_TABLES = 20


class Connection(Frozen):
    readable: bool
    error: str | None = None


class TablePreview(Frozen):
    path: str
    rows: int | None = None
    columns: dict[str, str] = Field({}, description="Each column's kind.")
    remarks: tuple[str, ...] = ()


class Preview(Connection):
    revision: str | None = None
    read: Listing = Listing()
    unread: Listing = Listing()
    skipped: Listing = Listing()
    left_out: tuple[str, ...] = ()
    tables: tuple[TablePreview, ...] = Field((), description="The first files that are tables.")


def _scoped(work: Work, ai_system: UUID, name: str) -> ScopedSource:
    source = existing_source(work, enter(work, ai_system, Role.EDITOR), name)
    return ScopedSource(name=source.name, settings=source.settings, trusted=source.trusted, enabled=True, selected=True)


def test_connection(work: Work, ai_system: UUID, name: str) -> Connection:
    """Goes as far as the Source's first file."""
    source = _scoped(work, ai_system, name)
    try:
        with open_tree(work, settings_of(work, source.settings), source.trusted, _SECONDS) as tree:
            next(iter(tree.entries), None)
    except Unreadable as error:
        return Connection(readable=False, error=clean(str(error)))
    return Connection(readable=True)


def preview_source(work: Work, ai_system: UUID, name: str) -> Preview:
    """Reads it as a run would."""
    source, deadline = _scoped(work, ai_system, name), Deadline(_SECONDS)
    try:
        pinned, files = read_source(work, ai_system, source, deadline)
    except (Unreadable, RunStopped) as error:
        said = (
            str(error) if isinstance(error, Unreadable) else f"It takes more than the {_SECONDS} seconds of a preview."
        )
        return Preview(readable=False, error=clean(said))
    coverage = coverage_of(Snapshot(sources=(pinned,), files=tuple(files)), set(), set())
    tables = (
        _table(work, file, sheet, pinned.options)
        for file in files
        if file.form is Form.TABLE and not file.has_gaps
        for sheet in [place.name.removeprefix("sheet ") for place in file.places if place.of_rows] or [""]
    )
    return Preview(
        readable=True,
        revision=pinned.revision,
        read=coverage.not_opened,
        unread=coverage.unread,
        skipped=coverage.skipped,
        left_out=coverage.left_out,
        tables=tuple(islice(tables, _TABLES)),
    )


def _table(work: Work, file: File, part: str, options: TableOptions) -> TablePreview:
    path, text = file.path + (part and f"#{part}"), work.content(file.text) if file.text else None
    try:
        table, _ = work.services.readers.tabulate([(file.path, text or b"")], part, options)
    except Unreadable as error:
        return TablePreview(path=path, remarks=(str(error),))
    columns = {column.name: column.kind or "empty" for column in table.columns}
    return TablePreview(
        path=path, rows=table.rows, columns=columns, remarks=(*table.notes, *(one.message for one in table.doubts))
    )
