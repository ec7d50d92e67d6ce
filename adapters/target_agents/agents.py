"""Clients for target agents. A client talks to one version of an agent, and keeps no state between replies."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from adapters.http_client import http_client
from adapters.network import AddressGuard
from adapters.target_agents.dialects import AnthropicDialect, OpenAIDialect, bearer, usage_of
from adapters.target_agents.requests import Caller
from application.ports.files import Unreadable
from application.ports.models import AgentClient, Model, Search, TrialBudget
from domain.conversations.agent_settings import (
    SEARCH_TOOL,
    AnthropicVersion,
    HttpVersion,
    OpenAIVersion,
    Tool,
    VersionSettings,
)
from domain.conversations.conversation import ToolCall, Turn
from domain.conversations.message_formats import arguments_of, as_result, calls_in, said_in

_STEPS = 20


@contextmanager
def open_agent(
    settings: VersionSettings, guard: AddressGuard | None, own: Model | None, search: Search | None
) -> Iterator[AgentClient]:
    # A cookie would carry one conversation over into the next.
    with http_client(guard, settings.timeout_seconds, cookies=False) as client:
        caller = Caller(client, settings.secret_values())
        if isinstance(settings, HttpVersion):
            yield _Endpoint(settings, caller)
        else:
            yield _ModelWithTools(settings, caller, own, search if settings.searches else None)


@contextmanager
def _rejecting_malformed() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise Unreadable(f"Its answer is not of the documented form, at {where}.") from None
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError) as error:
        raise Unreadable(f"Its answer is not of the documented form ({error!r:.100}).") from None


class _Endpoint:
    def __init__(self, settings: HttpVersion, caller: Caller) -> None:
        self._settings, self._caller = settings, caller

    def reply(self, turns: Sequence[Turn], budget: TrialBudget) -> Turn:
        request = {"conversation": budget.id, "messages": [turn.model_dump(exclude_defaults=True) for turn in turns]}
        headers = self._settings.headers | bearer(self._settings.token)
        answer = self._caller.post_for_json(self._settings.url, headers, request, budget)
        with _rejecting_malformed():
            budget.spend(usage_of(answer.get("usage")))
            lists = {name: answer.get(name) or () for name in ("documents", "searched")}
            calls = [self._call(call) for call in answer.get("tool_calls") or ()]
            return Turn.model_validate({"role": "assistant", "text": answer["text"], "tool_calls": calls, **lists})

    @staticmethod
    def _call(call: dict[str, Any]) -> ToolCall:
        result = as_result(call["result"]) if "result" in call else None
        return ToolCall(name=call["name"], arguments=arguments_of(call.get("arguments")), result=result)


class _ModelWithTools:
    def __init__(
        self, settings: AnthropicVersion | OpenAIVersion, caller: Caller, own: Model | None, knowledge: Search | None
    ) -> None:
        self._settings, self._caller, self._knowledge = settings, caller, knowledge
        self._tools = {tool.name: tool for tool in settings.tools}
        tools = [*settings.tools, *([_search_tool(settings.knowledge_bases)] if knowledge else [])]
        self._dialect = (
            OpenAIDialect(settings, tools, caller)
            if isinstance(settings, OpenAIVersion)
            else AnthropicDialect(settings, tools, caller, own)
        )

    def reply(self, turns: Sequence[Turn], budget: TrialBudget) -> Turn:
        messages, reply = self._dialect.messages_of(turns), Turn(role="assistant")
        for _ in range(_STEPS):
            with _rejecting_malformed():
                step = self._dialect.step(messages, budget)
                said, calls = said_in(step.message), list(calls_in(step.message))
                reply = reply.model_copy(update={"text": "\n\n".join(filter(None, [reply.text, said]))})
            if not step.is_whole:
                # A check could pass only because the rest of the reply is missing.
                details = f", {step.stop_details}" if step.stop_details else ""
                raise Unreadable(f"Its reply was cut off ({step.stop!s:.50}{details}).")
            results = []
            for id_, call in calls:
                reply = self._call_tool(call, reply, budget)
                results.append((id_, reply.tool_calls[-1].result))
            if not calls or any(result is None for _, result in results):
                return reply
            messages += [step.message, *self._dialect.results_of(results)]
        raise Unreadable(f"It was still calling tools after {_STEPS} steps.")

    def _call_tool(self, call: ToolCall, reply: Turn, budget: TrialBudget) -> Turn:
        if call.name == SEARCH_TOOL and self._knowledge:
            result, reply = self._search(self._knowledge, call, reply)
        elif (tool := self._tools.get(call.name)) and tool.url:
            try:
                result = self._caller.post(tool.url, self._settings.tool_headers, call.arguments, budget)
            except Unreadable as trouble:
                raise Unreadable(f"Its tool {tool.name} failed. {trouble}") from None
        else:
            result = tool.result if tool else None
        return reply.model_copy(update={"tool_calls": (*reply.tool_calls, call.model_copy(update={"result": result}))})

    def _search(self, knowledge: Search, call: ToolCall, reply: Turn) -> tuple[str | None, Turn]:
        arguments, bases = call.arguments if isinstance(call.arguments, dict) else {}, self._settings.knowledge_bases
        if (base := arguments.get("knowledge_base", bases[0] if len(bases) == 1 else None)) not in bases:
            return f"Name one of the knowledge bases: {', '.join(bases)}.", reply
        found = knowledge(str(base), str(arguments.get("query", "")))
        numbered = enumerate(found, len(reply.documents) + 1)
        result = "\n\n".join(f"[{number}] {one.id}\n{one.text}" for number, one in numbered) or "Nothing was found."
        return result, reply.model_copy(
            update={"documents": (*reply.documents, *found), "searched": (*reply.searched, base)}
        )


def _search_tool(bases: Sequence[str]) -> Tool:
    properties = {"knowledge_base": {"type": "string", "enum": list(bases)}, "query": {"type": "string"}}
    return Tool.model_validate(
        {
            "name": SEARCH_TOOL,
            "description": "Search a knowledge base by keywords. Gives the best passages, with their documents.",
            "parameters": {"type": "object", "properties": properties, "required": list(properties)},
        }
    )
