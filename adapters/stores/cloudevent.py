"""The stored form of an event: one line of CloudEvents JSON, and a MAC that chains it to the one before."""

import hashlib
import hmac
import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import UUID

from eventsourcing.persistence import StoredEvent
from pydantic_core import from_json

from adapters.stores.keys import Keys
from domain.catalog import EVENT_TYPES
from domain.errors import Invalid, TooLarge
from domain.event import Recorded

MAX_EVENT_BYTES = 256 * 1024
SOURCE_PREFIX = "/organizations/"
# Line breaks to some readers, which JSON does not require to be escaped.
_LINE_BREAKS = str.maketrans({"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"})


class Tampered(Exception):
    """The log holds something that Tieout did not write."""


@dataclass(frozen=True)
class Sealed(StoredEvent):
    organization: UUID
    seq: int
    key_id: str
    mac: bytes

    def values(self) -> tuple[UUID, int, str, bytes, UUID, int, str, bytes]:
        """In the order of COLUMNS."""
        subject = UUID(str(self.originator_id))
        return (
            subject,
            self.originator_version,
            self.topic,
            self.state,
            self.organization,
            self.seq,
            self.key_id,
            self.mac,
        )


COLUMNS = "originator_id, originator_version, topic, state, organization_id, seq, key_id, mac"


@dataclass(frozen=True)
class Tip:
    """An organization's newest event."""

    seq: int = 0
    mac: bytes = b""


def encode(recorded: Recorded, seq: int) -> bytes:
    attributes = {
        "specversion": "1.0",
        "id": str(recorded.id),
        "type": recorded.data.event_type,
        "source": f"{SOURCE_PREFIX}{recorded.organization}",
        "subject": str(recorded.subject),
        "time": f"{recorded.time.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f}Z",
        "datacontenttype": "application/json",
        "seq": str(seq),
        "aggregateversion": recorded.version,
        **({"aisystem": str(recorded.ai_system)} if recorded.ai_system else {}),
        "actor": recorded.actor,
        "correlationid": recorded.correlation_id,
        "causationid": recorded.causation_id,
    }
    text = f'{json.dumps(attributes, separators=(",", ":"))[:-1]},"data":{recorded.data.model_dump_json()}}}'
    line = (text if text.isascii() else text.translate(_LINE_BREAKS)).encode()
    if len(line) > MAX_EVENT_BYTES:
        raise TooLarge(f"This change takes {len(line):,} bytes to record, and the limit is {MAX_EVENT_BYTES:,}.")
    return line


def decode(line: bytes, position: int = 0) -> Recorded:
    event = from_json(line)
    if event["type"] not in EVENT_TYPES:
        raise Invalid(f"The log holds an event of the type {event['type']}, from a later release. Upgrade Tieout.")
    return Recorded(
        data=EVENT_TYPES[event["type"]].model_validate(event["data"]),
        id=UUID(event["id"]),
        time=datetime.fromisoformat(event["time"]),
        organization=UUID(event["source"].removeprefix(SOURCE_PREFIX)),
        ai_system=UUID(event["aisystem"]) if "aisystem" in event else None,
        subject=UUID(event["subject"]),
        version=event["aggregateversion"],
        actor=event["actor"],
        correlation_id=event["correlationid"],
        causation_id=event["causationid"],
        seq=int(event["seq"]),
        position=position,
    )


def decode_row(row: StoredEvent, position: int = 0) -> Recorded:
    """Only the bytes are under the MAC, so the columns by which a row was found are held against them."""
    where = f"version {row.originator_version} of {row.originator_id}"
    try:
        recorded = decode(row.state, position)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise Tampered(f"The event stored as {where} cannot be decoded.") from error
    stated = (recorded.subject, recorded.version, recorded.data.event_type)
    if stated != (row.originator_id, row.originator_version, row.topic) or (
        isinstance(row, Sealed) and (recorded.organization, recorded.seq) != (row.organization, row.seq)
    ):
        raise Tampered(f"The event stored as {where} does not agree with its row.")
    return recorded


def mac_of(key: bytes, previous: bytes, line: bytes) -> bytes:
    return hmac.digest(key, previous + line, hashlib.sha256)


def verify_chains(rows: Iterable[Sealed], keys: Keys) -> int:
    """Hold each row of a whole log against the one before in its organization, and give their number."""
    tips: dict[UUID, Tip] = {}
    for row in rows:
        tip = tips.get(row.organization, Tip())
        key = keys.derive(row.key_id, "log") if row.key_id in keys.secrets else None
        if key is None or row.seq != tip.seq + 1 or not hmac.compare_digest(mac_of(key, tip.mac, row.state), row.mac):
            raise Tampered(
                f"Event {tip.seq + 1} of the organization {row.organization} is missing or has been altered."
            )
        decode_row(row)
        tips[row.organization] = Tip(row.seq, row.mac)
    return sum(tip.seq for tip in tips.values())


def seal(recorded: Recorded, tip: Tip, keys: Keys) -> Sealed:
    line = encode(recorded, tip.seq + 1)
    mac = mac_of(keys.derive(keys.current, "log"), tip.mac, line)
    kind = recorded.data.event_type
    return Sealed(recorded.subject, recorded.version, kind, line, recorded.organization, tip.seq + 1, keys.current, mac)
