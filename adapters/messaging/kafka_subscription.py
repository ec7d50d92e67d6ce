"""A member of a consumer group, which starts from the beginning of a topic that was made anew."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from kafka import OffsetAndMetadata, errors

from adapters.messaging.kafka_clients import ASK_MS, available
from application.ports.messaging import TopicMessage, TopicState

_COMMIT_SECONDS = 0.5
_CHECK_SECONDS = 6.0


def is_stale(committed: Any, topic: TopicState) -> bool:
    """Whether an offset was reached in an earlier topic of the same name. Release 0.1.0 noted no topic with it."""
    return committed.metadata not in (None, "", _note(topic))


def _note(topic: TopicState) -> str:
    return str(topic.id or "")


def _resume_join(consumer: Any) -> None:
    """kafka-python 3.0.13 forgets a join that began for news of the topic, if the join outlasts a poll.

    The member then sends no heartbeat, receives nothing and never joins again.
    """
    if consumer._coordinator.rejoining:
        consumer._coordinator.request_rejoin()


class KafkaSubscription:
    """Not thread-safe, like the Kafka consumer that it wraps."""

    def __init__(self, ensure_topic: Callable[[], TopicState], connect: Callable[[], Any]) -> None:
        self._ensure_topic = ensure_topic
        self._connect = connect
        self._topic = TopicState()
        self._consumer: Any = None
        self._handled: dict[Any, Any] = {}
        self._trusted: set[Any] = set()
        self._commit_due = self._check_due = 0.0

    def deliver(self, handle: Callable[[TopicMessage], None], timeout: float) -> None:
        with available(self._drop):
            self._follow_topic()
            self._consumer = self._consumer or self._connect()
            _resume_join(self._consumer)
            arrived = self._consumer.poll(timeout_ms=timeout * 1000)
            for partition in self._restart_stale_partitions():
                arrived.pop(partition, None)
        try:
            for records in arrived.values():
                for record in records:
                    origin = f"{record.topic}/{record.partition}/{record.offset}"
                    handle(TopicMessage(origin, record.key or b"", record.value or b""))
        except BaseException:
            self._rewind(arrived)
            raise
        for partition, records in arrived.items():
            self._handled[partition] = self._offset(records[-1].offset + 1)
        if time.monotonic() >= self._commit_due:
            self._commit()

    def close(self) -> None:
        self._commit()
        self._drop()

    def _follow_topic(self) -> None:
        """The library would keep its offsets in a new topic, and would find new partitions only minutes later."""
        if self._consumer is None or time.monotonic() >= self._check_due:
            topic = self._ensure_topic()
            is_same = (topic.id, topic.partitions) == (self._topic.id, self._topic.partitions)
            if not is_same or topic.messages < self._topic.messages:
                self._drop()
            self._topic, self._check_due = topic, time.monotonic() + _CHECK_SECONDS

    def _restart_stale_partitions(self) -> list[Any]:
        """Brokers drop a deleted topic's offsets, but a member that has not noticed yet can commit one again."""
        assigned, stale = self._consumer.assignment(), []
        for partition in assigned - self._trusted:
            committed = self._consumer.committed(partition, metadata=True, timeout_ms=ASK_MS)
            if committed and is_stale(committed, self._topic):
                stale.append(partition)
                self._consumer.commit({partition: self._offset(0)}, timeout_ms=ASK_MS)
                self._consumer.seek(partition, 0)
        self._trusted = assigned
        return stale

    def _offset(self, offset: int) -> Any:
        return OffsetAndMetadata(offset, _note(self._topic), -1)

    def _commit(self) -> None:
        """Called rarely, since a commit blocks receiving. If a rebalance comes first, some messages are redelivered."""
        handled, self._handled = self._handled, {}
        if handled:
            with suppress(errors.KafkaError):
                if mine := {one: handled[one] for one in self._consumer.assignment() & handled.keys()}:
                    self._consumer.commit(mine, timeout_ms=ASK_MS)
            self._commit_due = time.monotonic() + _COMMIT_SECONDS

    def _drop(self) -> None:
        consumer, self._consumer, self._handled, self._trusted = self._consumer, None, {}, set()
        if consumer:
            with suppress(errors.KafkaError):
                consumer.close(autocommit=False, timeout_ms=2000)

    def _rewind(self, arrived: dict[Any, list[Any]]) -> None:
        try:
            for partition, records in arrived.items():
                self._consumer.seek(partition, records[0].offset)
        except (errors.KafkaError, AssertionError, KeyError, ValueError):
            self._drop()  # The partition has gone to another member. A new consumer starts from what was committed.
