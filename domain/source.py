"""A Source: somewhere that a run reads a tree of files from."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import Field, StringConstraints

from domain.event import Event, Input, Owned, Recorded, Reference, derived_id
from domain.text import CLEANED

Setting = Annotated[str, StringConstraints(min_length=1, max_length=4096), CLEANED]
CellText = Annotated[str, StringConstraints(max_length=200), CLEANED]


class TableOptions(Input):
    """What a person has to tell a reader, because the files do not."""

    empty_values: tuple[CellText, ...] = Field((), max_length=100, description="Cell values that mean 'empty'.")
    text_columns: tuple[CellText, ...] = Field((), max_length=100, description="Columns that are never typed.")
    date_order: Literal["day_first", "month_first"] | None = Field(None, description="How to read 03/04/2026.")
    decimal_mark: Literal["point", "comma"] | None = Field(None, description="How to read 1,234 and 1.234.")


class CommonSettings(TableOptions):
    include: tuple[Setting, ...] = Field((), max_length=100, description="Globs of the files to read. None: all.")
    exclude: tuple[Setting, ...] = Field((), max_length=100, description="Globs of files and folders to leave out.")


class FolderSettings(CommonSettings):
    kind: Literal["folder"]
    path: Setting


SourceSettings = FolderSettings


class SourceAdded(Event, name="source.added"):
    """A Source exists. `trusted` says that the local operator defined it, so it may name any path or address."""

    source: str
    kind: str
    settings: Reference
    trusted: bool
    enabled: bool


class SourceConfigured(Event, name="source.configured"):
    """A Source has new settings."""

    source: str
    kind: str
    settings: Reference
    trusted: bool


class SourceSwitched(Event, name="source.switched"):
    """A Source was switched on or off."""

    source: str
    enabled: bool


@dataclass(frozen=True, kw_only=True)
class Source(Owned, started_by=SourceAdded):
    name: str
    kind: str
    settings: Reference
    trusted: bool
    enabled: bool

    @staticmethod
    def id_of(ai_system: UUID, name: str) -> UUID:
        return derived_id(ai_system, "source", name)

    @classmethod
    def start(cls, event: SourceAdded, recorded: Recorded) -> Self:
        return cls(
            **recorded.owned_identity(),
            name=event.source,
            kind=event.kind,
            settings=event.settings,
            trusted=event.trusted,
            enabled=event.enabled,
        )

    def evolve(self, event: Event, recorded: Recorded) -> Self:
        match event:
            case SourceConfigured():
                return replace(self, kind=event.kind, settings=event.settings, trusted=event.trusted)
            case SourceSwitched():
                return replace(self, enabled=event.enabled)
        return self

    def configure(self, kind: str, settings: Reference, trusted: bool) -> list[Event]:
        return [SourceConfigured(source=self.name, kind=kind, settings=settings, trusted=trusted)]

    def switch(self, enabled: bool) -> list[Event]:
        return [] if enabled == self.enabled else [SourceSwitched(source=self.name, enabled=enabled)]
