"""The AsyncAPI document, generated from the event classes. `make docs` writes it to docs/asyncapi.json."""

import inspect
import json
from typing import Any

from fastapi import APIRouter, Request
from pydantic.json_schema import models_json_schema

from domain.basis.pending import Held
from domain.event_catalog import EVENT_TYPES
from domain.shared.event import Event
from domain.shared.text import one_line

router = APIRouter()

Schema = dict[str, Any]

_SCHEMAS = "#/components/schemas/"
_ID = "6f1d3c0e-8b1a-4c55-9d0e-2a7b5e4c9f10"
_TIME = "2026-03-02T09:30:00Z"
_ATTRIBUTES: dict[str, tuple[Schema, object]] = {
    "specversion": ({"const": "1.0"}, "1.0"),
    "id": ({"type": "string", "description": "Drop a repeat by this."}, _ID),
    "source": ({"type": "string", "description": "/organizations/{id}"}, f"/organizations/{_ID}"),
    "subject": ({"type": "string", "description": "The aggregate's id, and the message's key."}, _ID),
    "time": ({"type": "string", "format": "date-time"}, _TIME),
    "datacontenttype": ({"const": "application/json"}, "application/json"),
    "seq": ({"type": "string", "pattern": "^[1-9][0-9]*$", "description": "Gapless in the organization."}, "42"),
    "aggregateversion": ({"type": "integer", "description": "Gapless in the aggregate."}, 1),
    "actor": ({"type": "string", "description": "A person's id, or `tieout`."}, _ID),
    "correlationid": ({"type": "string", "description": "Shared by all that came of one request."}, _ID),
    "causationid": ({"type": "string", "description": "The id of the event or request that caused it."}, _ID),
}
_SAMPLE_TEXT = {
    "test": "AT-1",
    "control": "C-1",
    "controls": "C-1",
    "controls_before": "C-1",
    "requirement": "R-1",
    "requirements": "R-1",
    "source": "tickets",
    "sources": "tickets",
    "kind": "folder",
    "id": _ID.replace("-", ""),
    "sha256": "9f" * 32,
    "types": "tieout.run.",
    "changed": "pass_criteria",
    "objective": "Find the incidents and their owners.",
    "pass_criteria": "Passed if every incident has an owner.",
    "rows": 'select * from "tickets/incidents.csv"',
    "job": "J-1",
    "tests": "AT-1",
    "lookback": "24h",
    "schedule": "daily",
    "timezone": "UTC",
    "holds": "owner is not null",
}
_HELD_EVENT = {"type": "tieout.job.removed.v1", "data": {"job": "J-1"}}


@router.get("/asyncapi.json", include_in_schema=False)
def read_asyncapi(request: Request) -> Any:
    if not hasattr(state := request.app.state, "asyncapi"):
        state.asyncapi = document()
    return state.asyncapi


def document() -> dict[str, Any]:
    events = dict(sorted(EVENT_TYPES.items()))
    for event in events.values():
        event.model_rebuild()  # For the reason given in `Frozen.model_json_schema`.
    _, generated = models_json_schema(
        [(cls, "validation") for cls in events.values()], ref_template=_SCHEMAS + "{model}"
    )
    schemas = {name: _open(schema) for name, schema in generated["$defs"].items()}
    envelope = {name: schema for name, (schema, _) in _ATTRIBUTES.items()}
    envelope["aisystem"] = {"type": "string", "description": "Absent from events of the organization as a whole."}
    schemas["CloudEvent"] = {"type": "object", "required": list(_ATTRIBUTES), "properties": envelope}
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "Tieout's events",
            "version": "1",
            "description": "CloudEvents 1.0 as JSON, delivered at least once. Expect new types, fields and values.",
        },
        "defaultContentType": "application/cloudevents+json",
        "channels": {
            "events": {
                "address": "tieout.events",
                "description": "A Kafka topic. HTTP, server-sent events and webhooks carry the same bytes.",
                "messages": {name: {"$ref": f"#/components/messages/{name}"} for name in events},
            }
        },
        "operations": {"publish": {"action": "send", "channel": {"$ref": "#/channels/events"}}},
        "components": {
            "messages": {name: _message(name, cls, schemas) for name, cls in events.items()},
            "schemas": schemas,
        },
    }


def _message(name: str, cls: type[Event], schemas: dict[str, Schema]) -> dict[str, Any]:
    data = {"$ref": _SCHEMAS + cls.__name__}
    own = {"type": "object", "required": ["type", "data"], "properties": {"type": {"const": name}, "data": data}}
    sample = {key: value for key, (_, value) in _ATTRIBUTES.items()} | {
        "type": name,
        "data": _sample(data, "", schemas),
    }
    return {
        "name": name,
        "summary": one_line(inspect.getdoc(cls) or ""),
        "payload": {"allOf": [{"$ref": _SCHEMAS + "CloudEvent"}, own]},
        "examples": [{"payload": sample}],
    }


def _open(node: Any) -> Any:
    """Drop the keywords that would make a new field a breaking change, or that AsyncAPI interprets differently."""
    if isinstance(node, list):
        return [_open(item) for item in node]
    if not isinstance(node, dict):
        return node
    dropped = {"discriminator", "title", "default"} | ({"additionalProperties"} if "properties" in node else set())
    return {
        key: {name: _open(member) for name, member in value.items()} if key == "properties" else _open(value)
        for key, value in node.items()
        if key not in dropped
    }


def _sample(schema: Schema, name: str, schemas: dict[str, Schema]) -> Any:
    if schema.get("$ref") == _SCHEMAS + Held.__name__:
        return _HELD_EVENT
    if "$ref" in schema:
        return _sample(schemas[schema["$ref"].removeprefix(_SCHEMAS)], name, schemas)
    if alternatives := schema.get("anyOf") or schema.get("oneOf"):
        return (
            None
            if name in ("error_code", "cause", "condition", "trials", "interval") and {"type": "null"} in alternatives
            else _sample(alternatives[0], name, schemas)
        )
    if "const" in schema or "enum" in schema:
        return schema.get("const") or schema["enum"][name == "from"]
    match schema["type"]:
        case "object":
            return {key: _sample(member, key, schemas) for key, member in schema.get("properties", {}).items()}
        case "array":
            return [_sample(schema["items"], name, schemas)]
        case "string":
            formats = {"uuid": _ID, "date-time": _TIME, "date": _TIME[:10]}
            return formats.get(schema.get("format", "")) or _SAMPLE_TEXT.get(name, f"The {name.replace('_', ' ')}")
        case "boolean":
            return False
    return 1


if __name__ == "__main__":
    print(json.dumps(document(), indent=1))
