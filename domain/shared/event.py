"""What every event and every aggregate has in common."""

import operator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, ClassVar, Self
from uuid import UUID, uuid5

from pydantic import BaseModel, ConfigDict, Field

from domain.shared.text import fold

SYSTEM = "tieout"
"""The actor recorded for Tieout's own actions."""

SALT_BYTES = 32


class Frozen(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        # Most commands use few of the models, and building them all would double the start-up time.
        defer_build=True,
        validate_by_name=True,
        serialize_by_alias=True,
        json_schema_serialization_defaults_required=True,
    )

    @classmethod
    def model_json_schema(cls, *args: Any, **options: Any) -> dict[str, Any]:
        """Pydantic 2.14 fails here if another thread builds the model meanwhile. `model_rebuild` takes a lock."""
        cls.model_rebuild()
        return super().model_json_schema(*args, **options)


class Input(Frozen):
    """Something that a person wrote, so a misspelt field is refused."""

    model_config = ConfigDict(extra="forbid")


@dataclass(frozen=True, slots=True)
class Reference:
    """Stands in an event for content in the vault. `sha256` is the digest of a secret salt and the content."""

    id: str
    sha256: str


EVENT_TYPES: dict[str, type["Event"]] = {}


class Event(Frozen):
    """The data of an event. Its stored name is given explicitly, so that classes can move and be renamed."""

    event_type: ClassVar[str]

    def __init_subclass__(cls, name: str | None = None, version: int = 1, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if name:
            cls.event_type = f"tieout.{name}.v{version}"
            if EVENT_TYPES.setdefault(cls.event_type, cls) is not cls:
                raise TypeError(f"Two classes claim the event type {cls.event_type}")


class AwaitsDecision(Event):
    deciders: tuple[UUID, ...] = ()
    """Who could decide it when it was recorded, other than its actor."""


class Tells(Event):
    """News for some people. `application/recipients.py` fills in the fields, so older events tell nobody."""

    to_tell: tuple[UUID, ...] = Field((), exclude_if=operator.not_, description="Who is notified.")
    about: str = Field("", exclude_if=operator.not_, description="What the notification calls the subject.")


class GivesWork(Tells):
    inherited_from: UUID | None = Field(None, exclude_if=operator.not_, description="Who held it, and has left.")


@dataclass(frozen=True, slots=True, kw_only=True)
class Recorded:
    """An event with its metadata. `seq` and `position` are 0 until it is in the log."""

    data: Event
    id: UUID
    time: datetime
    organization: UUID
    ai_system: UUID | None
    subject: UUID
    version: int
    actor: str
    correlation_id: str
    causation_id: str
    seq: int = 0
    position: int = 0

    @property
    def originator_id(self) -> UUID:
        """With `originator_version`, this makes it a domain event to the `eventsourcing` library."""
        return self.subject

    @property
    def originator_version(self) -> int:
        return self.version

    def identity(self) -> dict[str, Any]:
        """The fields of the aggregate that this event starts."""
        return {"id": self.subject, "organization": self.organization, "version": self.version}

    def owned_identity(self) -> dict[str, Any]:
        return {**self.identity(), "ai_system": self.ai_system}


AGGREGATE_TYPES: dict[str, type["Aggregate"]] = {}


@dataclass(frozen=True, kw_only=True)
class Aggregate:
    """State folded from one stream. Its methods decide, and return events; they change nothing."""

    id: UUID
    organization: UUID
    version: int

    def __init_subclass__(cls, started_by: type[Event] | tuple[type[Event], ...] = ()) -> None:
        for kind in started_by if isinstance(started_by, tuple) else [started_by]:
            AGGREGATE_TYPES[kind.event_type] = cls

    @classmethod
    def start(cls, event: Any, recorded: Recorded) -> Self:
        raise NotImplementedError

    def evolve(self, event: Event, recorded: Recorded) -> Self:
        return self

    def after(self, recorded: Recorded) -> Self:
        return replace(self.evolve(recorded.data, recorded), version=recorded.version)


@dataclass(frozen=True, kw_only=True)
class Owned(Aggregate):
    """An aggregate that belongs to one AI System."""

    ai_system: UUID


def fold_event(state: Aggregate | None, recorded: Recorded) -> Aggregate:
    if state is None:
        return AGGREGATE_TYPES[recorded.data.event_type].start(recorded.data, recorded)
    return state.after(recorded)


def derived_id(parent: UUID, kind: str, key: str | int) -> UUID:
    """A deterministic id: if two writers create the same thing, the second gets a conflict at version 1."""
    return uuid5(parent, f"{kind}:{fold(str(key))}")
