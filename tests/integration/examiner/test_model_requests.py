"""What a request to the model holds, and what happens when the server refuses a part of it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from pydantic import TypeAdapter

from adapters.llm.anthropic_model import AnthropicModel
from adapters.llm.tools import as_sent
from application.conversations.set_runs.judge import ask_judge
from application.examiner import second_examiner
from application.examiner.each import judge_call
from application.examiner.toolbox import tool_definitions
from application.ports.models import ContextOverflow
from domain.conversations.checks import ConversationCheck
from domain.conversations.grading import Scene
from domain.runs.verdict import RunStopped
from domain.shared.errors import Invalid
from tests.support.agent import judged
from tests.support.scripted_model import Raw, fault, message, says
from tieout.bootstrap import open_services
from tieout.settings import load_settings

HELLO = [{"role": "user", "content": "Hello."}]
TOOL = {"name": "answer", "description": "Answer.", "input_schema": {"type": "object", "properties": {}}}
STRICT_TOOL_SETS = {
    "examiner": tool_definitions,
    "second examiner": second_examiner.review_tool_definitions,
    "judge of items": judge_call.tool_definitions,
}


def refuses(said, kind="invalid_request_error"):
    return Raw(400, {"type": "error", "error": {"type": kind, "message": said}})


NO_EFFORT = refuses("This model does not support the effort parameter.")
NO_STRICT = Raw(400, {"message": "tools.0.custom.strict: Extra inputs are not permitted"})


@pytest.fixture
def client(model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
    model.play(says("Yes."))
    with ExitStack() as stack:
        yield lambda name="the-model", effort="high", keyless=True: stack.enter_context(
            closing(AnthropicModel(name, "anthropic", 512, keyless, effort))
        )


def ask(client, tool=TOOL):
    return client.reply("Be brief.", [tool], HELLO, 60)


def efforts(model):
    return [request.get("output_config", {}).get("effort") for request in model.requests]


def strictness(model):
    return [request["tools"][0].get("strict", False) for request in model.requests]


@pytest.mark.parametrize(
    ("given", "main", "each"),
    [
        ({}, ("big", "high"), ("big", "high")),
        ({"MODEL_EFFORT": "max", "EACH_MODEL": "small"}, ("big", "max"), ("small", "max")),
        ({"MODEL_EFFORT": "none", "EACH_EFFORT": "low"}, ("big", None), ("big", "low")),
    ],
)
def test_the_settings_give_each_model_its_effort(client, model, monkeypatch, tmp_path, given, main, each):
    for name, value in given.items():
        monkeypatch.setenv(f"TIEOUT_{name}", value)
    with open_services(load_settings(home=tmp_path, model="big")) as services:
        for one, expected in ((services.model, main), (services.each_model, each)):
            ask(one)
            assert (one.name, one.effort) == (model.requests[-1]["model"], efforts(model)[-1]) == expected


def test_an_unknown_effort_is_named(monkeypatch):
    monkeypatch.setenv("TIEOUT_MODEL_EFFORT", "great")
    with pytest.raises(Invalid, match=r"TIEOUT_MODEL_EFFORT.*xhigh"):
        load_settings()


@pytest.mark.parametrize(
    ("name", "effort"),
    [
        ("claude-haiku-4-5", None),
        ("eu.anthropic.claude-sonnet-4-5-20250929-v1:0", None),
        ("claude-sonnet-4@20250514", None),
        ("claude-opus-4-5-20251101", "high"),
        ("claude-sonnet-4-6", "high"),
        ("claude-haiku-5-5", "high"),
    ],
)
def test_models_that_are_older_than_effort_get_none(client, name, effort):
    assert client(name).effort == effort


def test_a_raw_request_is_sent_as_it_is(client, model):
    request = {"model": "theirs", "max_tokens": 5, "messages": HELLO, "tools": [TOOL]}
    client().send(request, 60)
    assert model.requests == [request]


@pytest.mark.parametrize(
    "refusal",
    [
        NO_EFFORT,
        Raw(400, {"message": "output_config.effort: Extra inputs are not permitted"}),
        Raw(422, {"detail": [{"type": "extra_forbidden", "loc": ["body", "output_config"]}]}),
    ],
)
def test_a_server_that_refuses_the_default_effort_is_asked_without_it_from_then_on(client, model, refusal):
    model.play(refusal, says("Yes."))
    first, second = ask(one := client()), ask(one)
    assert (efforts(model), strictness(model), one.effort) == (["high", None, None], [True] * 3, None)
    assert ("without effort" in first.notes[0], second.notes) == (True, ())


def test_a_chosen_effort_that_is_refused_is_an_error(client, model):
    model.play(refuses("This model does not support effort level 'xhigh'."), says("Yes."))
    with pytest.raises(RunStopped, match="TIEOUT_MODEL_EFFORT"):
        ask(client(effort="xhigh"))


@pytest.mark.parametrize(
    "refusal",
    [
        NO_STRICT,
        refuses("constraints/vertexai.allowedPartnerModelFeatures violated: models/claude:structured_outputs"),
        refuses("Schema is too complex for compilation."),
    ],
)
def test_tools_that_are_refused_as_strict_are_sent_plain_and_other_tools_stay_strict(client, model, refusal):
    model.play(refusal, says("Yes."))
    one = client()
    for tool in (TOOL, TOOL, TOOL | {"name": "other"}):
        ask(one, tool)
    assert (strictness(model), one.effort) == ([True, False, False, True], "high")


def test_nothing_is_given_up_for_good_if_that_did_not_help(client, model):
    model.play(NO_STRICT, NO_EFFORT, NO_STRICT, says("Yes."))
    with pytest.raises(RunStopped, match="400"):
        ask(one := client())
    ask(one)
    assert (efforts(model), strictness(model)) == (["high", "high", None, "high"], [True, False, False, True])


@pytest.mark.parametrize(
    ("trouble", "too_long"),
    [
        (fault(413, "request_too_large"), True),
        (refuses("prompt is too long: 215000 tokens > 200000 maximum"), True),
        (refuses("input length and `max_tokens` exceed context limit: 190000 + 16000 > 200000"), True),
        (Raw(400, {"message": "Input is too long for requested model."}), True),
        (Raw(400, [{"error": {"code": 400, "message": "Prompt is too long"}}]), True),
        (refuses("input (9000 tokens) is larger than the max context size", "exceed_context_size_error"), True),
        (refuses("tools.0.name: String is too long"), False),
    ],
)
def test_a_prompt_that_is_too_long_is_told_from_other_errors(client, model, trouble, too_long):
    model.play(trouble)
    with pytest.raises(RunStopped) as raised:
        ask(client())
    assert (isinstance(raised.value, ContextOverflow), len(model.requests)) == (too_long, 1)


def test_a_key_is_sent_with_its_workspace(client, model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-key")
    ask(client(keyless=False))
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")
    ask(client(keyless=False))
    assert [headers["anthropic-workspace-id"] for _, headers in model.calls] == [None, "wrkspc_1"]


def test_256_calls_are_under_way_at_once(client, model):
    all_arrived, one = threading.Barrier(256, timeout=50), client()

    def waits_for_the_rest(handler):
        all_arrived.wait()
        return says("Yes.")

    model.play(waits_for_the_rest)
    with ThreadPoolExecutor(256) as pool:
        assert [reply.stop_reason for reply in pool.map(ask, [one] * 256)] == ["end_turn"] * 256


def judge(client, spent):
    check = TypeAdapter(ConversationCheck).validate_python({"kind": "meets_expectation", "expectation": "It is kind."})
    scene = Scene.model_validate(
        {"turns": [{"role": "user", "text": "Hi."}, {"role": "assistant", "text": "Go away."}]}
    )
    return ask_judge(client, lambda _, usage: spent.append(usage), check, scene)


def test_a_judge_whose_reply_failed_its_schema_gets_the_same_request_again(client, model):
    model.play(judged("yes", "Go") | {"stop_reason": "schema_enforcement_failed"}, judged("no", "Go away"))
    answer = judge(client(), spent := [])
    assert (answer.outcome, len(spent), model.requests[1]) == ("failed", 2, model.requests[0])


def test_a_judge_that_only_thought_is_asked_again_without_that_turn(client, model):
    model.play(
        message({"type": "thinking", "thinking": "Hm.", "signature": "s"}, stop="max_tokens"), judged("no", "Go")
    )
    assert judge(client(), []).outcome == "failed"
    assert {turn["role"] for turn in model.requests[1]["messages"]} == {"user"}


def test_a_judge_that_refuses_says_why(client, model):
    model.play(message(stop="refusal") | {"stop_details": {"type": "refusal", "category": "bio", "explanation": None}})
    answer = judge(client(), [])
    assert (answer.outcome, answer.reason.endswith("refused the task (bio).")) == ("could_not_evaluate", True)


def schemas_in(schema, definitions):
    """A definition counts each time that it is used."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].removeprefix("#/$defs/")]
    yield schema
    items = [schema["items"]] if "items" in schema else []
    for inner in [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), *items]:
        yield from schemas_in(inner, definitions)


@pytest.mark.parametrize("use", STRICT_TOOL_SETS)
def test_strict_tools_keep_to_the_documented_limits_and_list_what_is_required_first(use):
    tools = [as_sent(tool, strict=True)["input_schema"] for tool in STRICT_TOOL_SETS[use]()]
    schemas = [schema for tool in tools for schema in schemas_in(tool, tool.get("$defs"))]
    optional = [[name not in one.get("required", ()) for name in one.get("properties", ())] for one in schemas]
    assert len(tools) <= 20
    assert sum(map(sum, optional)) <= 24
    assert sum("anyOf" in one or isinstance(one.get("type"), list) for one in schemas) <= 16
    assert all(flags == sorted(flags) for flags in optional)
