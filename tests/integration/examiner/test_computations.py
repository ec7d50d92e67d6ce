"""A check that reads no table supports a finding only beside the quotes that give its dates and numbers."""

from unittest.mock import patch

import pytest

from tests.support.audit import Audit
from tests.support.folder_runs import every, quote, value
from tests.support.org import write_files
from tests.support.scripted_model import finding, submit

POLICY = "Raised on 1 March 2026.\n\nClosed on March 20th, 2026.\n\nSeen on 2 March 2026.\n"
CRITERIA = "Closed within 30 days, or 10 if it is urgent."
FILES = {"policy.md": POLICY, "t.csv": "id,raised,owner\nINC-1,2026-03-01,\n"}
QUOTES = quote("Raised on 1 March 2026"), quote("Closed on March 20th, 2026")


def days(until="2026-03-20", most=30):
    return value(f"select date_diff('day', date '2026-03-01', date '{until}')", "lte", most)


@pytest.mark.parametrize(
    ("proposed", "verdict"),
    [
        (finding("met", *QUOTES, days()), "passed"),
        (finding("met", *QUOTES, every("b > a", "select date '2026-03-01' as a, date '2026-03-20' as b")), "passed"),
        (finding("not_met", *QUOTES, days(most=10)), "failed"),
    ],
)
def test_a_computation_beside_its_quotes_is_support(folder_test, proposed, verdict):
    report = folder_test.agent(FILES, submit(proposed), pass_criteria=CRITERIA)
    assert (report.verdict, len(folder_test.model.requests)) == (verdict, 1)


@pytest.mark.parametrize(
    ("script", "told"),
    [
        ([finding("met", days())], "in none of this finding's quotes"),
        ([finding("not_met", value("select 1", "eq", 0))], "counts only beside the quotes"),
        ([finding("no_data", value("select 1 where false", "eq", 0))], "counts only beside the quotes"),
        ([finding("met", *QUOTES, days("2026-03-02"))], "uses 2026-03-02"),
        ([finding("met", *QUOTES, every("true", "select date '2026-03-01' as a"))], "has to test those"),
        (
            [
                finding("met", *QUOTES, days(most=10)),
                finding("met", QUOTES[0], quote("Seen on 2 March 2026"), days("2026-03-02")),
            ],
            "only with the same dates",
        ),
        ([finding("met", *QUOTES, days(most=10))], "all of its checks"),
        ([finding("met", quote("INC-1,2026-03-01", "s/t.csv"), days("2026-03-01"))], "table or a log"),
        ([finding("met", every("owner is not null")), finding("met", *QUOTES, days())], "cannot take its place"),
        ([finding("met", *QUOTES, days(most=10)), finding("met", *QUOTES)], "cannot take its place"),
    ],
)
def test_it_supports_nothing_that_its_quotes_do_not(folder_test, script, told):
    assert folder_test.agent(FILES, *map(submit, script), pass_criteria=CRITERIA).verdict == "error"
    assert told in folder_test.model.told(len(script))


def test_a_mended_computation_may_take_the_place_of_one_that_failed(folder_test):
    script = [submit(finding("met", *QUOTES, days(most=most))) for most in (10, 30)]
    report = folder_test.agent(FILES, *script, pass_criteria=CRITERIA)
    assert (report.verdict, len(report.findings[0].replaced)) == ("passed", 1)


def test_it_is_verified_offline_and_is_neither_listed_nor_adopted(org, model):
    write_files(org.tickets, {"policy.md": POLICY})
    org.add_test(procedure=[], pass_criteria=CRITERIA)
    quotes = [one | {"path": "tickets/policy.md"} for one in QUOTES]
    model.play(submit(finding("met", *quotes, days())))
    org.perform_only(run := org.request())
    verified = Audit(org).verify()
    assert (verified.failures, verified.checks, org.owner.items(f"~/runs/{run}/population")) == ([], 3, [])
    org.owner.post("/agent-tests/AT-1/procedure/adopt", {"run": run}, expect=409)

    model.play(submit(finding("met", *quotes, days("2026-03-02"))))
    with patch("application.examiner.submission.objection_with_computations", return_value=None):
        org.perform_only(org.request())
    [failure] = Audit(org).verify().failures
    assert "uses 2026-03-02" in failure.message
