"""Calls the model through the anthropic SDK: Anthropic's API, Bedrock, Vertex, Foundry, or a compatible server."""

import asyncio
import json
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import TimeoutError as FutureTimeout
from typing import Any, Literal, NoReturn

import anthropic
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception_type,
    stop_after_attempt,
    stop_before_delay,
    wait_exponential,
)

from adapters.retries import TransientError, last_error, wait_retry_after
from application.ports.models import Message, Reply
from domain.runs.verdict import ErrorCode, RunStopped
from domain.shared.masking import mask
from domain.shared.text import clean_all, one_line, shorten
from domain.usage.usage import Usage

Provider = Literal["anthropic", "bedrock", "vertex", "foundry"]

_ATTEMPTS = 6
_FIRST_PAUSE = 0.5
_CACHED = {"cache_control": {"type": "ephemeral"}}


class AnthropicModel:
    """Calls run on an event loop, because a hung async call can be cancelled at the deadline and a thread cannot."""

    def __init__(self, name: str, provider: Provider, max_output_tokens: int, keyless: bool) -> None:
        self.name = name
        self.effort: str | None = None
        self._provider = provider
        self._max_output_tokens = max_output_tokens
        self._keyless = keyless
        self._client: Any = None
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="model", daemon=True).start()

    def reply(
        self, system: str, tools: Sequence[Mapping[str, Any]], messages: Sequence[Message], timeout: float
    ) -> Reply:
        return self.send(self._request(system, tools, messages), timeout)

    def send(self, request: dict[str, Any], timeout: float) -> Reply:
        call = asyncio.run_coroutine_threadsafe(self._call_with_retries(request, timeout), self._loop)
        try:
            return call.result(timeout)
        except FutureTimeout:
            call.cancel()
            raise RunStopped(ErrorCode.TIMED_OUT, "The model had not answered when the run's time was up.") from None

    def close(self) -> None:
        if self._client:
            asyncio.run_coroutine_threadsafe(self._client.close(), self._loop).result(5)
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _request(self, system: str, tools: Sequence[Mapping[str, Any]], messages: Sequence[Message]) -> dict[str, Any]:
        request: dict[str, Any] = {
            "model": self.name,
            "max_tokens": self._max_output_tokens,
            "system": [{"type": "text", "text": system, **_CACHED}],
            "tools": [{key: value for key, value in tool.items() if key != "strict"} for tool in tools],
            "messages": list(messages),
        }
        if self._provider in ("anthropic", "foundry"):
            strict = [
                {**tool, "input_schema": anthropic.transform_schema(tool["input_schema"]), "strict": True}
                if tool.get("strict", True)
                else plain
                for tool, plain in zip(tools, request["tools"], strict=True)
            ]
            return request | _CACHED | {"tools": strict}
        # Bedrock and Vertex get only what every model there accepts: plain tools, and a cache mark on a block.
        last = messages[-1]
        blocks = [{"type": "text", "text": last["content"]}] if isinstance(last["content"], str) else last["content"]
        if last["role"] == "user":
            request["messages"][-1] = {**last, "content": [*blocks[:-1], {**blocks[-1], **_CACHED}]}
        return request

    def _connect(self) -> Any:
        # The SDK's own retries are off: they would wait as long as Retry-After says, even past the deadline.
        if self._provider == "bedrock":
            return anthropic.AsyncAnthropicBedrock(max_retries=0)
        if self._provider == "vertex":
            return anthropic.AsyncAnthropicVertex(max_retries=0)
        if self._provider == "foundry":
            return anthropic.AsyncAnthropicFoundry(max_retries=0)
        return anthropic.AsyncAnthropic(max_retries=0, api_key="none" if self._keyless else None)

    async def _call_with_retries(self, request: dict[str, Any], timeout: float) -> Reply:
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(TransientError),
            wait=wait_retry_after(wait_exponential(_FIRST_PAUSE), jitter=0.25),
            stop=stop_after_attempt(_ATTEMPTS) | stop_before_delay(timeout),
            retry_error_callback=_give_up,
        )
        return await retrying(self._call, request, timeout)

    async def _call(self, request: dict[str, Any], timeout: float) -> Reply:
        try:
            self._client = self._client or self._connect()
            response = await self._client.messages.with_raw_response.create(**request, timeout=timeout + 1)
            body = await response.http_response.aread()
        except anthropic.APIStatusError as error:
            raise _from_status(error) from None
        except anthropic.APIConnectionError as error:
            raise TransientError(
                f"The model's server cannot be reached ({_brief(error.__cause__ or error)})."
            ) from None
        except Exception as error:  # noqa: BLE001 - each cloud's credential library raises errors of its own.
            raise _failed(f"The client for {self._provider} cannot be set up or used: {_brief(error)}") from None
        return _parse(body, request)


def _failed(cause: str) -> RunStopped:
    return RunStopped(ErrorCode.AGENT_FAILED, cause)


def _give_up(state: RetryCallState) -> NoReturn:
    error = last_error(state)
    if state.attempt_number == _ATTEMPTS:
        raise _failed(f"{error} It was tried {_ATTEMPTS} times.")
    raise RunStopped(ErrorCode.TIMED_OUT, f"{error} The run has no time left to wait {state.upcoming_sleep:.0f} s.")


def _brief(error: object) -> str:
    return shorten(mask(one_line(str(error))), 400) or type(error).__name__


def _from_status(error: anthropic.APIStatusError) -> Exception:
    status, headers = error.status_code, error.response.headers
    said = f"The model's server answered {status}: {_brief(error.api_message or error.message).rstrip('.')}."
    if status in (401, 403):
        return _failed(f"{said} Check the key and its rights.")
    if status == 404:
        return _failed(f"{said} Check TIEOUT_MODEL and the server's address.")
    spent = "spend_limit" in (error.error_code or "")
    if spent or headers.get("x-should-retry") == "false" or not (status in (408, 409, 429) or status >= 500):
        return _failed(said)
    retry_after = headers.get("retry-after", "")
    seconds = float(retry_after) if retry_after.replace(".", "", 1).isdecimal() else 0
    return TransientError(said, seconds or None)


def _parse(body: bytes, request: dict[str, Any]) -> Reply:
    """Validate the reply: the SDK does not, and other servers deviate from the format."""
    try:
        message = clean_all(json.loads(body, parse_constant=str))
        content = [block for block in message["content"] if block["type"] != "text" or block["text"].strip()]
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
        return Reply(content, str(message["stop_reason"]) if message.get("stop_reason") else None, usage)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise TransientError("The server's answer is not a message of the Messages API.") from None
