"""Checks on a snapshot that a test lays out itself, whatever the readers would make of some bytes."""

import hashlib
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from types import SimpleNamespace

from pydantic import TypeAdapter

from application.examiner.evidence_checker import EvidenceChecker
from application.examiner.sql_checks import Rules
from application.examiner.tables import Tables
from application.ports.blob import Blob
from application.shared.deadline import Deadline
from application.sources.files import Files
from domain.inspections.evidence_checks import Evidence
from domain.shared.event import Reference
from domain.sources.settings import TableOptions
from domain.sources.snapshot import File, Form, PinnedSource, Snapshot

EVIDENCE = TypeAdapter(Evidence)
FORMS = dict.fromkeys((".csv", ".json", ".jsonl", ".xml"), Form.TABLE) | {".log": Form.LOG}
FORMS |= dict.fromkeys((".md", ".txt", ".docx"), Form.PROSE)

OPENED_ARCHIVE = {"form": Form.SKIPPED, "is_folder": True, "problem": "It is an archive."}
UNREAD_FOLDER = {"form": Form.UNREAD, "is_folder": True, "problem": "It cannot be opened."}
LARGE_PICTURE = {"form": Form.SKIPPED, "problem": "It is a picture.", "caution": "It could hold a page of text."}


@dataclass
class Texts:
    held: dict = field(default_factory=dict)

    def put(self, text):
        digest = hashlib.sha256(text.encode()).hexdigest()
        self.held[digest[:32]] = text.encode()
        return Reference(id=digest[:32], sha256=digest)

    def open(self, references):
        return (Blob.of(self.held[one.id]) for one in references)


def files_of(layout):
    """Each file of the Source `s` is its text, or the fields of `File` with texts in the place of references."""
    texts, files = Texts(), []
    for name, given in sorted(layout.items()):
        fields = {"text": given} if isinstance(given, str) else dict(given)
        fields |= {form: texts.put(fields[form]) for form in ("text", "shown", "markup") if form in fields}
        form = next((FORMS[one] for one in PurePosixPath(name).suffixes if one in FORMS), Form.CODE)
        files.append(File(f"s/{name}", 1, **{"form": form} | fields))
    snapshot = Snapshot(sources=(PinnedSource(name="s", options=TableOptions()),), files=tuple(files))
    return Files(snapshot, texts, Deadline(120))


NO_TABLES = SimpleNamespace(session=SimpleNamespace(period=None))


def checker_of(layout, *, strict=False):
    """For all but SQL."""
    return EvidenceChecker(None, files_of(layout), NO_TABLES, 60, Rules(strict=strict))


def result_of(layout, evidence, *, strict=False):
    return checker_of(layout, strict=strict).test(EVIDENCE.validate_python(evidence))


def sql_result_of(services, layout, check, *, strict=False):
    files = files_of(layout)
    with services.sql.session(services.app.clock()) as session:
        tables = Tables(files, session, lambda order: services.readers.tabulate(order.texts, order.part, order.options))
        return EvidenceChecker(services.sql, files, tables, 60, Rules(strict=strict)).test(
            EVIDENCE.validate_python(check)
        )


def said(result):
    """The state, and then the kind of each doubt and caution."""
    return " ".join([result.state, *(one.kind for one in (*result.doubts, *result.cautions))])
