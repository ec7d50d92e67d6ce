"""The runs that were requested while the organization's second examiner was switched off."""

from collections.abc import Iterator

from sqlalchemy import Column, Table, Uuid

from domain.runs.run import RunRequested
from domain.shared.event import Recorded
from projections.base import METADATA, Change, Insert, Projection

UNREVIEWED = Table("view_unreviewed_runs", METADATA, Column("run", Uuid, primary_key=True))


def project(recorded: Recorded) -> Iterator[Change]:
    if isinstance(event := recorded.data, RunRequested) and event.second_examiner is False:
        yield Insert(UNREVIEWED, {"run": recorded.subject})


PROJECTION = Projection("unreviewed_runs", 1, (UNREVIEWED,), project, events=(RunRequested,))
