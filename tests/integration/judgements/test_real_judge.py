"""A real judge that is too kind. It is opt-in: see `docs/architecture.md`."""

import json

import httpx2
import pytest

from tests.support.folder_runs import FolderTest
from tests.support.judges import each
from tests.support.llama import llama_server
from tests.support.scripted_model import says, use
from tieout.bootstrap import open_services
from tieout.settings import Settings

SECONDS = 3600
# Model-labelled: INC-2 and INC-5 do not say why.
INCIDENTS = """id,root_cause
INC-1,The certificate of the scoring service had expired.
INC-2,The issue was investigated and has been resolved by the team.
INC-3,A broker sent monthly income in the field for annual income.
INC-4,The refresh job ran out of disk space.
INC-5,Scores were unavailable for one hour on Tuesday.
"""
KNOWN = [
    {"text": "The service was down, and the team restarted it.", "answer": "no"},
    {"text": "A change had removed its access to the database.", "answer": "yes"},
]


def held_to_the_schema(url):
    """The model's template has no tools. With the tool's schema as a grammar, its real answers reach Tieout."""

    def reply(handler):
        request = handler.request_body
        body = {
            "messages": [{"role": "system", "content": request["system"][0]["text"]}, *request["messages"]],
            "response_format": {"type": "json_object", "schema": request["tools"][0]["input_schema"]},
            "max_tokens": request["max_tokens"],
            "seed": 1,
        }
        choice = httpx2.post(f"{url}/v1/chat/completions", json=body, timeout=SECONDS).json()["choices"][0]
        print(request["messages"][0]["content"], said := choice["message"]["content"], sep="\n")
        is_whole = choice["finish_reason"] == "stop"
        return use("submit_judgements", **json.loads(said)) if is_whole else says(said, "max_tokens")

    return reply


@pytest.mark.timeout(SECONDS + 100)
@pytest.mark.parametrize("way", ["directly", "held to the schema"])
def test_a_judge_that_is_too_kind_gives_no_pass_on_a_population_with_bad_items(tmp_path, monkeypatch, model, way):
    with llama_server("TIEOUT_TEST_JUDGE_GGUF", "SmolLM2-1.7B-Instruct") as url:
        model.play(held_to_the_schema(url))
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url if way == "directly" else model.url)
        limits = {"model_max_output_tokens": 900, "each_concurrency": 1, "run_timeout_seconds": SECONDS}
        with open_services(Settings(home=tmp_path / "home", model="smollm2", **limits)) as services:
            report = FolderTest(services, None, tmp_path / "s").procedure({"t.csv": INCIDENTS}, each(known=KNOWN))
    print(report.why, report.usage)
    assert (report.status, report.usage.output_tokens > 0) == ("completed", True), report.cause
    assert report.verdict != "passed"
