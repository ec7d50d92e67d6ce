"""The library's SQLite recorder, with each event's number in its organization and its MAC."""

from collections.abc import Callable
from pathlib import Path
from uuid import UUID

from eventsourcing.sqlite import SQLiteApplicationRecorder, SQLiteDatastore

from adapters.stores.cloudevent import Sealed, Tip
from adapters.stores.log import TABLE, Sealer

_WAIT_SECONDS = 30


class SQLiteRecorder(SQLiteApplicationRecorder):
    poll_seconds = 0.25

    def __init__(self, path: Path) -> None:
        datastore = SQLiteDatastore(
            path.as_uri(), lock_timeout=_WAIT_SECONDS, pool_timeout=_WAIT_SECONDS, max_overflow=60
        )
        super().__init__(datastore, TABLE)
        self.create_table()

    def construct_create_table_statements(self) -> list[str]:
        # The library reads positions from `rowid`. Declared as the key, it survives a VACUUM.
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

    def append(self, sealer: Sealer) -> None:
        def tip_of(organization: UUID) -> Tip:
            query = f"SELECT seq, mac FROM {TABLE} WHERE organization_id = ? ORDER BY seq DESC LIMIT 1"
            cursor.execute(query, [organization.hex])
            return Tip(*(cursor.fetchone() or ()))

        with self.datastore.transaction(commit=True) as cursor:
            # The library begins a deferred transaction, which fails at once if it reads and another process writes.
            cursor.execute("ROLLBACK")
            cursor.execute("PRAGMA synchronous = FULL")
            cursor.execute("BEGIN IMMEDIATE")
            rows = [
                (
                    *(UUID(str(row.originator_id)).hex, row.originator_version, row.topic, row.state),
                    *(row.organization.hex, row.seq, row.key_id, row.mac),
                )
                for row in sealer(tip_of)
            ]
            cursor.executemany(f"INSERT INTO {TABLE} VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def select_sealed(self, organization: UUID, after: int, limit: int) -> list[Sealed]:
        with self.datastore.transaction(commit=False) as cursor:
            cursor.execute(
                "SELECT originator_id, originator_version, topic, state, seq, key_id, mac "
                f"FROM {TABLE} WHERE organization_id = ? AND seq > ? ORDER BY seq LIMIT ?",
                [organization.hex, after, limit],
            )
            return [
                Sealed(UUID(subject), version, topic, state, organization, seq, key_id, mac)
                for subject, version, topic, state, seq, key_id, mac in cursor.fetchall()
            ]

    def organizations(self) -> list[UUID]:
        with self.datastore.transaction(commit=False) as cursor:
            cursor.execute(f"SELECT DISTINCT organization_id FROM {TABLE}")
            return [UUID(row[0]) for row in cursor.fetchall()]

    def watch(self, grown: Callable[[], None]) -> None:
        """SQLite cannot tell, so waiting for other processes rests on the poll."""

    def close(self) -> None:
        self.datastore.close()
