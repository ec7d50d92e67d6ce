"""Building the tool definitions that are sent to a model."""

import inspect
from collections.abc import Collection
from functools import cache
from typing import Any

from pydantic import BaseModel

from domain.shared.text import one_line

_NOISE = ("title", "discriminator", "default", "minLength", "maxLength")


@cache
def _schema_of(model: type[BaseModel]) -> dict[str, Any]:
    return model.model_json_schema()


def definition_of(name: str, model: type[BaseModel], hidden: Collection[str] = ()) -> dict[str, Any]:
    """The pydantic model's docstring is the description. `hidden` names fields and types to omit from the schema."""

    def bare(node: Any) -> Any:
        if isinstance(node, list):
            return [bare(item) for item in node]
        if not isinstance(node, dict):
            return node
        return {key: bare(value) for key, value in node.items() if key not in _NOISE and key not in hidden}

    schema = bare(_schema_of(model))
    del schema["description"]
    return {"name": name, "description": one_line(inspect.getdoc(model) or ""), "input_schema": schema}
