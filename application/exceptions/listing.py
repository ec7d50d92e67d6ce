"""One test's exceptions as they stand now: the last run's list, with people's edits and the waivers laid over it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, lru_cache
from typing import Any
from uuid import UUID

from application.exceptions.schemas import ExceptionFilter, ExceptionState, ExceptionTotals
from application.exceptions.stored import entries_on, index_at
from application.read_context import ReadContext
from domain.ai_systems.ai_system import AISystem
from domain.exceptions.exception_list import Entry, ExceptionIndex, PageSummary, Seen, page_of
from domain.exceptions.handling import EditedField
from domain.exceptions.waiver import Waiver, Waivers
from domain.inspections.base import Test
from domain.shared.event import Reference
from projections import exceptions


@dataclass(frozen=True, slots=True)
class Standing:
    entry: Entry
    state: ExceptionState
    owner: UUID
    due: date
    is_overdue: bool
    link: Reference | None
    waiver: Waiver | None
    """The one in force that ends last, or else one that awaits a decision."""

    def fits(self, wanted: ExceptionFilter, owner: UUID | None) -> bool:
        return wanted.state in (None, self.state) and owner in (None, self.owner) and self.is_overdue >= wanted.overdue


class TestExceptions:
    """Only the pages that can hold a wanted exception are read."""

    def __init__(self, ctx: ReadContext, test: Test, index: Reference | None) -> None:
        self.test = test
        self.index = index_at(ctx, index) or ExceptionIndex(run=test.id)
        self.waivers = ctx.find(Waivers, Waivers.id_of(test.id)) or Waivers.none_of(test)
        self._ctx = ctx
        self._today = ctx.now.date()
        self._entries = lru_cache(maxsize=16)(lambda page: {one.number: one for one in entries_on(ctx, page)})

    def matching(self, wanted: ExceptionFilter, owner: UUID | None = None, after: int = 0) -> Iterator[Standing]:
        assigned = self._edited("owner", owner) if owner not in (None, self.test.owner) else None
        for page in (one for one in self.index.pages if one.place >= page_of(after)):
            if self._may_hold(page, wanted) and (assigned is None or page.place in assigned):
                yield from (one for one in self._on(page) if one.entry.number > after and one.fits(wanted, owner))

    def one(self, number: int) -> Standing | None:
        pages = (page for page in self.index.pages if page.place == page_of(number))
        return next((one for page in pages for one in self._on(page, number)), None)

    def has(self, number: int) -> bool:
        return any(number in self._entries(page.content) for page in self.index.pages if page.place == page_of(number))

    def seen(self, entry: Entry) -> Seen | None:
        """None where the run that saw it last has been erased."""
        last = self._entries(entry.seen_in.page).get(entry.number) if entry.seen_in else entry
        return last.seen if last else None

    def last_seen_by(self, entry: Entry) -> UUID:
        return entry.seen_in.run if entry.seen_in else self.index.run

    def edited(self, one: Standing, values: Mapping[str, Any]) -> Standing:
        """As it will stand once an edit has been saved."""
        defaults: dict[str, Any] = {"owner": self.test.owner, "due": one.entry.due, "link": None}
        after = replace(one, **{name: value or defaults[name] for name, value in values.items()})
        return replace(after, is_overdue=after.state is ExceptionState.OPEN and after.due < self._today)

    def totals(self) -> ExceptionTotals:
        counts: Counter[str] = Counter()
        for page in self.index.pages:
            if page.place in self._waived_pages or page.place in self._pages_with_other_due:
                standing = list(self._on(page))
                counts.update(one.state for one in standing)
                counts["overdue"] += sum(one.is_overdue for one in standing)
            else:
                overdue = sum(number for due, number in page.open_by_due.items() if due < self._today)
                counts.update(open=sum(page.open_by_due.values()), fixed=page.closed, overdue=overdue)
        return ExceptionTotals(test=self.test.code, name=self.test.name, **counts)

    def _may_hold(self, page: PageSummary, wanted: ExceptionFilter) -> bool:
        if wanted.overdue:
            return any(due < self._today for due in page.open_by_due) or page.place in self._pages_with_other_due
        if wanted.state is ExceptionState.ACCEPTED:
            return page.place in self._waived_pages
        return bool(
            {ExceptionState.OPEN: page.open_by_due, ExceptionState.FIXED: page.closed, None: True}[wanted.state]
        )

    def _on(self, page: PageSummary, only: int | None = None) -> Iterator[Standing]:
        with self._ctx.views() as views:
            edits = {(row["number"], row["field"]): row for row in exceptions.edits_on(views, self.test.id, page.place)}
        members = self._ctx.get(AISystem, self.test.ai_system).members
        for number, entry in self._entries(page.content).items():
            if only not in (None, number):
                continue
            assigned, moved, linked = (edits.get((number, name)) for name in ("owner", "due", "link"))
            owner = assigned["owner"] if assigned and assigned["owner"] in members else self.test.owner
            due = moved["due"] if moved and moved["time"] >= entry.open_since else entry.due
            state = self._state(entry, waiver := self._waiver_of.get(number))
            is_overdue = state is ExceptionState.OPEN and due < self._today
            yield Standing(entry, state, owner, due, is_overdue, linked["link"] if linked else None, waiver)

    def _state(self, entry: Entry, waiver: Waiver | None) -> ExceptionState:
        if not entry.change.is_open:
            return ExceptionState.FIXED
        if not (waiver and waiver.is_in_force(self._ctx.now)):
            return ExceptionState.OPEN
        return ExceptionState.OPEN if waiver.id in entry.outgrew else ExceptionState.ACCEPTED

    @cached_property
    def _waiver_of(self) -> dict[int, Waiver]:
        standing = self.waivers.standing(self._ctx.now)
        in_order = sorted(standing, key=lambda one: (bool(one.approved_at), one.request.until, one.requested_at))
        return {one.request.exception: one for one in in_order}

    @cached_property
    def _waived_pages(self) -> set[int]:
        return set(map(page_of, self._waiver_of))

    @cached_property
    def _pages_with_other_due(self) -> set[int]:
        return self._edited("due")

    def _edited(self, field: EditedField, owner: UUID | None = None) -> set[int]:
        with self._ctx.views() as views:
            return exceptions.edited_pages(views, self.test.id, field, owner)
