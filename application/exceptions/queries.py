"""Reading exceptions and their comments."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from uuid import UUID

from application.exceptions.listing import Standing, TestExceptions
from application.exceptions.schemas import CommentView, ExceptionFilter, ExceptionTotals, ExceptionView, WholeException
from application.exceptions.waiver_queries import show_waivers
from application.identity.queries import identify_member
from application.read_context import ReadContext
from application.shared.access import authorize
from application.shared.paging import Page, page_of_list, page_of_rows
from domain.ai_systems.ai_system import AISystem
from domain.exceptions.keys import (
    MAX_NUMBER,
    digests_in,
    exception_code,
    exception_id,
    number_in,
    why_it_could_be_another,
)
from domain.inspections.base import Test
from domain.runs.run import Run
from domain.shared.errors import NotFound, at
from domain.shared.window import Window
from projections import exceptions

_CODE = re.compile(r"(.+)-E([0-9]{1,9})", re.IGNORECASE)


class SystemExceptions:
    """The exceptions of an AI System's tests. A test's are opened when they are first asked for."""

    def __init__(self, ctx: ReadContext, system: AISystem) -> None:
        self._ctx = ctx
        self._system = system
        self._opened: dict[UUID, TestExceptions] = {}
        with ctx.views() as views:
            self._rows = {row["test_id"]: row for row in exceptions.followed_in(views, system.id)}

    def of_test(self, test: UUID) -> TestExceptions:
        if test not in self._opened:
            index = self._rows[test]["contents"] if test in self._rows else None
            self._opened[test] = TestExceptions(self._ctx, self._ctx.get(Test, test), index)
        return self._opened[test]

    def tests(self, code: str | None = None) -> dict[UUID, int]:
        """Those that have had exceptions, each with its place in the list."""
        if code and not self._ctx.find(Test, Test.id_of(self._system.id, code)):
            raise NotFound(f"The AI System {self._system.name} has no test {code}.", "test")
        wanted = Test.id_of(self._system.id, code) if code else None
        return {id_: row["seq"] for id_, row in self._rows.items() if id_ == wanted or not (code or row["archived"])}

    def locate(self, given: str) -> tuple[TestExceptions, int]:
        """By its id or its code."""
        named: list[tuple[UUID, int]] = []
        if code := _CODE.fullmatch(given.strip()):
            named = [(Test.id_of(self._system.id, code[1]), int(code[2]))]
        with suppress(ValueError):
            number = number_in(id_ := UUID(given))
            named = [(test, number) for test in self._rows if exception_id(test, number) == id_]
        for test, number in named:
            if test in self._rows and self.of_test(test).has(number):
                return self.of_test(test), number
        raise NotFound(f"The AI System {self._system.name} has no exception {given}.")

    def find(self, given: str) -> tuple[TestExceptions, Standing]:
        of_test, number = self.locate(given)
        standing = of_test.one(number)
        assert standing
        return of_test, standing

    def matching(self, wanted: ExceptionFilter, cursor: int = 0) -> Iterator[tuple[int, TestExceptions, Standing]]:
        """Each with the cursor that leads to those after it."""
        with at("owner"):
            owner = identify_member(self._ctx, self._system, wanted.owner) if wanted.owner else None
        first, number = divmod(cursor, MAX_NUMBER + 1)
        for test, place in self.tests(wanted.test).items():
            for one in self.of_test(test).matching(wanted, owner, number * (place == first)) if place >= first else ():
                yield place * (MAX_NUMBER + 1) + one.entry.number, self.of_test(test), one


def show_exception(ctx: ReadContext, of_test: TestExceptions, one: Standing) -> ExceptionView:
    entry, seen, waiver = one.entry, of_test.seen(one.entry), one.waiver
    return ExceptionView(
        id=exception_id(of_test.test.id, entry.number),
        code=exception_code(of_test.test.code, entry.number),
        test=of_test.test.code,
        criterion=of_test.index.checks[entry.check].criterion,
        state=one.state,
        **{name: getattr(entry, name) for name in ("change", "first_seen", "open_since", "closed_at", "period")},
        **{name: getattr(seen, name, None) for name in ("key", "row", "file", "row_number")},
        last_seen_by=of_test.last_seen_by(entry),
        owner=one.owner,
        due=one.due,
        overdue=one.is_overdue,
        link=ctx.text(one.link),
        waiver=waiver.id if waiver else None,
        waiver_state=waiver.state(ctx.now) if waiver else None,
        waived_until=waiver.request.until if waiver else None,
    )


def list_exceptions(ctx: ReadContext, ai_system: UUID, wanted: ExceptionFilter, window: Window) -> Page[ExceptionView]:
    """In the order of the tests, and within each the oldest first."""
    matching = SystemExceptions(ctx, authorize(ctx, ai_system)).matching(wanted, window.offset)
    found = list(islice(matching, window.probe))
    shown = found[: window.limit]
    ctx.prefetch(one.link for _, _, one in shown)
    items = [show_exception(ctx, of_test, one) for _, of_test, one in shown]
    return Page(items=items, next=str(shown[-1][0]) if len(found) > len(shown) else None)


def count_exceptions(ctx: ReadContext, ai_system: UUID, window: Window) -> Page[ExceptionTotals]:
    found = SystemExceptions(ctx, authorize(ctx, ai_system))
    return page_of_list(list(found.tests()), window, lambda test: found.of_test(test).totals())


def get_exception(ctx: ReadContext, ai_system: UUID, exception: str) -> WholeException:
    of_test, one = SystemExceptions(ctx, authorize(ctx, ai_system)).find(exception)
    own = [waiver for waiver in of_test.waivers.all.values() if waiver.request.exception == one.entry.number]
    return WholeException(
        **dict(show_exception(ctx, of_test, one)),
        waivers=tuple(show_waivers(ctx, of_test.test.ai_system, own[::-1])),
        cannot_be_waived=why_not_waivable(ctx, of_test, one),
    )


def why_not_waivable(ctx: ReadContext, of_test: TestExceptions, one: Standing) -> str | None:
    test, check, seen = of_test.test, of_test.index.checks[one.entry.check], of_test.seen(one.entry)
    if test.archived or not one.entry.change.is_open:
        return f"{test.code} is archived." if test.archived else "It is closed."
    if seen is None:
        return "Its evidence has been erased. Run the test again."
    if procedure := test.definition.procedure_in_force:
        is_current = check.digest in digests_in(procedure)
    else:
        is_current = not test.definition.reworded(ctx.get(Run, of_test.index.run).request.definition)
    if not is_current:
        return "Its check has changed since it was found. Run the test again."
    if check.is_a_sample:
        return "It was found in a sample, so it stands for others that were not judged. Judge all items."
    shared = "Another exception has the same key." if one.entry.shares_its_key else None
    if why := shared or why_it_could_be_another(seen.key):
        return f"{why} A waiver covers one row: give the check a `key` that tells this row from all others."
    return None


def list_comments(ctx: ReadContext, ai_system: UUID, exception: str, window: Window) -> Page[CommentView]:
    of_test, number = SystemExceptions(ctx, authorize(ctx, ai_system)).locate(exception)
    with ctx.views() as views:
        rows = exceptions.comments_on(views, of_test.test.id, number, window)
    ctx.prefetch(row["comment"] for row in rows.items)
    return page_of_rows(rows, lambda row: CommentView.model_validate({**row, "text": ctx.text(row["comment"])}))
