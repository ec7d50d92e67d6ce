"""Searching, sorting and counting the lists of the Audit pages that have no bound: events and runs."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, func, or_, select

from domain.runs.audit_period import AuditPeriod
from domain.shared.event import SYSTEM
from domain.shared.window import Window
from projections.base import Rows, page, page_by_offset, total
from projections.run_cautions import counts_for
from projections.run_history import RUNS, having_tested
from projections.timeline import TIMELINE

_RESULT = func.coalesce(RUNS.c.verdict, RUNS.c.status)
_RUN_ORDERS: Mapping[str, tuple[ColumnElement[Any], ...]] = {
    "date": (),
    "test": (func.length(RUNS.c.test), RUNS.c.test),  # So that AT-2 comes before AT-10.
    "period": (RUNS.c.period_end,),
    "result": (_RESULT,),
}


def events(
    connection: Connection,
    where: Sequence[ColumnElement[bool]],
    window: Window,
    *,
    kinds: Collection[str],
    by_people: bool,
    words: Mapping[str, Collection[str]],
    newest_first: bool,
) -> tuple[Rows, int]:
    """With their total. `words` has, for each word to find, the ids of the people whose names contain it."""
    column = TIMELINE.c
    query = select(column.seq).where(*where)
    if kinds:
        query = query.where(column.kind.in_(kinds))
    if by_people:
        query = query.where(column.actor != SYSTEM)
    for word, people in words.items():
        named = (column.kind + " " + column.what + column.searched + column.words).contains(word, autoescape=True)
        query = query.where(or_(named, column.actor.in_(people), column.person.in_(people)))
    return page(connection, query, window, newest_first=newest_first), total(connection, query)


def counts_after(
    connection: Connection, organization: UUID, types: Collection[str] | None, seqs: Sequence[int]
) -> list[int]:
    """How many events follow each `seq`. `types` are written as `run.completed`; None stands for all."""
    column = TIMELINE.c
    query = select(*(func.count().filter(column.seq > seq) for seq in seqs))
    query = query.where(column.organization == organization, column.seq > min(seqs))
    if types is not None:
        query = query.where((column.kind + "." + column.what).in_(types))
    return list(connection.execute(query).one())


def last_seqs_before(connection: Connection, organization: UUID, moments: Sequence[datetime]) -> list[int]:
    column = TIMELINE.c
    newest = select(column.seq).where(column.organization == organization).order_by(column.seq.desc()).limit(1)
    query = select(*(newest.where(column.time < moment).scalar_subquery() for moment in moments))
    return [seq or 0 for seq in connection.execute(query).one()]


def runs(
    connection: Connection,
    ai_system: UUID,
    window: Window,
    *,
    tested: AuditPeriod | None,
    result: str | None,
    words: Sequence[str],
    order: str,
    is_descending: bool,
) -> tuple[Rows, int]:
    """Without drafts, and with their total."""
    own = RUNS.c.ai_system == ai_system
    query = select(RUNS, *counts_for(RUNS.c.id)).where(own, ~RUNS.c.draft, *having_tested(tested))
    if result:
        query = query.where(_RESULT.in_([result]))
    for word in words:
        named = (RUNS.c.test, RUNS.c.name, RUNS.c.trigger_label)
        query = query.where(or_(*(column.icontains(word, autoescape=True) for column in named)))
    keys = ((key.desc() if is_descending else key.asc()).nulls_last() for key in _RUN_ORDERS[order])
    newest = RUNS.c.seq if order == "date" and not is_descending else RUNS.c.seq.desc()
    rows = page_by_offset(connection, query.order_by(*keys, newest), window)
    return rows, total(connection, query.with_only_columns(RUNS.c.id))
