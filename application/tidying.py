"""The vault is written before the log, so a refused command or a crash leaves content that nothing refers to."""

import dataclasses
from collections.abc import Iterator
from datetime import timedelta

from pydantic import BaseModel

from application.ports import Services
from domain.event import Event, Reference
from domain.report import Examination
from domain.run import RunEnded, SnapshotPinned
from domain.snapshot import Snapshot
from domain.source import SourceAdded, SourceConfigured
from domain.source_settings import UploadedFiles

ORPHANED_AFTER = timedelta(days=2)
"""Longer than any run, which writes its content well before the event that refers to it."""

DELIVERY_LOG_LASTS = timedelta(days=30)

_NAME = "vault-sweep"


def sweep_orphans(services: Services) -> int:
    """Mark what the events since the last sweep refer to, then delete what is old and unmarked."""
    cutoff = services.clock() - ORPHANED_AFTER
    position = services.positions.get(_NAME)
    while events := services.log.read(position, 500):
        services.vault.keep({found.id for recorded in events for found in references_of(services, recorded.data)})
        position = events[-1].position
        services.positions.set(_NAME, position)
    services.deliveries.forget(services.clock() - DELIVERY_LOG_LASTS)
    return services.vault.sweep(cutoff)


def references_of(services: Services, event: Event) -> Iterator[Reference]:
    """What an event refers to, and what that content refers to in turn."""
    yield from _within(event)
    inner: list[tuple[type[BaseModel], Reference]] = []
    if isinstance(event, SnapshotPinned):
        inner = [(Snapshot, event.snapshot)]
    elif isinstance(event, SourceAdded | SourceConfigured) and event.kind == "upload":
        inner = [(UploadedFiles, event.settings)]
    elif isinstance(event, RunEnded):
        inner = [(Examination, trial.report) for trial in event.trials]
    for model, reference in inner:
        if content := next(services.vault.get([reference])):
            yield from _within(model.model_validate_json(content))


def _within(value: object) -> Iterator[Reference]:
    if isinstance(value, Reference):
        yield value
    elif isinstance(value, BaseModel):
        yield from _within(vars(value))
    elif isinstance(value, dict):
        yield from _within(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _within(item)
    elif dataclasses.is_dataclass(value):
        yield from _within([getattr(value, field.name) for field in dataclasses.fields(value)])
