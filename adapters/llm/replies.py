"""Reads a reply of the Messages API."""

import json
from collections.abc import Mapping
from typing import Any

from adapters.retries import TransientError
from application.ports.models import SCHEMA_FAILED, Message, Reply
from domain.shared.masking import mask
from domain.shared.text import clean_all, one_line, shorten
from domain.usage.usage import Usage


def parse_reply(body: bytes, request: dict[str, Any]) -> Reply:
    """Validate the reply: the SDK does not, and other servers deviate from the format."""
    try:
        message = clean_all(json.loads(body, parse_constant=str))
        stop = str(message["stop_reason"]) if message.get("stop_reason") else None
        blocks = [] if stop == SCHEMA_FAILED else message["content"]
        content = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
        if not all(
            isinstance(block["id"], str) and isinstance(block["name"], str) and "input" in block
            for block in content
            if block["type"] == "tool_use"
        ):
            raise ValueError
        used = message.get("usage") or {}
        usage = Usage(
            calls=1,
            # Estimate the tokens if the server reports no usage, so that the run's budget still applies.
            input_tokens=max(0, used.get("input_tokens") or 0) if used else len(json.dumps(request)) // 4,
            output_tokens=max(0, used.get("output_tokens") or 0) if used else len(body) // 4,
            cache_write_tokens=max(0, used.get("cache_creation_input_tokens") or 0),
            cache_read_tokens=max(0, used.get("cache_read_input_tokens") or 0),
        )
        return Reply(without_final_thinking(content), stop, usage, stop_details_of(message))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise TransientError("The server's answer is not a message of the Messages API.") from None


def without_final_thinking(content: list[Message]) -> list[Message]:
    """The API refuses a history in which a turn ends with a thinking block."""
    end = len(content)
    while end and content[end - 1].get("type") in ("thinking", "redacted_thinking"):
        end -= 1
    return content[:end]


def stop_details_of(message: Mapping[str, Any]) -> str:
    details = message.get("stop_details")
    if not isinstance(details, dict):
        return ""
    said = ": ".join(str(details[name]) for name in ("category", "explanation") if details.get(name))
    return shorten(mask(one_line(said)), 400).rstrip(".")
