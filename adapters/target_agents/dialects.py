"""One model call, in Anthropic's or OpenAI's API format. A malformed response raises LookupError or similar."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from adapters.llm.replies import stop_details_of, without_final_thinking
from adapters.target_agents.requests import Caller
from application.ports.files import Unreadable
from application.ports.models import Message, Model, TrialBudget
from domain.conversations import message_formats
from domain.conversations.agent_settings import AnthropicVersion, OpenAIVersion, Tool
from domain.usage.usage import Usage

_MAX_TOKENS = 4096
_COMPLETE_STOP_REASONS = (None, "stop", "eos", "tool_calls", "function_call", "end_turn", "tool_use", "stop_sequence")


@dataclass(frozen=True)
class Step:
    message: Message
    stop: str | None
    stop_details: str = ""

    @property
    def is_whole(self) -> bool:
        return self.stop in _COMPLETE_STOP_REASONS


def bearer(token: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}


def usage_of(used: Any) -> Usage:
    """Parse usage in either format. OpenAI includes cached tokens in the prompt tokens, and Anthropic does not."""

    def tokens(*names: str, within: Any = used or {}) -> int:
        return min(max(0, int(next((within[name] for name in names if within.get(name)), 0))), 10**9)

    cached = tokens("cached_tokens", within=(used or {}).get("prompt_tokens_details") or {})
    return Usage(
        calls=1,
        input_tokens=max(0, tokens("input_tokens", "prompt_tokens") - cached),
        output_tokens=tokens("output_tokens", "completion_tokens"),
        cache_write_tokens=tokens("cache_creation_input_tokens"),
        cache_read_tokens=cached + tokens("cache_read_input_tokens"),
    )


class OpenAIDialect:
    messages_of = staticmethod(message_formats.to_openai)
    results_of = staticmethod(message_formats.openai_results)

    def __init__(self, settings: OpenAIVersion, tools: Sequence[Tool], caller: Caller) -> None:
        self._caller = caller
        path, mark, query = settings.url.partition("?")
        self._url = path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions" + mark + query
        self._headers = settings.headers | bearer(settings.token)
        self._prompt = [{"role": "system", "content": settings.prompt}] if settings.prompt else []
        # A tool with only a name is defined by the endpoint itself, so it is not sent.
        offered = [
            tool.model_dump(include={"name", "description", "parameters"}) for tool in tools if not tool.is_only_named
        ]
        self._fixed = settings.model_dump(include={"model", "max_tokens", "temperature"}, exclude_none=True)
        self._fixed |= {"tools": [{"type": "function", "function": tool} for tool in offered]} if offered else {}

    def step(self, messages: list[Message], budget: TrialBudget) -> Step:
        request = self._fixed | {"messages": [*self._prompt, *messages]}
        answer = self._caller.post_for_json(self._url, self._headers, request, budget)
        budget.spend(usage_of(answer.get("usage")))
        choice = answer["choices"][0]
        message = {name: value for name, value in choice["message"].items() if value is not None}
        if not message.keys() & {"content", "tool_calls", "function_call", "refusal"}:
            raise Unreadable("Its message has neither content nor a tool call.")
        return Step({"content": None, **message, "role": "assistant"}, choice.get("finish_reason"))


class AnthropicDialect:
    messages_of = staticmethod(message_formats.to_anthropic)
    results_of = staticmethod(message_formats.anthropic_results)

    def __init__(self, settings: AnthropicVersion, tools: Sequence[Tool], caller: Caller, own: Model | None) -> None:
        self._settings, self._caller, self._own = settings, caller, own
        offered = [{"name": one.name, "description": one.description, "input_schema": one.parameters} for one in tools]
        given = {"model": settings.model, "system": settings.prompt, "tools": offered}
        self._fixed = {name: value for name, value in given.items() if value}

    def step(self, messages: list[Message], budget: TrialBudget) -> Step:
        settings = self._settings
        request = self._fixed | {"max_tokens": settings.max_tokens or _MAX_TOKENS, "messages": list(messages)}
        if settings.url:
            url = settings.url.rstrip("/").removesuffix("/messages").removesuffix("/v1") + "/v1/messages"
            key = {"x-api-key": settings.token} if settings.token else {}
            answer = self._caller.post_for_json(
                url, {"anthropic-version": "2023-06-01", **settings.headers, **key}, request, budget
            )
            content, usage = without_final_thinking(list(answer["content"])), usage_of(answer.get("usage"))
            stop, details = answer.get("stop_reason"), stop_details_of(answer)
        elif self._own:
            reply = self._own.send(request, budget.seconds_left())
            content, usage, stop, details = reply.content, reply.usage, reply.stop_reason, reply.stop_details
        else:
            raise Unreadable("This version has no `url`, and Tieout has no model of its own. Set ANTHROPIC_API_KEY.")
        budget.spend(usage)
        return Step({"role": "assistant", "content": content}, stop, details)
