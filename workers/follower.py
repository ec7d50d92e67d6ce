"""The embedded transport: a handler that follows the log in this process."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from application.ports import Lease, Services
from domain.event import Event, Recorded

_BATCH = 200
WAIT_SECONDS = 1.0


@dataclass(frozen=True)
class Handler:
    """It knows no transport, and may be given an event more than once."""

    name: str
    events: tuple[type[Event], ...]
    handle: Callable[[Recorded], None]


class SoleHolder:
    """Lets one process at a time do a job, and another take over when that one dies."""

    def __init__(self, services: Services, name: str, stopping: threading.Event) -> None:
        self._services = services
        self._name = name
        self._stopping = stopping
        self._lease: Lease | None = None

    @property
    def held(self) -> bool:
        lease = self._lease
        return lease is not None and lease.held

    def holds(self) -> bool:
        """Waits a moment before it says no."""
        if not self.held:
            self.release()
            self._lease = self._services.leases.acquire(self._name)
        if self._lease is None:
            self._stopping.wait(WAIT_SECONDS)
        return self._lease is not None

    def release(self) -> None:
        lease, self._lease = self._lease, None
        if lease:
            lease.release()


class Follower:
    def __init__(self, services: Services, handler: Handler, stopping: threading.Event) -> None:
        self._holder = SoleHolder(services, f"follower-{handler.name}", stopping)
        self._services = services
        self._handler = handler

    def step(self) -> None:
        if not self._holder.holds():
            return
        log, positions, name = self._services.log, self._services.positions, self._handler.name
        head, position = log.head(), positions.get(name)
        events = log.read(position, _BATCH, [kind.event_type for kind in self._handler.events])
        for recorded in events:
            self._handler.handle(recorded)
        reached = max([head if len(events) < _BATCH else 0, *(recorded.position for recorded in events)])
        if reached != position:
            positions.set(name, reached)
        log.wait(reached, WAIT_SECONDS)

    def close(self) -> None:
        self._holder.release()
