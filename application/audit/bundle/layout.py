"""The files of an audit bundle. docs/audit.md specifies them, and a released format is only ever added to."""

from datetime import datetime
from uuid import UUID

from domain.cloudevent import type_mark
from domain.conversations.set_run import SetRunRequested
from domain.runs.audit_period import AuditPeriod
from domain.runs.run import RunRequested
from domain.shared.event import Event, Frozen

FORMAT = 1

MANIFEST = "manifest.json"
SEAL = "manifest.sig"
CHECKPOINT = "checkpoint"
EVENTS = "events.jsonl"
FINGERPRINTS = "events.fingerprints"
SELECTION = "selection.jsonl"
EVIDENCE = "evidence.jsonl"
INDEX = "index.html"

FINGERPRINT_BYTES = 8
"""The length of the stored prefix of each leaf hash. It proves nothing, but helps to locate a changed event."""

STARTS_OF_RUNS = (type_mark(RunRequested), type_mark(SetRunRequested))


def starts_a_run(event: Event) -> bool:
    """What the manifest's `runs` counts."""
    return isinstance(event, SetRunRequested) or (isinstance(event, RunRequested) and not event.draft)


def seal_text(manifest_sha256: str) -> str:
    """The signed text for a manifest. It cannot be mistaken for a checkpoint, whose second line is a number."""
    return f"tieout audit bundle\nmanifest.json sha256:{manifest_sha256}\n"


class Manifest(Frozen):
    format: int = FORMAT
    complete: bool
    statement: str
    organization: UUID
    ai_system: UUID | None
    since: datetime | None
    until: datetime | None
    period: AuditPeriod | None = None
    runs: int | None = None
    exported_seq: int
    exported_at: datetime
    keys: tuple[str, ...]
    consistency: dict[int, tuple[str, ...]]
    files: dict[str, str]


class Selected(Frozen):
    seq: int
    event: str
    proof: tuple[str, ...]


class EvidenceFile(Frozen):
    id: str
    salt: str
    file: str
