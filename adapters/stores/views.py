"""Keeps the projections' tables in step with the log. Rows and positions move in one transaction."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Executable,
    Integer,
    MetaData,
    String,
    Table,
    bindparam,
    func,
    inspect,
    select,
)

from adapters.stores.database import Database, SQLiteDatabase
from application.ports import Log
from domain.errors import Unavailable
from projections.projection import Change, Insert, Projection, Update

POSITIONS = Table(
    "view_positions",
    MetaData(),
    Column("name", String, primary_key=True),
    Column("version", Integer, nullable=False),
    Column("position", BigInteger, nullable=False),
)
READ_WAIT_SECONDS = 5.0
_BATCH = 2000
_LOCK = "views"


class SqlViews:
    def __init__(self, database: Database, log: Log, projections: Sequence[Projection], scratch: Path) -> None:
        self._database = database
        self._log = log
        self._projections = projections
        self._scratch = scratch
        self._reached = select(func.min(POSITIONS.c.position)).where(
            POSITIONS.c.name.in_([projection.name for projection in projections])
        )
        self._prepare()

    @contextmanager
    def reading(self, *, fresh: bool = True) -> Iterator[Connection]:
        """A reader that finds the views behind does the projecting itself, so reads need no worker."""
        head, give_up = self._log.head() if fresh else 0, time.monotonic() + READ_WAIT_SECONDS
        while fresh and self._position() < head:
            if time.monotonic() > give_up:
                raise Unavailable("The lists are still catching up with the log. Try again shortly.")
            self._step()
        with self._database.read() as connection:
            yield connection

    def catch_up(self) -> int:
        while (position := self._position()) < self._log.head():
            self._step()
        return position

    def positions(self) -> dict[str, int]:
        with self._database.read() as connection:
            return {row.name: row.position for row in connection.execute(select(POSITIONS))}

    def rebuild(self) -> int:
        """Build aside and swap in one transaction, so that reads go on meanwhile."""
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            aside = SQLiteDatabase(Path(folder, "views.sqlite"), durable=False)
            fresh, events = SqlViews(aside, self._log, self._projections, self._scratch), 0
            while projected := fresh._step():
                events += projected
            with self._database.write(_LOCK) as target, aside.read() as source:
                for table in [POSITIONS, *(table for projection in self._projections for table in projection.tables)]:
                    target.execute(table.delete())
                    for rows in source.execute(select(table)).mappings().partitions(_BATCH):
                        target.execute(table.insert(), [dict(row) for row in rows])
            aside.close()
        return events

    def _position(self) -> int:
        with self._database.read() as connection:
            return connection.scalar(self._reached) or 0

    def _prepare(self) -> None:
        """Start over each projection that has changed, has lost a table, or is ahead of a log that was restored."""
        with self._database.write(_LOCK) as connection:
            POSITIONS.create(connection, checkfirst=True)
            existing, head = set(inspect(connection).get_table_names()), self._log.head()
            stored = {row.name: row for row in connection.execute(select(POSITIONS))}
            for projection in self._projections:
                row = stored.get(projection.name)
                whole = all(table.name in existing for table in projection.tables)
                if row and whole and row.version == projection.version and row.position <= head:
                    continue
                for table in projection.tables:
                    table.drop(connection, checkfirst=True)
                    table.create(connection)
                connection.execute(POSITIONS.delete().where(POSITIONS.c.name == projection.name))
                connection.execute(
                    POSITIONS.insert().values(name=projection.name, version=projection.version, position=0)
                )

    def _step(self) -> int:
        with self._database.write(_LOCK) as connection:
            reached = {row.name: row.position for row in connection.execute(select(POSITIONS))}
            events = self._log.read(min(reached[projection.name] for projection in self._projections), _BATCH)
            if not events:
                return 0
            for projection in self._projections:
                new = (recorded for recorded in events if recorded.position > reached[projection.name])
                _write(connection, (change for recorded in new for change in projection.project(recorded)))
            last = events[-1].position
            connection.execute(POSITIONS.update().where(POSITIONS.c.position < last).values(position=last))
            return len(events)


def _write(connection: Connection, changes: Iterable[Change]) -> None:
    """Order matters only within a table, so neighbours there that have one shape go as one statement."""
    by_table: dict[Table, list[tuple[Executable, dict[str, Any]]]] = defaultdict(list)
    for change in changes:
        if isinstance(change, Insert):
            by_table[change.table].append((_statement("Insert", change.table, (), tuple(change.row)), change.row))
        else:
            values = change.values if isinstance(change, Update) else {}
            statement = _statement(type(change).__name__, change.table, tuple(change.where), tuple(values))
            by_table[change.table].append(
                (statement, {f"where_{key}": value for key, value in change.where.items()} | values)
            )
    for statements in by_table.values():
        for _, group in groupby(statements, key=lambda pair: id(pair[0])):
            pairs = list(group)
            connection.execute(pairs[0][0], [parameters for _, parameters in pairs])


@cache
def _statement(kind: str, table: Table, where: tuple[str, ...], columns: tuple[str, ...]) -> Executable:
    if kind == "Insert":
        return table.insert()
    conditions = [table.c[key] == bindparam(f"where_{key}") for key in where]
    return (table.delete() if kind == "Delete" else table.update()).where(*conditions)
