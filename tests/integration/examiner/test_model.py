"""Stop reasons, faults, limits and providers, through the real SDK."""

import json
import time
from contextlib import closing
from dataclasses import replace

import pytest

from adapters.llm.anthropic_model import AnthropicModel
from application.ports.models import ContextOverflow
from tests.support.folder_runs import every
from tests.support.scripted_model import Raw, fault, finding, message, says, submit, use

FILES = {"t.csv": "id,owner\nINC-1,Ops\n"}
PASSES = submit(finding("met", every("owner is not null")))


def keeps_looking(handler):
    return use("list_files", offset=len(handler.request_body["messages"]))


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr("adapters.llm.anthropic_model._FIRST_PAUSE", 0.001)


@pytest.mark.parametrize(
    ("stop", "code", "cause"),
    [
        ("refusal", "agent_failed", "refused"),
        ("max_tokens", "agent_failed", "cut off"),
        ("schema_enforcement_failed", "agent_failed", "schema_enforcement_failed"),
        (None, "agent_failed", "stop reason None"),
        ("something_new", "agent_failed", "something_new"),
        ("model_context_window_exceeded", "budget_exceeded", "context window"),
    ],
)
def test_findings_in_a_refused_or_cut_off_reply_are_never_used(folder_test, stop, code, cause):
    report = folder_test.agent(FILES, PASSES | {"stop_reason": stop})
    assert (report.verdict, report.error_code, cause in report.cause) == ("error", code, True)


def test_the_cause_of_a_refusal_says_why(folder_test):
    details = {"type": "refusal", "category": "cyber", "explanation": "It looks like an exploit."}
    report = folder_test.agent(FILES, message(stop="refusal") | {"stop_details": details})
    assert report.cause == "The model refused the task (cyber: It looks like an exploit)."


def test_a_reply_that_failed_its_schema_is_paid_for_and_dropped_and_the_request_sent_again(folder_test):
    report = folder_test.agent(FILES, use("list_files") | {"stop_reason": "schema_enforcement_failed"}, PASSES)
    first, second = folder_test.model.requests[:2]
    assert (report.verdict, second, (report.usage - report.review.usage).calls) == ("passed", first, 2)


@pytest.mark.parametrize("stop", ["end_turn", "max_tokens", "pause_turn"])
def test_no_turn_of_the_history_ends_with_thinking(folder_test, stop):
    thinking, text = {"type": "thinking", "thinking": "Hm.", "signature": "sig"}, {"type": "text", "text": "So."}
    only = message(thinking, {"type": "text", "text": " "}, stop=stop)
    last = message(thinking, text, {"type": "redacted_thinking", "data": "x"}, stop=stop)
    assert folder_test.agent(FILES, only, last, PASSES).verdict == "passed"
    history = folder_test.model.requests[2]["messages"]
    assert [turn["content"] for turn in history if turn["role"] == "assistant"] == [[thinking, text]]


def test_a_cut_off_reply_can_be_sent_again_and_a_paused_turn_goes_on(folder_test):
    report = folder_test.agent(
        FILES, PASSES | {"stop_reason": "max_tokens"}, use("list_files"), says("…", "pause_turn"), PASSES
    )
    assert (report.verdict, folder_test.model.requests[3]["messages"][-1]["role"]) == ("passed", "assistant")


@pytest.mark.parametrize(
    "trouble",
    [
        fault(429, "rate_limit_error"),
        fault(529, "overloaded_error"),
        fault(500),
        Raw(200, b"<html>"),
        Raw(200, {"content": [{"type": "tool_use"}]}),
        lambda handler: handler.connection.close(),
    ],
)
def test_a_passing_fault_is_waited_out_and_a_lasting_one_is_an_error(folder_test, trouble):
    assert folder_test.agent(FILES, trouble, trouble, PASSES).verdict == "passed"
    report = folder_test.agent(FILES, trouble)
    assert (report.error_code, len(folder_test.model.requests), "tried 6 times" in report.cause) == (
        "agent_failed",
        6,
        True,
    )


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        (fault(400, "invalid_request_error"), "400: A scripted invalid_request_error"),
        (fault(401, "authentication_error"), "Check the key"),
        (fault(404, "not_found_error"), "TIEOUT_MODEL"),
        (fault(413, "request_too_large"), "413"),
        (fault(429, "rate_limit_error", code="enforced_spend_limit_reached"), "429"),
    ],
)
def test_a_fault_that_will_not_pass_is_not_tried_again(folder_test, trouble, cause):
    report = folder_test.agent(FILES, trouble, PASSES)
    assert (report.error_code, len(folder_test.model.requests), cause in report.cause) == ("agent_failed", 1, True)


def test_a_retry_after_beyond_the_deadline_is_not_waited_for(folder_test):
    report = folder_test.agent(FILES, fault(429, "rate_limit_error", **{"retry-after": "86400"}))
    assert (report.error_code, "no time left" in report.cause) == ("timed_out", True)


def trickles(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: 100000\r\n\r\n")
    while True:
        handler.wfile.write(b" ")
        time.sleep(0.1)


@pytest.mark.parametrize("trickle", [False, True])
def test_the_deadline_holds_in_a_hung_call(folder_test, trickle):
    folder_test.limit(run_timeout_seconds=1.5)
    report = folder_test.agent(FILES, trickles if trickle else folder_test.model.held(PASSES))
    assert report.error_code == "timed_out"
    assert report.cause.startswith("The model had not answered when the run's time was up. The limit is 1.5 seconds")


def test_the_budget_holds_in_turns_and_the_agent_is_warned(folder_test):
    folder_test.limit(run_max_turns=5)
    report = folder_test.agent(FILES, keeps_looking)
    assert (report.error, len(folder_test.model.requests)) == ("The run reached its budget ceiling.", 5)
    assert "Turns left: 1." in folder_test.model.told()


def test_the_budget_holds_in_tokens_with_cached_ones_counted(folder_test):
    folder_test.limit(run_max_tokens=1000)
    cached = {"input_tokens": 1, "output_tokens": 1, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 399}
    report = folder_test.agent(FILES, PASSES | {"usage": cached})
    assert (report.error_code, report.usage.tokens) == ("budget_exceeded", 1001)
    assert (
        folder_test.agent(FILES, lambda handler: keeps_looking(handler) | {"usage": None}).error_code
        == "budget_exceeded"
    )


def test_requests_use_the_cache_strict_tools_and_a_history_that_only_grows(folder_test):
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "sig"}
    folder_test.agent(
        FILES, message(thinking, *use("list_files")["content"]), use("search", path="s", pattern="x"), PASSES
    )
    first, second, third = folder_test.model.requests
    assert first["cache_control"] == first["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert [tool["name"] for tool in first["tools"] if tool["strict"]] == [
        "list_files",
        "read_file",
        "search",
        "query",
        "submit_findings",
    ]
    assert not {"temperature", "tool_choice"} & first.keys()
    assert "may_be_empty" not in json.dumps(first["tools"])
    assert (third["messages"][:3], third["messages"][1]["content"][0]) == (second["messages"], thinking)


def with_model(folder_test, provider, keyless=False):
    model = AnthropicModel("the-model", provider, 512, keyless, "high")
    folder_test.services = replace(folder_test.services, model=model)
    return model


@pytest.mark.parametrize(
    ("provider", "env", "path", "header"),
    [
        ("anthropic", {"ANTHROPIC_API_KEY": "a-key"}, "/v1/messages", ("authorization", "Bearer a-key")),
        ("foundry", {"ANTHROPIC_FOUNDRY_API_KEY": "a-key"}, "/v1/messages", ("api-key", "a-key")),
        (
            "bedrock",
            {"AWS_REGION": "eu-central-1", "AWS_ACCESS_KEY_ID": "an-id", "AWS_SECRET_ACCESS_KEY": "a-key"},
            "/model/the-model/invoke",
            ("authorization", "AWS4-HMAC-SHA256 Credential=an-id/"),
        ),
        (
            "vertex",
            {"CLOUD_ML_REGION": "europe-west1", "ANTHROPIC_VERTEX_PROJECT_ID": "a-project"},
            "/projects/a-project/locations/europe-west1/publishers/anthropic/models/the-model:rawPredict",
            ("authorization", "Bearer a-token"),
        ),
    ],
)
def test_each_provider_is_reached_through_its_own_client(folder_test, monkeypatch, provider, env, path, header):
    from google.oauth2.credentials import Credentials

    monkeypatch.setattr("google.auth.default", lambda **_: (Credentials("a-token"), "a-project"))
    monkeypatch.setattr(Credentials, "refresh", lambda *_: None)
    for name, value in (
        env | {f"ANTHROPIC_{provider.upper()}_BASE_URL": folder_test.model.url, "AWS_EC2_METADATA_DISABLED": "true"}
    ).items():
        monkeypatch.setenv(name, value)
    model = with_model(folder_test, provider)
    report = folder_test.agent(FILES, use("list_files"), PASSES)
    model.close()
    assert (report.cause, report.verdict, report.model) == (None, "passed", "the-model")
    called, headers = folder_test.model.calls[1]
    assert (called, headers[header[0]].startswith(header[1])) == (path, True)
    assert json.dumps(folder_test.model.requests[1]).count("cache_control") == 2
    assert all(tool["strict"] for tool in folder_test.model.requests[1]["tools"])
    assert (folder_test.model.requests[1]["output_config"], report.effort) == ({"effort": "high"}, "high")


def test_a_provider_that_is_not_set_up_gives_a_clean_error(folder_test):
    model = with_model(folder_test, "foundry")
    assert "ANTHROPIC_FOUNDRY_API_KEY" in folder_test.agent(FILES, PASSES).cause
    model.close()


def test_a_real_model_that_cannot_do_the_job_ends_as_a_clean_error(folder_test, monkeypatch, llama):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", llama)
    model = with_model(folder_test, "anthropic", keyless=True)
    report = folder_test.run(FILES)
    model.close()
    assert (report.status, report.verdict, report.error_code) == ("error", "error", "agent_failed")
    assert report.usage.output_tokens > 0, report.cause


def test_a_real_server_says_when_a_prompt_does_not_fit(monkeypatch, llama):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", llama)
    with closing(AnthropicModel("the-model", "anthropic", 16, True)) as model, pytest.raises(ContextOverflow):
        model.reply("Read.", [], [{"role": "user", "content": "word " * 20_000}], 60)
