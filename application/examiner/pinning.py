"""Reading a run's Sources into the vault, once, as its snapshot."""

import hashlib
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import PurePosixPath

from pydantic import TypeAdapter

from application.examiner.budget import Deadline
from application.ports import Entry, Extracted, Unreadable
from application.sources import SETTINGS
from application.work import Work
from domain.run import ScopedSource
from domain.snapshot import MAX_FILE_BYTES, MAX_FILES, MAX_SOURCE_BYTES, File, Form, PinnedSource, Snapshot
from domain.source import TableOptions
from domain.text import clean, count
from domain.verdict import ErrorCode, RunStopped

_BATCH_BYTES = 16 * 2**20
_BATCH_FILES = 2000
_REMEMBERED_FOR = timedelta(days=100)

Stamped = tuple[str | None, File]
_STAMPED = TypeAdapter(list[Stamped])


def pin_snapshot(
    work: Work, scope: Sequence[ScopedSource], deadline: Deadline, progress: Callable[[str], None]
) -> Snapshot:
    for source in scope:
        if source.selected and not source.enabled:
            raise RunStopped(ErrorCode.SOURCE_UNREADABLE, f"The Source {source.name} is switched off.")
    enabled = [source for source in scope if source.enabled]
    if not enabled:
        raise RunStopped(ErrorCode.SOURCE_UNREADABLE, "The AI System has no Source that is switched on. Add one.")
    pinned, files = [], []
    for source in enabled:
        try:
            described, found = read_source(work, source, deadline)
        except Unreadable as error:
            deadline.remaining()
            raise RunStopped(ErrorCode.SOURCE_UNREADABLE, clean(f"Source {source.name}: {error}")) from error
        progress(f"read {count(len(found), 'file')} of the Source {source.name}")
        pinned.append(described)
        files += found
    return Snapshot(sources=tuple(pinned), files=tuple(sorted(files, key=lambda file: file.path)))


def read_source(work: Work, source: ScopedSource, deadline: Deadline) -> tuple[PinnedSource, list[File]]:
    content = work.content(source.settings)
    if content is None:
        raise Unreadable("Its settings have been erased.")
    settings = SETTINGS.validate_json(content)
    with work.services.sources.open(settings, source.trusted, deadline.remaining()) as tree:
        files = _Intake(work, source).take(_listed(tree.entries, deadline), deadline)
    options = TableOptions(**settings.model_dump(include=set(TableOptions.model_fields)))
    left_out = tuple(clean(f"{source.name}/{path}") for path in sorted(tree.left_out)[:100])
    return PinnedSource(name=source.name, options=options, revision=tree.revision, left_out=left_out), files


def _listed(entries: Iterable[Entry], deadline: Deadline) -> list[Entry]:
    """The whole listing comes first, so that a Source past a limit is refused before anything is read."""
    listed, size = [], 0
    for entry in entries:
        deadline.remaining()
        if entry.size > MAX_FILE_BYTES:
            entry = replace(entry, problem=f"It is larger than the limit of {MAX_FILE_BYTES >> 20} MiB for one file.")
        listed.append(entry)
        size += 0 if entry.problem else entry.size
        if len(listed) > MAX_FILES or size > MAX_SOURCE_BYTES:
            limits = f"{MAX_FILES:,} files or {MAX_SOURCE_BYTES >> 30} GiB"
            raise Unreadable(f"It has more than {limits}. Narrow it with `include` or `exclude`.")
    return listed


class _Intake:
    """Stores and extracts only what has changed since the Source was last read."""

    def __init__(self, work: Work, source: ScopedSource) -> None:
        self._work = work
        self._source = source.name
        self._note = f"source-files {source.settings.id} {source.name} {work.services.readers.version}"
        self._before = self._recall()
        self._by_path = {file.path: (stamp, file) for stamp, file in self._before}
        self._by_content = {(file.sha256, PurePosixPath(file.path).name): file for _, file in self._before}
        self._files: dict[str, Stamped] = {}
        self._batch: list[tuple[str, bytes, bytes | None]] = []
        self._batch_bytes = 0

    def take(self, entries: Sequence[Entry], deadline: Deadline) -> list[File]:
        for entry in entries:
            deadline.remaining()
            path = self._path(entry)
            self._files[path] = (entry.stamp, self._file(path, entry))
            if self._batch_bytes > _BATCH_BYTES or len(self._batch) > _BATCH_FILES:
                self._store()
        self._store()
        stored = [stamped for stamped in self._files.values() if stamped[1].original]
        if stored != self._before:
            self._work.services.vault.remember(self._note, _STAMPED.dump_json(stored), self._work.now + _REMEMBERED_FOR)
        return [file for _, file in self._files.values()]

    def _recall(self) -> list[Stamped]:
        vault = self._work.services.vault
        before = _STAMPED.validate_json(vault.recall(self._note) or b"[]")
        gone = vault.missing([found for _, file in before for found in (file.original, file.text) if found])
        return [
            (stamp, file)
            for stamp, file in before
            if not (gone and any(found and found.id in gone for found in (file.original, file.text)))
        ]

    def _path(self, entry: Entry) -> str:
        """Two names that differ only in their encoding stay two files."""
        path = f"{self._source}/{unicodedata.normalize('NFC', clean(entry.path))}"
        while path in self._files:
            path = str(PurePosixPath(path).with_stem(PurePosixPath(path).stem + "~"))
        return path

    def _file(self, path: str, entry: Entry) -> File:
        if entry.problem:
            return File(path, entry.size, Form.UNREAD, problem=clean(entry.problem), is_folder=entry.is_folder)
        stamp, before = self._by_path.get(path, (None, None))
        if before and stamp and stamp == entry.stamp:
            return before
        try:
            content = entry.read()
        except OSError as error:
            return File(path, entry.size, Form.UNREAD, problem=f"It cannot be opened: {error.strerror or error}.")
        digest = hashlib.sha256(content).hexdigest()
        if same := self._by_content.get((digest, PurePosixPath(path).name)):
            return replace(same, path=path)
        extracted: Extracted = self._work.services.readers.extract(path, content)
        self._batch.append((path, content, extracted.text))
        self._batch_bytes += len(content)
        return File(path, len(content), extracted.form, digest, problem=extracted.problem, blank=extracted.blank)

    def _store(self) -> None:
        contents = [content for _, *forms in self._batch for content in forms if content is not None]
        references = iter(self._work.services.vault.put(self._work.actor.organization, contents))
        for path, _, text in self._batch:
            stamp, file = self._files[path]
            original = next(references)
            self._files[path] = stamp, replace(file, original=original, text=None if text is None else next(references))
        self._batch, self._batch_bytes = [], 0
