"""The runs whose verdict has cautions or accepted exceptions, for every list that shows a verdict."""

from collections.abc import Iterator
from uuid import UUID

from sqlalchemy import Column, ColumnElement, Integer, Label, Table, Uuid, func, select

from domain.runs.run import RunEnded
from domain.shared.event import Recorded
from projections.base import METADATA, Change, Insert, Projection

CAUTIONS = Table(
    "view_run_cautions",
    METADATA,
    Column("run", Uuid, primary_key=True),
    Column("caution_count", Integer, nullable=False),
    Column("accepted_exceptions", Integer, nullable=False),
)
_COUNTS = ("caution_count", "accepted_exceptions")


def project(recorded: Recorded) -> Iterator[Change]:
    counts = {name: getattr(recorded.data, name) for name in _COUNTS} if isinstance(recorded.data, RunEnded) else {}
    if any(counts.values()):
        yield Insert(CAUTIONS, {"run": recorded.subject, **counts})


PROJECTION = Projection("run_cautions", 2, (CAUTIONS,), project, events=(RunEnded,))


def counts_for(run: ColumnElement[UUID], prefix: str = "") -> list[Label[int]]:
    """The columns to select beside a run's id."""
    queries = {name: select(CAUTIONS.c[name]).where(CAUTIONS.c.run == run) for name in _COUNTS}
    return [func.coalesce(query.scalar_subquery(), 0).label(prefix + name) for name, query in queries.items()]
