"""What subscribers rely on. `released/asyncapi.json` is the document as released, and is only ever added to."""

import copy
import json
from pathlib import Path

import jsonschema
import pytest

from api.asyncapi import document
from domain.catalog import EVENT_TYPES
from tests.support.world import SAMPLES, needs_samples

RELEASED = json.loads((Path(__file__).parent / "released" / "asyncapi.json").read_text())


def validate_event(event, against):
    payload = against["components"]["messages"][event["type"]]["payload"]
    jsonschema.validate(event, payload | {"components": against["components"]}, jsonschema.Draft7Validator)


def values_of(schema):
    return {schema["const"]} if "const" in schema else set(schema.get("enum", ()))


def breaks(old, new):
    """How the events of `new` would surprise a program written against `old`, or how old events would fail to load."""

    def compare(before, after, path):
        before, after = (
            doc["components"]["schemas"][one["$ref"].split("/")[-1]] if "$ref" in one else one
            for one, doc in ((before, old), (after, new))
        )
        if any(before.get(key) != after.get(key) for key in ("type", "format")):
            yield f"{path} has another type"
        if values_of(before) - values_of(after):
            yield f"{path} has lost a value"
        if set(before.get("required", ())) != set(after.get("required", ())):
            yield f"{path} requires other fields"
        for name, member in before.get("properties", {}).items():
            gone = name not in after.get("properties", {})
            yield from (
                [f"{path}.{name} is gone"] if gone else compare(member, after["properties"][name], f"{path}.{name}")
            )
        for key in ("items", "additionalProperties"):
            if isinstance(before.get(key), dict):
                yield from compare(before[key], after.get(key, {}), f"{path}[]")
        for key in ("allOf", "anyOf", "oneOf"):
            for member in before.get(key, ()):
                yield from min((list(compare(member, other, path)) for other in after.get(key) or [{}]), key=len)

    messages = new["components"]["messages"]
    for name, message in old["components"]["messages"].items():
        yield from (
            compare(message["payload"], messages[name]["payload"], name) if name in messages else [f"{name} is gone"]
        )


def test_no_released_schema_has_changed_incompatibly():
    assert list(breaks(RELEASED, document())) == []
    for name, message in RELEASED["components"]["messages"].items():
        EVENT_TYPES[name].model_validate(message["examples"][0]["payload"]["data"])


@pytest.mark.parametrize(
    ("change", "is_a_break"),
    [
        (lambda schemas: schemas["RunCompleted"]["properties"].pop("verdict"), True),
        (lambda schemas: schemas["RunCompleted"]["properties"].update(draft={"type": "string"}), True),
        (lambda schemas: schemas["RunCompleted"]["required"].append("new"), True),
        (lambda schemas: schemas["ErrorCode"]["enum"].remove("timed_out"), True),
        (lambda schemas: schemas["Every"]["properties"].pop("holds"), True),
        (lambda schemas: schemas["RunCompleted"]["properties"].update(new={"type": "string"}), False),
        (lambda schemas: schemas["ErrorCode"]["enum"].append("new"), False),
    ],
)
def test_the_comparison_tells_a_break_from_an_addition(change, is_a_break):
    changed = copy.deepcopy(RELEASED)
    change(changed["components"]["schemas"])
    assert bool(list(breaks(RELEASED, changed))) is is_a_break


def test_the_published_document_is_the_generated_one_with_a_valid_sample_of_each_event(world):
    published = json.loads((Path(__file__).parents[2] / "docs" / "asyncapi.json").read_text())
    assert published == document() == world.http.get("/asyncapi.json").json(), "run `make docs`"
    assert published["components"]["messages"].keys() == EVENT_TYPES.keys()
    for message in published["components"]["messages"].values():
        validate_event(message["examples"][0]["payload"], published)


@needs_samples
def test_the_document_is_asyncapi_and_real_events_are_cloudevents(world):
    def schema(name):
        return json.loads((SAMPLES / "schemas" / f"{name}.schema.json").read_text())

    jsonschema.Draft7Validator(schema("asyncapi-3.0.0")).validate(document())
    world.add_test()
    world.run()
    world.restore()
    assert len({event["type"] for event in world.events()}) > 15
    for event in world.events():
        jsonschema.Draft7Validator(schema("cloudevents-1.0")).validate(event)
        validate_event(event, document())
        assert all(name.isalnum() and name.islower() and len(name) <= 20 for name in event)
