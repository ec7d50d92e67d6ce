"""The library's PostgreSQL recorder, with each event's number in its organization and its MAC."""

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from inspect import unwrap
from typing import Any, TypeVar
from uuid import UUID

import psycopg
from eventsourcing.persistence import InterfaceError, Notification, OperationalError, StoredEvent
from eventsourcing.postgres import PostgresApplicationRecorder, PostgresDatastore
from psycopg.rows import dict_row, tuple_row
from psycopg_pool import PoolTimeout

from adapters.stores.log import TABLE, Sealer
from adapters.stores.postgres import CONNECT_SECONDS, SESSION_SETTINGS, lock_key
from adapters.stores.sealing import COLUMNS, Sealed, Tip

R = TypeVar("R")

_SCHEMA = f"""
CREATE TABLE {TABLE} (
    notification_id bigserial PRIMARY KEY,
    originator_id uuid NOT NULL, originator_version bigint NOT NULL, topic text NOT NULL, state bytea NOT NULL,
    organization_id uuid NOT NULL, seq bigint NOT NULL, key_id text NOT NULL, mac bytea NOT NULL,
    UNIQUE (originator_id, originator_version), UNIQUE (organization_id, seq));
CREATE OR REPLACE FUNCTION {TABLE}_refuse() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN RAISE EXCEPTION 'events are never changed or deleted'; END $$;
CREATE TRIGGER {TABLE}_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {TABLE}
    FOR EACH STATEMENT EXECUTE FUNCTION {TABLE}_refuse();
ALTER TABLE {TABLE} ENABLE ALWAYS TRIGGER {TABLE}_append_only;
"""
# Appends take turns until they commit, so a reader that has seen a position has seen all before it.
_TAKE_TURN = f"SELECT pg_advisory_xact_lock({lock_key('log')})"
_SELECT = f"SELECT notification_id, {COLUMNS} FROM {TABLE}"


class PostgresRecorder(PostgresApplicationRecorder):
    poll_seconds = 2.0

    def __init__(self, parameters: dict[str, Any]) -> None:
        self._parameters = parameters
        self._closed = threading.Event()
        self._listening = threading.Lock()
        datastore = PostgresDatastore(
            "", "", "", "", "", connect_timeout=CONNECT_SECONDS, pool_size=1, max_overflow=14, schema=self._migrate()
        )
        datastore.pool.kwargs = parameters | {"row_factory": dict_row}
        datastore.pool._configure = self._configure
        # By default the pool backs off for minutes, and would stay empty long after the database is back.
        datastore.pool.reconnect_timeout = 1
        super().__init__(datastore, events_table_name=TABLE)

    def append(self, sealer: Sealer) -> None:
        def write() -> None:
            with self.datastore.get_connection() as connection, connection.pipeline(), connection.transaction():

                def tip_of(organization: UUID) -> Tip:
                    query = f"SELECT seq, mac FROM {TABLE} WHERE organization_id = %s ORDER BY seq DESC LIMIT 1"
                    return Tip(**(connection.execute(query, [organization]).fetchone() or {}))

                connection.execute(_TAKE_TURN)
                for row in sealer(tip_of):
                    connection.execute(
                        f"INSERT INTO {TABLE} ({COLUMNS}) VALUES ({', '.join(['%s'] * 8)})", row.values()
                    )
                connection.execute(f"NOTIFY {TABLE}")

        self._with_a_live_connection(write)

    def fill(self, rows: Iterable[tuple[int, Sealed]]) -> None:
        with self.datastore.transaction(commit=True) as cursor:
            cursor.execute(_TAKE_TURN)
            with cursor.copy(f"COPY {TABLE} (notification_id, {COLUMNS}) FROM STDIN") as copy:
                for position, row in rows:
                    copy.write_row((position, *row.values()))
            cursor.execute(f"SELECT setval('{TABLE}_notification_id_seq', max(notification_id)) FROM {TABLE}")

    def select_sealed(self, organization: UUID, after: int, limit: int) -> list[Sealed]:
        rows = self._select("organization_id = %s AND seq > %s ORDER BY seq LIMIT %s", organization, after, limit)
        return [row for _, row in rows]

    def select_rows(self, after: int, limit: int) -> list[tuple[int, Sealed]]:
        return self._select("notification_id > %s ORDER BY notification_id LIMIT %s", after, limit)

    # The library would try each of these ten times, and keep a caller waiting while the database is down.

    def select_events(self, *args: Any, **kwargs: Any) -> Sequence[StoredEvent]:
        return self._once(PostgresApplicationRecorder.select_events, *args, **kwargs)  # type: ignore[no-any-return]

    def select_notifications(self, *args: Any, **kwargs: Any) -> Sequence[Notification]:
        return self._once(PostgresApplicationRecorder.select_notifications, *args, **kwargs)  # type: ignore[no-any-return]

    def max_notification_id(self) -> int | None:
        return self._once(PostgresApplicationRecorder.max_notification_id)  # type: ignore[no-any-return]

    def watch(self, grown: Callable[[], None]) -> None:
        if self._listening.acquire(blocking=False):
            threading.Thread(target=self._listen, args=(grown,), name="listener", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self.datastore.close()

    def _migrate(self) -> str:
        """Make the table, once, however many processes start together. Gives the schema that it is in."""
        with psycopg.connect(**self._parameters) as connection:
            connection.execute(f"SELECT pg_advisory_xact_lock({lock_key('migrations')})")
            schema, table = connection.execute(f"SELECT current_schema(), to_regclass('{TABLE}')").fetchall()[0]
            if table is None:
                connection.execute(_SCHEMA)
        return str(schema)

    @staticmethod
    def _configure(connection: psycopg.Connection[Any]) -> None:
        connection.autocommit = True
        connection.execute(SESSION_SETTINGS)

    def _once(self, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        return self._with_a_live_connection(partial(unwrap(method), self, *args, **kwargs))

    def _select(self, where: str, *parameters: object) -> list[tuple[int, Sealed]]:
        def read() -> list[tuple[int, Sealed]]:
            with self.datastore.get_connection() as connection, connection.cursor(row_factory=tuple_row) as cursor:
                return [(row[0], Sealed(*row[1:])) for row in cursor.execute(f"{_SELECT} WHERE {where}", parameters)]

        return self._with_a_live_connection(read)

    def _with_a_live_connection(self, action: Callable[[], R]) -> R:
        """After a restart every pooled connection is dead, so one failure clears them all, and earns another try."""
        try:
            return action()
        except (OperationalError, InterfaceError) as error:
            if isinstance(error.__cause__, PoolTimeout | psycopg.errors.LockNotAvailable):
                raise
            self.datastore.pool.check()
            return action()

    def _listen(self, grown: Callable[[], None]) -> None:
        while not self._closed.is_set():
            with suppress(psycopg.Error), psycopg.connect(**self._parameters, autocommit=True) as connection:
                connection.execute(f"LISTEN {TABLE}")
                grown()
                while not self._closed.is_set():
                    for _ in connection.notifies(timeout=1):
                        grown()
            self._closed.wait(1)
