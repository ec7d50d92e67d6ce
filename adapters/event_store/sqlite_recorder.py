"""eventsourcing's SQLite recorder, extended with each event's MAC and its sequence number in its organization."""

import json
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from uuid import UUID

from eventsourcing.persistence import StoredEvent
from eventsourcing.sqlite import SQLiteApplicationRecorder, SQLiteDatastore

from adapters.event_store.recorder import TABLE, SealingRecorder
from adapters.event_store.sealing import COLUMNS, Append, Sealed, Tip
from domain.shared.errors import Tampered

_WAIT_SECONDS = 30
_INSERT = f"INSERT INTO {TABLE} (rowid, {COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
_KEPT_CONNECTIONS = 16
"""The pool closes any more when they are returned, and opens new ones while all other threads wait."""
_TIP = f"SELECT seq, mac FROM {TABLE} WHERE organization_id = ? ORDER BY seq DESC LIMIT 1"
# SQLite lets any column hold any type.
_TYPED_COLUMNS = COLUMNS.replace("state", "CAST(state AS BLOB)").replace("mac", "CAST(mac AS BLOB)")

_STREAMS = (
    f"SELECT originator_id, originator_version, topic, state FROM json_each(?) AS wanted CROSS JOIN {TABLE} "
    "ON originator_id = wanted.key AND originator_version > wanted.value ORDER BY originator_version"
)


def _sealed(
    position: int, subject: str, version: int, topic: str, state: bytes, organization: str, *rest: Any
) -> Sealed:
    try:
        return Sealed(UUID(subject), version, topic, state, UUID(organization), *rest)
    except (ValueError, TypeError, AttributeError):
        raise Tampered(f"The row at position {position} of the log has a malformed id.") from None


def _stored(position: int | None, row: Sealed) -> list[object]:
    return [position, *(value.hex if isinstance(value, UUID) else value for value in row.values())]


class SQLiteRecorder(SealingRecorder, SQLiteApplicationRecorder):
    poll_seconds = 0.25

    def __init__(self, path: Path, uri_query: str = "") -> None:
        datastore = SQLiteDatastore(
            path.as_uri() + uri_query, lock_timeout=_WAIT_SECONDS, pool_timeout=_WAIT_SECONDS, max_overflow=60
        )
        super().__init__(datastore, TABLE)
        self.create_table()
        # A writer that waits inside the library's pool keeps all readers waiting too, so appends queue here.
        self._appending = threading.Lock()
        datastore.pool.pool_size = _KEPT_CONNECTIONS

    def construct_create_table_statements(self) -> list[str]:
        # The base class reads positions from `rowid`. Declaring it as the key stops VACUUM from renumbering it.
        table = (
            f"CREATE TABLE IF NOT EXISTS {TABLE} (rowid INTEGER PRIMARY KEY, originator_id TEXT NOT NULL, "
            "originator_version INTEGER NOT NULL, topic TEXT NOT NULL, state BLOB NOT NULL, "
            "organization_id TEXT NOT NULL, seq INTEGER NOT NULL, key_id TEXT NOT NULL, mac BLOB NOT NULL, "
            "UNIQUE (originator_id, originator_version), UNIQUE (organization_id, seq))"
        )
        return [table] + [
            f"CREATE TRIGGER IF NOT EXISTS {TABLE}_no_{action.lower()} BEFORE {action} ON {TABLE} "
            "BEGIN SELECT RAISE(ABORT, 'events are never changed or deleted'); END"
            for action in ("UPDATE", "DELETE")
        ]

    def _append(self, append: Append) -> None:
        with self._appending, self.datastore.transaction(commit=True) as cursor:
            # The base class begins a deferred transaction, which fails at once if it reads and another process writes.
            cursor.execute("ROLLBACK")
            cursor.execute("PRAGMA synchronous = FULL")
            cursor.execute("BEGIN IMMEDIATE")
            cursor.execute(_TIP, [append.organization.hex])
            cursor.executemany(_INSERT, [_stored(None, row) for row in append.rows(Tip(*(cursor.fetchone() or ())))])

    def fill(self, rows: Iterable[tuple[int, Sealed]]) -> None:
        with self.datastore.transaction(commit=True) as cursor:
            cursor.executemany(_INSERT, (_stored(position, row) for position, row in rows))

    def select_streams(self, after: Mapping[UUID, int]) -> list[StoredEvent]:
        ids = {id_.hex: id_ for id_ in after}
        with self.datastore.transaction(commit=False) as cursor:
            cursor.execute(_STREAMS, [json.dumps({id_.hex: version for id_, version in after.items()})])
            return [StoredEvent(ids[id_], *row) for id_, *row in cursor.fetchall()]

    def select_sealed(self, organization: UUID, after: int, limit: int) -> list[Sealed]:
        rows = self._select("organization_id = ? AND seq > ? ORDER BY seq LIMIT ?", organization.hex, after, limit)
        return [row for _, row in rows]

    def select_numbered(self, organization: UUID, seqs: list[int]) -> list[Sealed]:
        wanted = "organization_id = ? AND seq IN (SELECT value FROM json_each(?))"
        return [row for _, row in self._select(wanted, organization.hex, json.dumps(seqs))]

    def newest(self, organization: UUID) -> tuple[int, int]:
        rows = self._select("organization_id = ? ORDER BY seq DESC LIMIT 1", organization.hex)
        return next(((position, row.seq) for position, row in rows), (0, 0))

    def select_rows(self, after: int, limit: int) -> list[tuple[int, Sealed]]:
        return self._select("rowid > ? ORDER BY rowid LIMIT ?", after, limit)

    def _select(self, where: str, *parameters: object) -> list[tuple[int, Sealed]]:
        with self.datastore.transaction(commit=False) as cursor:
            cursor.execute(f"SELECT rowid, {_TYPED_COLUMNS} FROM {TABLE} WHERE {where}", parameters)
            return [(position, _sealed(position, *row)) for position, *row in cursor.fetchall()]

    def close(self) -> None:
        """The pool would close connections that other threads are using, which can crash the interpreter."""
        with self.datastore.pool._put_condition:
            self.datastore.pool._in_use.clear()  # Each is closed once its thread has let go of it.
            self.datastore.close()
