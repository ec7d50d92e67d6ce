"""The relay from the log to the topic. One is active at a time, and another takes over when its lease ends."""

import threading

from application.lag import RELAY
from application.ports import Bus, Services
from workers.follower import WAIT_SECONDS, SoleHolder

_BATCH = 500


class Relay:
    def __init__(self, services: Services, bus: Bus, stopping: threading.Event) -> None:
        self._holder = SoleHolder(services, RELAY, stopping)
        self._services = services
        self._bus = bus

    def step(self) -> None:
        """The position moves only after the brokers have the events, so a crash repeats some and loses none."""
        if not self._holder.holds():
            return
        log, positions = self._services.log, self._services.positions
        position = positions.get(RELAY)
        if events := log.read_stored(position, _BATCH):
            self._bus.publish(events)
            positions.set(RELAY, events[-1].position)
        else:
            log.wait(position, WAIT_SECONDS)

    def close(self) -> None:
        self._holder.release()
