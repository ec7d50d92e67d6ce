"""The Sources of an AI System."""

from typing import Any
from uuid import UUID

from pydantic import JsonValue, TypeAdapter

from application.access import enter, require_version
from application.inputs import validate
from application.paging import Page, page_of_list
from application.work import Work
from domain.ai_system import AISystem, Role
from domain.errors import Conflict, Invalid, NotFound, at
from domain.event import Frozen, Input
from domain.glob import matcher
from domain.source import FolderSettings, Source, SourceAdded, SourceSettings
from domain.text import SourceName
from projections.projection import Window

SETTINGS: TypeAdapter[SourceSettings] = TypeAdapter(SourceSettings)


class Named(Input):
    name: SourceName
    enabled: bool | None = None


class FolderEntry(FolderSettings, Named):
    pass


SourceEntry = FolderEntry
_ENTRY: TypeAdapter[SourceEntry] = TypeAdapter(SourceEntry)


class SourceView(Frozen):
    name: str
    kind: str
    enabled: bool
    version: int
    settings: dict[str, JsonValue]


def find_source(work: Work, system: AISystem, name: str) -> Source | None:
    return work.find(Source, Source.id_of(system.id, name))


def selected_sources(work: Work, system: AISystem, names: tuple[str, ...]) -> tuple[str, ...]:
    found = []
    for index, name in enumerate(names):
        source = find_source(work, system, name)
        if source is None:
            has = f"It has: {', '.join(system.sources)}." if system.sources else "It has none yet."
            raise Invalid(f"The AI System {system.name} has no Source named {name}. {has}", index)
        found.append(source.name)
    return tuple(dict.fromkeys(found))


def _existing(work: Work, system: AISystem, name: str) -> Source:
    source = find_source(work, system, name)
    if source is None:
        raise NotFound(f"The AI System {system.name} has no Source named {name}.")
    return source


def _stored(work: Work, source: Source) -> dict[str, Any]:
    content = work.content(source.settings)
    return SETTINGS.validate_json(content).model_dump(mode="json") if content else {}


def _show(work: Work, source: Source) -> SourceView:
    facts = {"name": source.name, "kind": source.kind, "enabled": source.enabled, "version": source.version}
    return SourceView.model_validate({**facts, "settings": _stored(work, source)})


def put_source(work: Work, ai_system: UUID, entry: SourceEntry) -> Source:
    """Add the Source, or bring it in line with the entry."""
    system = enter(work, ai_system, Role.EDITOR)
    settings = SETTINGS.validate_python(entry.model_dump(exclude={"name", "enabled"}))
    source, trusted = find_source(work, system, entry.name), work.actor.local
    if source is None or _stored(work, source) != settings.model_dump(mode="json") or trusted > source.trusted:
        for field in ("include", "exclude"):
            with at(field):
                matcher(getattr(settings, field))
        if not trusted:
            work.services.sources.admit(settings)
        kept = work.keep(settings.model_dump_json())
        if source is None:
            work.record(system, system.attach_source(entry.name))
            enabled = entry.enabled is not False
            added = SourceAdded(source=entry.name, kind=entry.kind, settings=kept, trusted=trusted, enabled=enabled)
            return work.start(Source, Source.id_of(system.id, entry.name), added, system.id)
        source = work.record(source, source.configure(entry.kind, kept, trusted))
    return source if entry.enabled is None else work.record(source, source.switch(entry.enabled))


def add_source(work: Work, ai_system: UUID, entry: SourceEntry) -> SourceView:
    if find_source(work, enter(work, ai_system, Role.EDITOR), entry.name):
        raise Conflict(f"There is already a Source named {entry.name}.", "name")
    return _show(work, put_source(work, ai_system, entry))


def edit_source(
    work: Work, ai_system: UUID, name: str, changes: dict[str, JsonValue], expected: frozenset[int] | None = None
) -> SourceView:
    source = _existing(work, enter(work, ai_system, Role.EDITOR), name)
    require_version(source, expected)
    if changes.get("name", source.name) != source.name:
        raise Invalid("A Source keeps its name, because paths in procedures and reports start with it.", "name")
    entry = validate(_ENTRY, {**_stored(work, source), **changes, "name": source.name})
    return _show(work, put_source(work, ai_system, entry))


def get_source(work: Work, ai_system: UUID, name: str) -> SourceView:
    return _show(work, _existing(work, enter(work, ai_system), name))


def list_sources(work: Work, ai_system: UUID, window: Window) -> Page[SourceView]:
    system = enter(work, ai_system)
    return page_of_list(system.sources, window, lambda name: _show(work, _existing(work, system, name)))
