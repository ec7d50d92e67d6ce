"""Reading the run history by test: its last verdicts, and a search of its runs."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, RowMapping, func, or_, select

from domain.jobs.job import Job
from domain.runs.audit_period import AuditPeriod
from domain.runs.verdict import Verdict
from domain.shared.period import Period
from domain.shared.window import Window
from projections.base import Rows, page_by_offset, total, within
from projections.jobs import FIRINGS
from projections.run_cautions import counts_for
from projections.run_history import RUNS, having_tested
from projections.set_run_history import RUNS as SET_RUNS
from projections.tests_list import TESTS

_SORTS: Mapping[str, ColumnElement[Any]] = {
    "Date": RUNS.c.seq,
    "Result": RUNS.c.verdict,
    "Version": RUNS.c.definition_version,
    "Triggered by": RUNS.c.trigger_label,
    "Duration": RUNS.c.duration_seconds,
}


@dataclass(frozen=True)
class RunSearch:
    draft: bool = False
    verdict: Verdict | None = None
    version: int | None = None
    tested: AuditPeriod | None = None
    words: Mapping[str, Collection[UUID]] = field(default_factory=dict)
    """Each has to be in the run's result or trigger. It comes with the people in whose name it is."""
    sort: str = "Date"
    is_descending: bool = True


def search(connection: Connection, test: UUID, wanted: RunSearch, window: Window) -> tuple[Rows, int]:
    """A page of the runs, and how many there are in all."""
    where = [RUNS.c.test_id == test, RUNS.c.draft == wanted.draft, *having_tested(wanted.tested)]
    if wanted.verdict:
        where.append(RUNS.c.verdict == wanted.verdict)
    if wanted.version:
        where.append(RUNS.c.definition_version == wanted.version)
    for word, people in wanted.words.items():
        named = (RUNS.c.trigger_label, RUNS.c.job, func.coalesce(RUNS.c.verdict, RUNS.c.status))
        by_hand = RUNS.c.job.is_(None) & RUNS.c.triggered_by.in_(people)
        where.append(or_(by_hand, *(one.icontains(word, autoescape=True) for one in named)))
    column = _SORTS[wanted.sort]
    first = column.desc() if wanted.is_descending else column.asc()
    # NULLS LAST would keep PostgreSQL from reading the dates off their index.
    order = [first] if column is RUNS.c.seq else [first.nulls_last(), RUNS.c.seq.desc()]
    rows = page_by_offset(connection, select(RUNS, *counts_for(RUNS.c.id)).where(*where).order_by(*order), window)
    return rows, connection.scalar(select(func.count()).select_from(RUNS).where(*where)) or 0


def last_ended(
    connection: Connection, ai_system: UUID, codes: Collection[str], most: int
) -> Mapping[str, list[RowMapping]]:
    """Each test's last runs that have a verdict, oldest first. The index finds them, however long the history is."""
    other = RUNS.alias()
    ended = select(other.c.seq).where(other.c.test_id == TESTS.c.id, ~other.c.draft, other.c.verdict.is_not(None))
    first = ended.order_by(other.c.seq.desc()).offset(most - 1).limit(1).scalar_subquery()
    tests = select(TESTS.c.id, func.coalesce(first, 0).label("first"))
    # With a LIMIT, the planner works out `first` once for each test, and not again for each run.
    starts = tests.where(TESTS.c.ai_system == ai_system, TESTS.c.code.in_(codes)).limit(len(codes)).subquery()
    recent = (RUNS.c.test_id == starts.c.id) & ~RUNS.c.draft & (RUNS.c.seq >= starts.c.first)
    query = select(RUNS, *counts_for(RUNS.c.id)).join(starts, recent).where(RUNS.c.verdict.is_not(None))
    found = defaultdict(list)
    for row in sorted(connection.execute(query).mappings(), key=lambda row: row["seq"]):
        found[row["test"]].append(row)
    return found


def of_jobs_at(connection: Connection, ai_system: UUID, times: Collection[datetime]) -> list[RowMapping]:
    """A Job's runs are requested at the time of its firing. Their ids would be too many for one query."""
    fired = (RUNS.c.ai_system == ai_system, RUNS.c.requested_at.in_(times), RUNS.c.job.is_not(None))
    return list(connection.execute(select(RUNS, *counts_for(RUNS.c.id)).where(*fired)).mappings())


def under_way_since(connection: Connection, ai_system: UUID, since: datetime) -> set[UUID]:
    """The tests' runs that have not ended, and were requested at that time or later."""
    query = select(RUNS.c.id).join(TESTS, TESTS.c.active_run == RUNS.c.id)
    return set(connection.scalars(query.where(TESTS.c.ai_system == ai_system, RUNS.c.requested_at >= since)))


@dataclass(frozen=True)
class FiringSearch:
    """With `test`, `verdict` or `find`, only the firings that started such a run."""

    period: Period
    test: str | None = None
    verdict: Verdict | None = None
    oldest_first: bool = False
    find: str = ""
    """Words that are all in the code, name or verdict of a test's run, or in the code or name of a set."""


def firings(
    connection: Connection, job: Job, wanted: FiringSearch, sets_found: Collection[UUID], window: Window
) -> tuple[list[UUID], int]:
    """A page of a Job's firings, and how many there are in all. `sets_found` are those that `find` matches."""
    query = select(FIRINGS.c.id).where(FIRINGS.c.job == job.id, *within(FIRINGS.c.time, wanted.period))
    times = select(RUNS.c.requested_at).where(RUNS.c.ai_system == job.ai_system, RUNS.c.job == job.code)
    if such := [RUNS.c[name] == value for name, value in (("test", wanted.test), ("verdict", wanted.verdict)) if value]:
        query = query.where(FIRINGS.c.time.in_(times.where(*such)))
    if words := wanted.find.split():
        texts = (RUNS.c.test, RUNS.c.name, func.coalesce(RUNS.c.verdict, RUNS.c.status))
        of_tests = times.where(*(or_(*(one.icontains(word, autoescape=True) for one in texts)) for word in words))
        of_sets = select(SET_RUNS.c.requested_at).where(SET_RUNS.c.set.in_(sets_found), SET_RUNS.c.job == job.code)
        query = query.where(FIRINGS.c.time.in_(of_tests) | FIRINGS.c.time.in_(of_sets))
    in_order = query.order_by(FIRINGS.c.number if wanted.oldest_first else FIRINGS.c.number.desc())
    return list(connection.scalars(in_order.offset(window.offset).limit(window.limit))), total(connection, query)
