"""Writing an audit bundle. The log is streamed, so only one batch of it is in memory at a time."""

import hashlib
import tempfile
import zipfile
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Annotated
from uuid import UUID, uuid4

from pydantic import Field

from application.actor import Actor
from application.app import Tieout
from application.audit.bundle import layout
from application.audit.bundle.contents import EventContent, EventContents
from application.audit.bundle.pages import RUNS_SHOWN, pages_of_bundle
from application.audit.bundle.selection import is_linked_only, select
from application.audit.queries import signed_head
from application.audit.scope import Scope
from application.controls.enforcement import enforce_pending
from application.ports.blob import Blob
from application.ports.groups import BundlePorts
from application.ports.stores import CheckpointSigner
from application.retention.queries import retention_of
from application.shared.access import authorize, require_reader_of_all
from application.unit_of_work import UnitOfWork
from domain.audit.audit_record import AuditRecord, Exported
from domain.audit.merkle import GrowingTree, consistency_proof, inclusion_proof, leaf_hash
from domain.audit.signed_note import Checkpoint, to_base64
from domain.cloudevent import decode, type_mark
from domain.inspections.known_values import HAS_KEPT_VALUES
from domain.retention.retention import ContentErased, Erased
from domain.runs.run import RunEnded
from domain.shared.errors import Invalid, Tampered, Unavailable, at
from domain.shared.event import Reference
from domain.shared.references import HAS_A_REFERENCE

_COMPLETE = "It holds every event of the organization up to its checkpoint."
_PARTIAL = "It holds a selection. Each event is proved to be in the log, but its completeness is not proved."
# Any other file gets no suffix, so that no browser runs a page or a script from among the evidence.
_SAFE_SUFFIXES = {".csv", ".docx", ".json", ".jsonl", ".log", ".md", ".pdf", ".tsv", ".txt", ".xlsx"}
_CHUNK_BYTES = 2**20
_BEARING_ON_EVIDENCE = (HAS_A_REFERENCE, HAS_KEPT_VALUES, type_mark(ContentErased))


class BundleOrder(Scope):
    """With no AI System and no period, the bundle is complete."""

    ai_system: UUID | None = None
    earlier_sizes: tuple[Annotated[int, Field(ge=1)], ...] = Field(
        (), max_length=100, description="Of checkpoints that a partial bundle is to be proved consistent with."
    )

    @property
    def is_complete(self) -> bool:
        return not (self.ai_system or self.is_bounded)

    @property
    def no_run_notice(self) -> str:
        return f"This bundle holds no run{' of its own' * self.is_bounded}. {self.why_no_run}"


@dataclass
class Bundled:
    size: int = 0
    events: int = 0
    runs: int = 0
    """Those of its scope."""
    linked_runs: int = 0
    """Those that it holds only because a Review links to them."""
    files: dict[str, str] = field(default_factory=dict)
    """The name in the bundle of each content, by its id."""
    lost: dict[str, str] = field(default_factory=dict)
    """Content that should be in the vault but is missing. Verification will report it."""
    newest_runs: dict[UUID | None, deque[UUID]] = field(
        default_factory=lambda: defaultdict(lambda: deque(maxlen=RUNS_SHOWN))
    )


def order_bundle(uow: UnitOfWork, order: BundleOrder, *, signer: CheckpointSigner) -> UUID:
    """The export is recorded first, so that the bundle holds its own event."""
    require_reader_of_all(uow)
    if order.ai_system:
        with at("ai_system"):
            authorize(uow, order.ai_system)
    size = signer.head(uow.actor.organization).size
    if max(order.earlier_sizes, default=0) > size:
        raise Invalid(f"The log has only {size:,} events, so that checkpoint is not of this log.", "earlier_sizes")
    exported = Exported(content="bundle", format="zip", since=order.since, until=order.until, period=order.period)
    return uow.start(AuditRecord, uuid4(), exported, order.ai_system).id


def write_bundle(
    app: Tieout, actor: Actor, order: BundleOrder, export: UUID, file: IO[bytes], *, ports: BundlePorts
) -> Bundled:
    enforce_pending(app, actor.organization)
    retention = retention_of(app.read_context(actor)).version
    head, note = signed_head(actor.organization, signer=ports.signer)
    ctx = app.read_context(actor)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        writer = _Writer(app, actor.organization, archive, head, ports)
        writer.add(layout.CHECKPOINT, [str(note).encode()])
        with tempfile.TemporaryFile(dir=ports.scratch) as referring:
            (writer.add_log if order.is_complete else partial(writer.add_selection, order, export))(referring)
            referring.seek(0)
            writer.add(layout.EVIDENCE, writer.evidence(referring))
        if writer.bundled.lost and retention_of(app.read_context(actor)).version != retention:
            raise Unavailable("Content was erased while the bundle was being written. Export again.")
        statement = _COMPLETE if order.is_complete else _PARTIAL
        statement += "" if writer.bundled.runs else f" {order.no_run_notice}"
        for name, page in pages_of_bundle(
            ctx, order.ai_system, order, head, statement, writer.bundled.files, writer.bundled.newest_runs, ports=ports
        ):
            writer.add(name, [page])
        recorded, hashes = app.repository.history(export)[0], ports.signer.hashes(actor.organization)
        manifest = layout.Manifest(
            **order.model_dump(exclude={"earlier_sizes"}),
            complete=order.is_complete,
            runs=writer.bundled.runs + writer.bundled.linked_runs,
            statement=statement,
            organization=actor.organization,
            exported_seq=recorded.seq,
            exported_at=recorded.time,
            keys=tuple(map(str, ports.signer.keys(actor.organization))),
            consistency={
                size: tuple(map(to_base64, consistency_proof(size, head.size, hashes))) for size in order.earlier_sizes
            },
            files=writer.digests,
        )
        writer.add(layout.MANIFEST, [manifest.model_dump_json(indent=1).encode()])
        seal = ports.signer.sign(actor.organization, layout.seal_text(writer.digests[layout.MANIFEST]))
        writer.add(layout.SEAL, [str(seal).encode()])
    return writer.bundled


class _Writer:
    def __init__(
        self, app: Tieout, organization: UUID, archive: zipfile.ZipFile, head: Checkpoint, ports: BundlePorts
    ) -> None:
        self.bundled = Bundled(head.size)
        self.digests: dict[str, str] = {}
        self._app = app
        self._ports = ports
        self._organization = organization
        self._archive = archive
        self._head = head

    def add(self, name: str, pieces: Iterable[bytes]) -> None:
        """Add a file that the manifest vouches for."""
        self.digests[name] = self._write(name, pieces)

    def _write(self, name: str, pieces: Iterable[bytes]) -> str:
        """It is spooled first: producing `pieces` may fail or add other files, and a zip writes one at a time."""
        digest = hashlib.sha256()
        with tempfile.SpooledTemporaryFile(_CHUNK_BYTES, dir=str(self._ports.scratch)) as spool:
            for piece in pieces:
                spool.write(piece)
            is_large = spool.tell() > 2**30
            spool.seek(0)
            with self._archive.open(name, "w", force_zip64=is_large) as member:
                while chunk := spool.read(_CHUNK_BYTES):
                    digest.update(chunk)
                    member.write(chunk)
        return digest.hexdigest()

    def add_log(self, referring: IO[bytes]) -> None:
        tree = GrowingTree()

        def lines() -> Iterator[bytes]:
            for line in self._ports.signer.lines(self._head, self._organization):
                tree.add(hashed := leaf_hash(line))
                fingerprints.write(hashed[: layout.FINGERPRINT_BYTES])
                self._note(line, referring, Scope())
                yield line + b"\n"

        with tempfile.TemporaryFile(dir=self._ports.scratch) as fingerprints:
            self.add(layout.EVENTS, lines())
            if tree.root != self._head.root:
                raise Tampered(f"The log of the organization {self._organization} is not the one that was signed.")
            fingerprints.seek(0)
            self.add(layout.FINGERPRINTS, iter(partial(fingerprints.read, _CHUNK_BYTES), b""))

    def add_selection(self, order: BundleOrder, export: UUID, referring: IO[bytes]) -> None:
        signer = self._ports.signer
        hashes = signer.hashes(self._organization)

        def lines() -> Iterator[bytes]:
            log = partial(signer.lines, self._head, self._organization)
            for seq, line in select(log, self._organization, order.ai_system, order, export):
                proof = tuple(map(to_base64, inclusion_proof(seq - 1, self._head.size, hashes)))
                self._note(line, referring, order)
                yield layout.Selected(seq=seq, event=line.decode(), proof=proof).model_dump_json().encode() + b"\n"

        self.add(layout.SELECTION, lines())

    def _note(self, line: bytes, referring: IO[bytes], scope: Scope) -> None:
        self.bundled.events += 1
        if any(kind in line for kind in layout.STARTS_OF_RUNS) and layout.starts_a_run((started := decode(line)).data):
            if is_linked_only(started, scope):
                self.bundled.linked_runs += 1
            else:
                self.bundled.runs += 1
        if any(mark in line for mark in _BEARING_ON_EVIDENCE):
            referring.write(line + b"\n")

    def evidence(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        """Add each evidence file to the archive, and yield its line of the index."""
        event_contents, bundled = EventContents(self, self._is_erased), self.bundled
        erased: set[str] = set()
        for recorded in map(decode, lines):
            if isinstance(recorded.data, ContentErased):
                erased.update(recorded.data.ids)
            elif isinstance(recorded.data, RunEnded) and not recorded.data.draft:
                bundled.newest_runs[recorded.ai_system].appendleft(recorded.subject)
            for content_item in event_contents.of(recorded):
                if content_item.reference.id not in bundled.files and (
                    evidence_file := self._add_evidence_file(content_item)
                ):
                    yield evidence_file.model_dump_json().encode() + b"\n"
        bundled.lost = {id_: name for id_, name in bundled.lost.items() if id_ not in erased}

    def _add_evidence_file(self, content_item: EventContent) -> layout.EvidenceFile | None:
        id_ = content_item.reference.id
        suffix = PurePosixPath(content_item.name).suffix.lower() if content_item.is_a_file else ""
        name = f"evidence/{id_}{suffix if suffix in _SAFE_SUFFIXES else ''}"
        # A damaged entry counts as lost, so that the rest of the bundle can still be exported.
        with suppress(Tampered):
            if salted := self._ports.vault.open_salted(content_item.reference):
                self._write(name, salted[1].pieces())
                self.bundled.files[id_] = name
                return layout.EvidenceFile(id=id_, salt=salted[0].hex(), file=name)
        self.bundled.lost[id_] = content_item.name
        return None

    def _is_erased(self, run: UUID) -> bool:
        erased = self._app.repository.find(Erased.id_of(run))
        return isinstance(erased, Erased) and erased.seq <= self._head.size

    def get(self, references: Sequence[Reference]) -> Iterator[bytes | None]:
        for reference in references:
            content = None
            with suppress(Tampered):
                content = next(self._ports.vault.get([reference]))
            yield content

    def open(self, references: Sequence[Reference]) -> Iterator[Blob | None]:
        return self._ports.vault.open(references)
