"""What the application needs from the outside. `adapters/` makes these real, and `tieout/wiring.py` joins them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Protocol
from uuid import UUID

from pydantic import JsonValue
from sqlalchemy import Connection

from domain.agent_settings import VersionSettings
from domain.conversation import Document, Turn
from domain.event import Aggregate, Recorded, Reference
from domain.merkle import HashOf
from domain.metric import Sample
from domain.note import Checkpoint, Note, VerifierKey
from domain.run import Usage
from domain.snapshot import Form, Place
from domain.source_settings import CommonSettings, PrometheusSettings, TableOptions
from domain.table import Statement, Table
from domain.usage import Price
from domain.webhook import Attempt, Progress
from projections.projection import Rows, Window

Message = dict[str, Any]

USE_NOTED_WITHIN = timedelta(hours=1)
"""The vault notes that content has been taken up again at most this often."""


class VersionConflict(Exception):
    """Another writer appended to one of the same aggregates first."""


class Unreadable(Exception):
    """A Source, a file or a table cannot be read. The message says why."""


class QueryFailed(Exception):
    """A query that keeps the rules gave no result. The message says why."""


@dataclass(frozen=True, slots=True)
class Stored:
    """An event as the bytes that every subscriber gets."""

    position: int
    organization: UUID
    subject: UUID
    line: bytes


class Log(Protocol):
    def load(self, aggregate: UUID) -> Aggregate | None: ...

    def history(self, aggregate: UUID) -> list[Recorded]: ...

    def append(self, events: Sequence[Recorded]) -> None:
        """Store all of the events durably, or none. Raises VersionConflict."""

    def read(self, after: int, limit: int, types: Sequence[str] = ()) -> list[Recorded]:
        """All organizations' events past a position, in the order in which they were committed."""

    def stored(self, organization: UUID, after: int, limit: int) -> list[bytes]:
        """The stored bytes of an organization's events with `seq` past `after`."""

    def scan(self, organization: UUID, marks: Sequence[bytes]) -> Iterator[Recorded]:
        """Those of an organization's events whose bytes hold one of the marks."""

    def grown(self, after: int, until: int, ignoring: str) -> set[UUID]:
        """The organizations with rows between two positions, true or not, whose type does not start so."""

    def read_stored(self, after: int, limit: int) -> list[Stored]: ...

    def recognize(self, line: bytes) -> Recorded | None:
        """The event that has exactly these bytes, if the log holds one."""

    def verify(self) -> int:
        """Follow each organization's chain of MACs, and give the number of events. Raises Tampered."""

    def head(self) -> int: ...

    def wait(self, position: int, timeout: float) -> None:
        """Return once the log may have grown past a position, or the time is up."""


class Views(Protocol):
    def reading(self, *, fresh: bool = True) -> AbstractContextManager[Connection]:
        """With `fresh`, the views hold every event stored so far, or this raises Unavailable."""

    def catch_up(self) -> int:
        """Project what is new, and return the position reached."""

    def positions(self) -> dict[str, int]: ...

    def rebuild(self) -> int:
        """Make the views anew from the log, and return the number of events read."""


class Contents(Protocol):
    def get(self, references: Sequence[Reference]) -> Iterator[bytes | None]:
        """The contents in order; None for what is gone."""


class Vault(Contents, Protocol):
    def put(self, organization: UUID, contents: Sequence[bytes]) -> list[Reference]: ...

    def get_salted(self, references: Sequence[Reference]) -> Iterator[bytes | None]:
        """The bytes whose digest a reference holds: the salt, then the content."""

    def missing(self, references: Collection[Reference]) -> set[str]:
        """The ids that are gone. The others count as just written, so no sweep takes them."""

    def keep(self, ids: Collection[str]) -> None: ...

    def sweep(self, before: datetime) -> int:
        """Delete what was written before then and never kept, and expired notes. Return how many contents went."""

    def present(self, ids: Collection[str], unused_since: datetime | None = None) -> set[str]:
        """Those that are there; with a time, only if nothing has written or taken them up again since then."""

    def erase(self, ids: Collection[str], traces: Collection[UUID] = ()) -> None:
        """Delete these contents, and each note that names one of them or one of `traces`."""

    def remember(self, name: str, value: bytes, until: datetime) -> None: ...

    def recall(self, name: str) -> bytes | None: ...


class Notary(Protocol):
    """Keeps each organization's Merkle tree. It raises Tampered rather than take in a row that Tieout did not write."""

    def organizations(self) -> set[UUID]:
        """Those that it has a tree of, whether or not the log still knows them."""

    def keys(self, organization: UUID) -> list[VerifierKey]:
        """Newest first."""

    def sign(self, organization: UUID, text: str) -> Note: ...

    def head(self, organization: UUID) -> Checkpoint: ...

    def lines(self, checkpoint: Checkpoint, organization: UUID) -> Iterator[bytes]:
        """The events under a checkpoint, each held against its MAC."""

    def hashes(self, organization: UUID) -> HashOf: ...


Cell = str | int | float | datetime | None


class Press(Protocol):
    """Makes the files that people take away. Text stays text in each."""

    def page(self, template: str, **values: object) -> bytes: ...

    def sheet(self, format: str, title: str, rows: Iterable[Sequence[Cell]]) -> bytes:
        """The first row is the header."""


@dataclass(frozen=True)
class Spending:
    organization: UUID
    month: str
    ai_system: UUID
    test: str
    model: str


class Meter(Protocol):
    def add(self, spending: Spending, usage: Usage) -> None: ...

    def used(self, organization: UUID, month: str) -> Usage: ...

    def lines(self, organization: UUID, month: str | None, ai_system: UUID | None) -> list[tuple[Spending, Usage]]:
        """Newest month first."""


class Positions(Protocol):
    def get(self, follower: str) -> int: ...

    def set(self, follower: str, position: int) -> None: ...


class Lease(Protocol):
    @property
    def held(self) -> bool: ...

    def release(self) -> None: ...


class Leases(Protocol):
    def acquire(self, name: str) -> Lease | None:
        """A lease that lasts until it is released or its process dies; None while someone else holds it."""


@dataclass(frozen=True)
class Signal:
    """A message from the topic. It proves nothing until the log is found to hold it."""

    origin: str
    key: bytes
    value: bytes


class Subscription(Protocol):
    def deliver(self, handle: Callable[[Signal], None], timeout: float) -> None:
        """Hand over what has arrived. If `handle` raises, those messages come again."""

    def close(self) -> None: ...


class Bus(Protocol):
    """Each call raises Unavailable while the brokers do not answer."""

    def publish(self, events: Sequence[Stored]) -> None:
        """Returns once the brokers have acknowledged every one."""

    def resend(self, signal: Signal) -> None: ...

    def subscribe(self, consumer: str) -> Subscription: ...

    def lag(self, consumers: Sequence[str]) -> dict[str, int]: ...


@dataclass(frozen=True)
class Parked:
    id: int
    consumer: str
    signal: Signal
    reason: str
    time: datetime


class Parking(Protocol):
    def park(self, consumer: str, signal: Signal, reason: str, time: datetime) -> None: ...

    def parked(self) -> Iterator[Parked]: ...

    def count(self) -> int: ...

    def remove(self, parked: int) -> None: ...


class Deliveries(Protocol):
    def progress(self, webhook: UUID) -> Progress | None: ...

    def advance(self, webhook: UUID, before: Progress | None, after: Progress, attempt: Attempt | None = None) -> bool:
        """Log the attempt. Move on only if the progress is still `before`, and say whether it was."""

    def attempts(self, webhook: UUID, window: Window) -> Rows: ...

    def forget(self, before: datetime) -> None: ...


class Courier(Protocol):
    def admit(self, url: str) -> None:
        """Refuse an address that is malformed, or plainly one that the operator has not allowed."""

    def post(self, url: str, secret: str, message_id: str, body: bytes) -> int:
        """Sign and send, and give the status of the answer. Raises Unreadable where there is none."""

    def tell_slack(self, url: str, text: str) -> None:
        """Raises Unreadable unless it was taken."""


class Mailer(Protocol):
    def send(self, to: str, subject: str, text: str, message_id: str) -> None:
        """Raises Unreadable unless the server took it."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A file of a Source. An equal `stamp` promises equal content; `problem` says why it cannot be read."""

    path: str
    size: int
    read: Callable[[], bytes] = bytes
    stamp: str | None = None
    problem: str | None = None
    is_folder: bool = False


@dataclass
class Tree:
    entries: Iterable[Entry]
    revision: str | None = None
    left_out: list[str] = field(default_factory=list)
    """Complete once `entries` has been gone through."""


class Sources(Protocol):
    def admit(self, settings: CommonSettings, trusted: bool) -> None:
        """Refuse settings that cannot work, or that come over the API and reach for what the operator has closed."""

    def open(self, settings: CommonSettings, trusted: bool, timeout: float) -> AbstractContextManager[Tree]:
        """Raises Unreadable, also in mid-listing: a Source is read whole or not at all."""

    def samples(
        self, settings: PrometheusSettings, trusted: bool, query: str, window: tuple[datetime, datetime], timeout: float
    ) -> list[Sample]:
        """The latest of each series. Raises Unreadable."""


@dataclass(frozen=True, slots=True)
class Extracted:
    form: Form
    text: bytes | None = None
    problem: str | None = None
    blank: bool = False
    """It has no text, or is a table with no rows."""
    places: tuple[Place, ...] = ()
    markup: bytes | None = None


@dataclass(frozen=True)
class Cells:
    """Each row has its number as a spreadsheet shows it. `notes` are complete once the rows have been gone through."""

    rows: Iterable[tuple[int, dict[str, Any]]]
    header: list[str] | None
    notes: list[str]


class Readers(Protocol):
    version: str

    def extract(self, path: str, content: bytes) -> Extracted: ...

    def tabulate(self, texts: Iterable[tuple[str, bytes]], part: str, options: TableOptions) -> tuple[Table, bytes]:
        """One table, and its data, from the extracted text of these paths. Raises Unreadable."""

    def cells(self, path: str, text: bytes, part: str) -> Cells:
        """The same table before any column is typed. Raises Unreadable."""


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    type: str
    nulls: int
    commonest: list[tuple[JsonValue, int]]


@dataclass(frozen=True)
class ResultPage:
    total: int
    columns: list[ColumnProfile]
    rows: list[dict[str, JsonValue]]


@dataclass(frozen=True)
class Tally:
    population: int
    exceptions: int
    examples: list[dict[str, JsonValue]]


class SqlSession(Protocol):
    """Each call raises QueryFailed where the query gives no result within `timeout`."""

    as_of: datetime

    def add(self, name: str, table: Table, data: bytes) -> None: ...

    def page(self, statement: Statement, offset: int, limit: int, timeout: float) -> ResultPage: ...

    def tally(self, statement: Statement, examples: int, timeout: float) -> Tally: ...

    def number(self, statement: Statement, timeout: float) -> list[str | None]:
        """The query's one number, as exact text; an empty list where it has no row."""


class Sql(Protocol):
    @property
    def version(self) -> str: ...

    def parse(self, sql: str, *, check: bool, holds: str | None = None) -> Statement:
        """Refuse what is not one SELECT within the rules. With `holds`, the statement is one for `tally`."""

    def session(self, as_of: datetime) -> AbstractContextManager[SqlSession]: ...


@dataclass(frozen=True)
class Reply:
    content: list[Message]
    stop_reason: str | None
    usage: Usage


class Model(Protocol):
    name: str

    def reply(
        self, system: str, tools: Sequence[Mapping[str, Any]], messages: Sequence[Message], timeout: float
    ) -> Reply:
        """Waits out passing faults. Raises RunStopped for any other, and once the time is up."""

    def send(self, request: dict[str, Any], timeout: float) -> Reply:
        """The same for a request of the Messages API just as it is, which may name another model."""


class Occasion(Protocol):
    """The trial that an agent's reply is for."""

    id: str

    def seconds_left(self) -> float:
        """Raises once there are none, or the run is stopping."""

    def wait(self, seconds: float) -> None: ...

    def spend(self, usage: Usage) -> None: ...


class AgentLine(Protocol):
    def reply(self, turns: Sequence[Turn], occasion: Occasion) -> Turn:
        """Raises Unreadable or RunStopped where there is no whole reply. Several threads may ask at once."""


Search = Callable[[str, str], list[Document]]
"""From a knowledge base and a query to the best passages."""


class Agents(Protocol):
    def admit(self, settings: VersionSettings, trusted: bool) -> None: ...

    def index(self, documents: Iterable[Document]) -> AbstractContextManager[Search]: ...

    def connect(
        self, settings: VersionSettings, trusted: bool, search: Search | None
    ) -> AbstractContextManager[AgentLine]: ...


@dataclass(frozen=True)
class Policy:
    """What the operator has set."""

    run_timeout_seconds: float
    run_max_turns: int
    run_max_tokens: int
    query_timeout_seconds: float
    agent_tests_default: bool
    public_url: str
    checkpoint_seconds: float
    prices: Mapping[str, Price]
    currency: str


@dataclass(frozen=True)
class Services:
    installation: UUID
    policy: Policy
    clock: Callable[[], datetime]
    log: Log
    views: Views
    vault: Vault
    notary: Notary
    press: Press
    scratch: Path
    meter: Meter
    positions: Positions
    leases: Leases
    bus: Bus | None
    parking: Parking
    deliveries: Deliveries
    courier: Courier
    mailer: Mailer | None
    sources: Sources
    readers: Readers
    sql: Sql
    model: Model | None
    agents: Agents
