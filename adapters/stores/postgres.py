"""Connecting to PostgreSQL, and the database for the views and the vault there."""

import zlib
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, Table, create_engine, func, select
from sqlalchemy.dialects import postgresql

from adapters.stores.database import Database
from domain.errors import Invalid

CONNECT_SECONDS = 2
# A process that freezes in mid-transaction holds its locks only this long, and nobody waits for ever.
SESSION_SETTINGS = "SET idle_in_transaction_session_timeout = '8s'; SET lock_timeout = '12s'; SET TimeZone = 'UTC'"
_DEFAULTS = {
    "connect_timeout": CONNECT_SECONDS,
    "application_name": "tieout",
    "client_encoding": "UTF8",
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}


def connection_parameters(url: str, password_file: Path | None) -> dict[str, Any]:
    scheme, _, rest = url.partition("://")
    try:
        if scheme.partition("+")[0] not in ("postgresql", "postgres"):
            raise psycopg.ProgrammingError
        parameters: dict[str, Any] = {**_DEFAULTS, **conninfo_to_dict(f"postgresql://{rest}")}
    except psycopg.ProgrammingError:
        # The driver's own message would repeat the password.
        raise Invalid(
            "This has to be a URL such as postgresql://user:password@host/database.", "TIEOUT_DATABASE_URL"
        ) from None
    try:
        return parameters | ({"password": password_file.read_text().strip()} if password_file else {})
    except OSError as error:
        raise Invalid(f"The file cannot be read: {error.strerror}.", "TIEOUT_DATABASE_PASSWORD_FILE") from None


def lock_key(name: str) -> int:
    """Advisory locks are numbered. The upper half keeps Tieout's apart from other programs'."""
    return (0x7E0 << 32) + zlib.crc32(name.encode())


class PostgresDatabase(Database):
    def __init__(self, parameters: dict[str, Any]) -> None:
        def connect() -> psycopg.Connection[Any]:
            connection = psycopg.connect(**parameters)
            connection.execute(SESSION_SETTINGS)
            connection.commit()
            return connection

        engine = create_engine(
            "postgresql+psycopg://",
            creator=connect,
            pool_size=5,
            max_overflow=10,
            pool_timeout=10,
            pool_pre_ping=True,
            hide_parameters=True,
        )
        super().__init__(engine)

    def upsert(self, table: Table) -> Any:
        return postgresql.insert(table)

    def _begin(self, connection: Connection, lock: str | None) -> None:
        if lock:
            connection.execute(select(func.pg_advisory_xact_lock(lock_key(lock))))

    def _begin_snapshot(self, connection: Connection) -> None:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
