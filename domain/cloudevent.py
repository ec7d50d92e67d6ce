"""An event as one line of CloudEvents JSON: the bytes that are stored, published and signed."""

import json
from datetime import UTC, datetime
from uuid import UUID

from pydantic_core import from_json

from domain.event_catalog import EVENT_TYPES
from domain.shared.errors import Invalid, TooLarge
from domain.shared.event import Event, Recorded

MAX_EVENT_BYTES = 256 * 1024
SOURCE_PREFIX = "/organizations/"
# Some readers treat these as line breaks, and JSON does not require them to be escaped.
_LINE_BREAKS = str.maketrans({"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"})


def encode(recorded: Recorded) -> bytes:
    """`seq` is 0 until `numbered` fills in the event's number in the log."""
    attributes = {
        "specversion": "1.0",
        "id": str(recorded.id),
        "type": recorded.data.event_type,
        "source": f"{SOURCE_PREFIX}{recorded.organization}",
        "subject": str(recorded.subject),
        "time": f"{recorded.time.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f}Z",
        "datacontenttype": "application/json",
        "seq": "0",
        "aggregateversion": recorded.version,
        **({"aisystem": str(recorded.ai_system)} if recorded.ai_system else {}),
        "actor": recorded.actor,
        "correlationid": recorded.correlation_id,
        "causationid": recorded.causation_id,
    }
    text = f'{json.dumps(attributes, separators=(",", ":"))[:-1]},"data":{recorded.data.model_dump_json()}}}'
    return (text if text.isascii() else text.translate(_LINE_BREAKS)).encode()


def numbered(line: bytes, seq: int) -> bytes:
    """No user-supplied text comes before `seq` in the line, so the first match is the attribute."""
    line = line.replace(b'"seq":"0"', b'"seq":"%d"' % seq, 1)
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


def time_of(line: bytes) -> datetime:
    """Without decoding the line. No user-supplied text comes before `time`, so the first match is the attribute."""
    return datetime.fromisoformat(line.partition(b'"time":"')[2].partition(b'"')[0].decode())


def type_mark(kind: type[Event]) -> bytes:
    """Bytes that every line of this event type contains, so that most other lines need not be decoded."""
    return f'"type":"{kind.event_type}"'.encode()
