"""The one place where ports meet their adapters."""

import shutil
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from adapters.formats.readers import FileReaders
from adapters.sources.catalog import SourceCatalog
from adapters.sql.engine import DuckSql
from adapters.stores.counters import SqlMeter, SqlPositions
from adapters.stores.database import Database, SQLiteDatabase
from adapters.stores.file_leases import FileLeases
from adapters.stores.keys import Keys, create_keys, read_keys
from adapters.stores.log import EventLog, Recorder
from adapters.stores.schema import migrate
from adapters.stores.sqlite_recorder import SQLiteRecorder
from adapters.stores.vault import SqlVault
from adapters.stores.views import SqlViews
from application.ports import Leases, Model, Policy, Services
from domain.errors import Invalid
from projections.catalog import PROJECTIONS
from tieout.settings import Settings
from workers.crew import Crew, Role

_SCRATCH_LASTS_SECONDS = 2 * 86_400


def now() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class Stores:
    keys: Keys
    recorder: Recorder
    views: Database
    vault: Database
    leases: Leases


@contextmanager
def open_services(settings: Settings, clock: Callable[[], datetime] = now) -> Iterator[Services]:
    scratch = _prepare_home(settings.folder)
    with ExitStack() as stack:
        with FileLock(settings.folder / "locks" / "start"):
            stores = _embedded_stores(settings, stack)
            migrate(stores.vault, stores.keys.installation)
            log = EventLog(stores.recorder, stores.keys)
            views = SqlViews(stores.views, log, PROJECTIONS, scratch)
        sql = DuckSql(scratch, settings.query_processes)
        stack.callback(sql.close)
        yield Services(
            installation=stores.keys.installation,
            policy=Policy(
                run_timeout_seconds=settings.run_timeout_seconds,
                run_max_turns=settings.run_max_turns,
                run_max_tokens=settings.run_max_tokens,
                query_timeout_seconds=settings.query_timeout_seconds,
                agent_tests_default=settings.agent_tests_default,
                public_url=settings.public_url.rstrip("/"),
            ),
            clock=clock,
            log=log,
            views=views,
            vault=SqlVault(stores.vault, stores.keys, clock),
            meter=SqlMeter(stores.vault),
            positions=SqlPositions(stores.vault),
            leases=stores.leases,
            sources=SourceCatalog(settings.folder_roots, private=[settings.folder, settings.keys_path]),
            readers=FileReaders(scratch),
            sql=sql,
            model=_model(settings, stack),
        )


def open_crew(settings: Settings, services: Services, roles: Collection[Role]) -> Crew:
    return Crew(services, roles, settings.worker_concurrency)


def _prepare_home(home: Path) -> Path:
    """Returns the scratch folder, cleared of what killed processes left there."""
    try:
        for folder in (home, home / "locks", home / "scratch"):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / "locks" / "start").touch()
    except OSError as error:
        raise Invalid(f"{home} cannot be used as a folder to write in: {error.strerror}.", "TIEOUT_HOME") from None
    for left in (home / "scratch").iterdir():
        with suppress(OSError):
            if left.stat().st_mtime < time.time() - _SCRATCH_LASTS_SECONDS:
                shutil.rmtree(left)
    return home / "scratch"


def _embedded_stores(settings: Settings, stack: ExitStack) -> Stores:
    home = settings.folder
    if not (home / "log.sqlite").exists() and not settings.keys_path.exists():
        create_keys(settings.keys_path)
    stores = Stores(
        keys=read_keys(settings.keys_path),
        recorder=SQLiteRecorder(home / "log.sqlite"),
        views=SQLiteDatabase(home / "views.sqlite", durable=False),
        vault=SQLiteDatabase(home / "vault.sqlite", durable=True),
        leases=FileLeases(home / "locks"),
    )
    for store in (stores.recorder, stores.views, stores.vault):
        stack.callback(store.close)
    return stores


def _model(settings: Settings, stack: ExitStack) -> Model | None:
    if (name := settings.model_name) is None:
        return None
    from adapters.model import AnthropicModel  # Slow to import, and not needed without a model.

    model = AnthropicModel(
        name, settings.model_provider, settings.model_max_output_tokens, keyless=not settings.has_key
    )
    stack.callback(model.close)
    return model
