"""The workers of one process, started and stopped together."""

import threading
from collections.abc import Callable, Collection
from enum import StrEnum

from application.ports import Services
from application.tidying import sweep_orphans
from workers.controls import control_handler
from workers.follower import WAIT_SECONDS, Follower, Handler, SoleHolder
from workers.loop import keep_going
from workers.runs import Runner
from workers.sweeper import sweep

_SWEEP_SECONDS = 2.0
_TIDY_SECONDS = 3600.0


class Role(StrEnum):
    RUNS = "runs"
    CONTROLS = "controls"
    PROJECTIONS = "projections"
    SWEEPER = "sweeper"


class Crew:
    def __init__(self, services: Services, roles: Collection[Role], concurrency: int) -> None:
        self._services = services
        self._roles = roles
        self._runner = Runner(services, concurrency) if Role.RUNS in roles else None
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        self._holders: list[SoleHolder] = []

    def start(self) -> None:
        services = self._services
        if self._runner:
            self._follow(self._runner.handler)
        if Role.CONTROLS in self._roles:
            self._follow(control_handler(services))
        if Role.PROJECTIONS in self._roles:
            self._repeat("projections", lambda: services.log.wait(services.views.catch_up(), WAIT_SECONDS))
        if self._runner or Role.SWEEPER in self._roles:
            self._repeat("sweeper", lambda: sweep(services, self._runner), _SWEEP_SECONDS)
        if Role.SWEEPER in self._roles:
            tidier = SoleHolder(services, "tidier", self._stopping)
            self._holders.append(tidier)
            self._repeat("tidier", lambda: tidier.holds() and sweep_orphans(services), _TIDY_SECONDS)

    def stop(self, drain_seconds: float) -> bool:
        """Let the runs under way finish first, so that their failures are still applied. False if some did not."""
        drained = self._runner.drain(drain_seconds) if self._runner else True
        self._stopping.set()
        for thread in self._threads:
            thread.join(WAIT_SECONDS * 5)
        for holder in self._holders:
            holder.release()
        return drained

    def _follow(self, handler: Handler) -> None:
        follower = Follower(self._services, handler, self._stopping)
        self._holders.append(follower.holder)
        self._repeat(handler.name, follower.step)

    def _repeat(self, name: str, step: Callable[[], object], pause: float = 0) -> None:
        self._threads.append(keep_going(name, lambda: (step(), self._stopping.wait(pause)), self._stopping))
