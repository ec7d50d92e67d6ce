"""All the exceptions of an ended run, and the whole population that it tested."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal
from uuid import UUID

from pydantic import JsonValue

from application.examiner.row_keys import key_of
from application.examiner.row_listing import Item, Listable, Listing, RowLister, listable, open_lister
from application.examiner.stored_reports import examination_of, snapshot_of
from application.ports.files import Cell, Unreadable
from application.ports.groups import TablePorts
from application.ports.sql import ListedRow, QueryFailed
from application.read_context import ReadContext
from application.runs.schemas import RunRow
from application.shared.access import visible_run
from application.shared.deadline import Deadline
from application.shared.paging import Page
from domain.runs.finding import EachResult, EveryResult, Finding
from domain.runs.verdict import RunStopped
from domain.shared.errors import Conflict, NotFound
from domain.shared.window import EVERYTHING, Window

Which = Literal["exceptions", "population"]
Checks = list[tuple[str, Listable]]

_OWN_COLUMNS = ("criterion", "file", "row", "first_line")
_JUDGE_COLUMNS = ("answer", "reason", "quote")
_EXACT_IN_A_SPREADSHEET = 10**15


def list_rows(
    ctx: ReadContext, run: UUID, which: Which, window: Window, trial: int | None = None, *, ports: TablePorts
) -> Page[RunRow]:
    """In the order of the report's checks, and within each in the order of its files."""
    items: list[RunRow] = []
    passed = 0
    with _opened(ctx, run, which, trial, ports) as (lister, checks):
        for criterion, result in checks:
            room = None if window.limit is None else window.limit - len(items)
            part = Window(max(0, window.offset - passed), room)
            listing = lister.listing(result, part, failing=which == "exceptions")
            items += [_shown(criterion, result, item) for item in listing.items()]
            passed += listing.total
            if window.end is not None and passed > window.end:
                return Page(items=items, next=str(window.end))
    return Page(items=items, next=None)


def sheet_of_rows(ctx: ReadContext, run: UUID, which: Which, *, ports: TablePorts) -> Iterator[Sequence[Cell]]:
    """A header, and then the rows. The checks share the columns that have the same name."""
    with _opened(ctx, run, which, None, ports) as (lister, checks):
        listings: list[tuple[str, Listing]] = [
            (criterion, lister.listing(result, EVERYTHING, failing=which == "exceptions"))
            for criterion, result in checks
        ]
        columns = list(dict.fromkeys(name for _, listing in listings for name in listing.columns))
        of_judge = _JUDGE_COLUMNS * any(isinstance(result, EachResult) for _, result in checks)
        own = (*_OWN_COLUMNS, *of_judge)
        yield *own, *(f"{name} (column)" if name.lower() in own else name for name in columns)
        for criterion, listing in listings:
            for item in listing.items():
                said = item.judged.model_dump(mode="json", include=set(of_judge)) if item.judged else {}
                cells = (*map(said.get, of_judge), *map(item.cells.get, columns))
                yield criterion, item.file, item.row, item.line, *map(_cell, cells)


def has_rows(findings: Sequence[Finding]) -> bool:
    return any(listable(finding.evidence, failing=False) for finding in findings)


@contextmanager
def _opened(
    ctx: ReadContext, run_id: UUID, which: Which, trial: int | None, ports: TablePorts
) -> Iterator[tuple[RowLister, Checks]]:
    run = visible_run(ctx, run_id)
    report, snapshot = examination_of(ctx, run, trial), snapshot_of(ctx, run)
    if report is None or snapshot is None:
        raise NotFound("This run has no rows to list. It has not ended, read no file, or its content was erased.")

    failing = which == "exceptions"
    checks = [(one.criterion, result) for one in report.findings for result in listable(one.evidence, failing=failing)]
    try:
        with open_lister(ctx, run, report, snapshot, Deadline(ctx.policy.run_timeout_seconds), ports) as lister:
            yield lister, checks
    except (Unreadable, QueryFailed, RunStopped) as error:
        cause = error.cause if isinstance(error, RunStopped) else error
        raise Conflict(f"The rows of this run cannot be listed. {cause}") from None


def _shown(criterion: str, result: Listable, item: Item) -> RunRow:
    return RunRow(
        criterion=criterion,
        key=_key(result, item),
        row=item.cells,
        file=item.file,
        row_number=item.row,
        first_line=item.line,
        **(item.judged.model_dump(include=set(_JUDGE_COLUMNS)) if item.judged else {}),
    )


def _key(result: Listable, item: Item) -> dict[str, JsonValue]:
    if item.judged:
        return item.judged.key
    if isinstance(result, EveryResult) and (key := key_of(result.key, ListedRow(item.file, item.row, item.cells))):
        return key
    if item.file is None:
        return item.cells
    return {"_file": item.file} | ({"_row": item.row} if item.row else {})


def _cell(value: JsonValue) -> Cell:
    if isinstance(value, bool):
        return str(value).lower()
    if value is None or isinstance(value, str | float):
        return value
    return value if isinstance(value, int) and abs(value) < _EXACT_IN_A_SPREADSHEET else str(value)
