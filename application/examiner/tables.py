"""The tables of a snapshot. Each is extracted once for the same files and settings, and then retained."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from pydantic import JsonValue

from application.examiner.files import Files, tidy
from application.ports import SqlSession, Unreadable
from application.work import Work
from domain.masking import MARKER, is_secret_column, mask, secrets_in
from domain.report import RetainedTable
from domain.snapshot import File
from domain.source_settings import TableOptions
from domain.table import LISTING, Statement, Table
from domain.text import shorten

_REMEMBERED_FOR = timedelta(days=100)
_CELL_CHARACTERS = 300


class Missing(Unreadable):
    pass


@dataclass(frozen=True)
class Loaded:
    table: Table
    files: list[File]


class Tables:
    def __init__(self, work: Work, files: Files, session: SqlSession) -> None:
        self.session = session
        self.retained: dict[str, RetainedTable] = {}
        self._work = work
        self._files = files
        self._loaded: dict[str, Loaded] = {}
        self._secrets: dict[str, set[str]] = {}

    def load(self, statement: Statement) -> dict[str, Loaded]:
        for name in statement.tables:
            if name not in self._loaded:
                self._loaded[name] = self._listing(name) if name.lower() == LISTING else self._from_files(name)
        return {name: self._loaded[name] for name in statement.tables}

    def shown(self, statement: Statement, column: str, value: JsonValue) -> JsonValue:
        """A cell as the model and the report may see it."""
        if value is not None and not isinstance(value, bool) and is_secret_column(column):
            return MARKER
        if not isinstance(value, str):
            return value
        for name in statement.tables:
            for secret in sorted((found for found in self._secrets_of(name) if found in value), key=len, reverse=True):
                value = value.replace(secret, MARKER)
        return shorten(mask(value), _CELL_CHARACTERS)

    def _secrets_of(self, name: str) -> set[str]:
        """A row of a text file has lost the lines around it, and the file's name, that give a secret away."""
        if name not in self._secrets:
            loaded = self._loaded[name]
            texts = self._files.texts(loaded.files if loaded.table.of_lines else [])
            self._secrets[name] = {found for file, text in texts for found in secrets_in(text.decode(), file.path)}
        return self._secrets[name]

    def _from_files(self, name: str) -> Loaded:
        path, part = name, ""
        if "#" in name and not self._files.matching(name):
            path, _, part = name.rpartition("#")
        selection = self._files.select(path)
        if selection.is_empty:
            raise Missing(self._files.nothing_at(path))
        if gap := selection.gap():
            raise Unreadable(gap)
        files = selection.readable
        sources = {file.path.split("/")[0] for file in files}
        if len(sources) > 1:
            raise Unreadable(f"{tidy(path)} spans several Sources. Query each, and join them with UNION ALL BY NAME.")
        options = next(source.options for source in self._files.snapshot.sources if source.name in sources)
        texts = ((file.path, text) for file, text in self._files.texts(files))
        self._files.opened.update(file.path for file in files)
        identity = [(file.path, file.text.id if file.text else "") for file in files]
        return Loaded(self._tabulate(name, identity, texts, part, options), files)

    def _listing(self, name: str) -> Loaded:
        rows = ({"path": file.path, "size": file.size, "form": file.form} for file in self._files.listed)
        text = "\n".join(map(json.dumps, rows))
        return Loaded(self._tabulate(name, text, [("files.jsonl", text.encode())], "", TableOptions()), [])

    def _tabulate(
        self, name: str, identity: object, texts: Iterable[tuple[str, bytes]], part: str, options: TableOptions
    ) -> Table:
        services, organization = self._work.services, self._work.actor.organization
        key = json.dumps([str(organization), identity, part, options.model_dump(), services.readers.version])
        note = "table " + hashlib.sha256(key.encode()).hexdigest()
        remembered = services.vault.recall(note)
        retained = RetainedTable.model_validate_json(remembered) if remembered else None
        if retained is None or services.vault.missing([retained.shape, retained.data]):
            table, data = services.readers.tabulate(texts, part, options)
            shape, stored = services.vault.put(organization, [table.model_dump_json().encode(), data])
            retained = RetainedTable(shape=shape, data=stored)
            services.vault.remember(note, retained.model_dump_json().encode(), self._work.now + _REMEMBERED_FOR)
        else:
            table = Table.model_validate_json(self._work.content(retained.shape) or b"")
            data = self._work.content(retained.data) or b""
        self.session.add(name, table, data)
        self.retained[name] = retained
        return table
