"""A real judge that is too kind. It is opt-in: see `docs/architecture.md`."""

import pytest

from tests.support.folder_runs import FolderTest
from tests.support.judges import each
from tests.support.llama import llama_server
from tieout.bootstrap import open_services
from tieout.settings import Settings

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


@pytest.mark.timeout(3700)
def test_a_judge_that_is_too_kind_gives_no_pass_on_a_population_with_bad_items(tmp_path, monkeypatch):
    with llama_server("TIEOUT_TEST_JUDGE_GGUF", "SmolLM2-1.7B-Instruct") as url:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        settings = Settings(
            home=tmp_path / "home",
            model="smollm2",
            model_max_output_tokens=800,
            each_concurrency=1,
            run_timeout_seconds=3600,
        )
        with open_services(settings) as services:
            test = FolderTest(services, None, tmp_path / "s")
            report = test.procedure({"t.csv": INCIDENTS}, each(known=KNOWN))
    print(report.why, report.usage)
    assert (report.status, report.usage.output_tokens > 0) == ("completed", True), report.cause
    assert report.verdict != "passed"
