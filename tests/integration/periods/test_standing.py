"""What a failure of one period means for Reviews and for OSCAL."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.audit import Audit, sql
from tests.support.reviews import REVIEWS, observed

TABLE = "id,opened,owner\n1,2026-02-01,Ops\n2,2026-05-01,\n3,2026-08-15,Ops\n"
ALL = 'select * from "tickets/incidents.csv"'
ROWS = f"{ALL} where opened >= period_start() and opened < period_end()"


def procedure(rows=ROWS, holds="owner is not null"):
    return [{"criterion": "Owned", "evidence": [{"kind": "every", "rows": rows, "holds": holds}]}]


@pytest.fixture
def org(org):
    org.write(TABLE)
    org.add_test(procedure=procedure())
    org.clock.stopped_at = datetime(datetime.now(UTC).year + 1, 1, 5, tzinfo=UTC)
    org.renew_token()
    return org


def run(org, period, code="AT-1"):
    org.perform_only(started := org.request(code, period=period))
    org.enforce(started)
    return started


def finding(org, **order):
    answer = org.owner.send("POST", "/exports", {"content": "oscal", **order})
    return answer.json()["assessment-results"]["results"][0]["findings"][0]


def reason(org, **order):
    return finding(org, **order)["target"]["status"]["reason"]


@pytest.mark.both_setups
def test_a_pass_for_another_period_clears_no_failure(org):
    org.admin.patch("/organization", {"forbid_executed_while_failing": True})
    run(org, "2026-Q2"), run(org, "2026-02-01")
    asked = org.owner.post(REVIEWS)
    assert asked["warnings"] == ["The test AT-1 is failing for 2026-Q2."]
    assert "AT-1 for 2026-Q2" in org.owner.post(f"{REVIEWS}/{asked['id']}/approve", expect=409)["detail"]
    assert reason(org) == reason(org, since="2026-01-01") == "fail"
    org.write(TABLE.replace("05-01,", "05-01,Ops"))
    run(org, "2026-Q2")
    assert (org.owner.post(f"{REVIEWS}/{asked['id']}/approve")["warnings"], reason(org)) == ([], "pass")


def test_a_view_that_drops_a_period_hides_no_failure(org):
    run(org, "2026-Q2"), run(org, "2026-Q3")
    org.owner.items("/runs")
    sql(org, "views", "update view_runs set period_start = null")
    approved = org.owner.post(f"{REVIEWS}/{org.owner.post(REVIEWS)['id']}/approve")
    assert approved["warnings"] == ["The test AT-1 is failing for 2026-Q2."]
    assert len(observed(org, "executed_while_failing")) == 1 and Audit(org).verify().verified


def test_a_pass_that_should_have_failed_is_a_failure(org):
    org.restore(status="not_executed")
    passed = run(org, "2026-Q1")
    for decision in ("reject", "uphold"):
        dispute = org.owner.post(f"~/runs/{passed}/disputes", {"reason": "A row is missing."})
        org.member("editor").post(f"~/runs/{passed}/disputes/{dispute['id']}/{decision}")
    assert org.owner.post(REVIEWS)["warnings"] == ["The test AT-1 is failing for 2026-Q1."]


def test_taking_a_failed_test_away_does_not_satisfy_its_period(org):
    other = org.add_test(name="Other", procedure=procedure(ALL, "id > 0"))
    run(org, "2026-Q2"), run(org, "2026-Q2", other)
    org.owner.call("DELETE", "/controls/C-1/tests/AT-1")
    assert reason(org, period="2026-Q2") == "fail"
    run(org, "2026-Q2")
    org.owner.post("/agent-tests/AT-1/archive")
    assert reason(org, period="2026-Q2") == "fail"
    assert f"No check of {other} uses the period" in finding(org, period="2026-Q2")["description"]


@pytest.mark.parametrize("order", [{"period": "2019"}, {"since": "2100-01-01"}])
def test_a_linked_run_does_not_silence_the_notice_of_an_empty_bundle(org, order):
    org.owner.post(REVIEWS, {"runs": [run(org, "2026-Q2")]})
    assert "holds no run" in org.admin.send("POST", "/audit/bundles", order).headers["Tieout-Notice"]
    result = (audit := Audit(org)).verify(audit.export(**order))
    assert result.verified and any("holds no run of its own" in warning for warning in result.warnings)


def test_a_pass_for_another_period_hides_nothing_that_is_then_done_to_the_failing_test(org):
    run(org, "2026-Q2"), run(org, "2026-Q1")
    org.clock.stopped_at += timedelta(minutes=1)
    org.owner.call("DELETE", "/controls/C-1/tests/AT-1")
    assert observed(org, "unmapped_after_failure") == ["After AT-1 failed, it was unmapped from C-1."]
    org.owner.patch("/agent-tests/AT-1", {"procedure": procedure(holds="id > 0")})
    run(org, "2026-Q2")
    org.clock.stopped_at += timedelta(minutes=1)
    org.owner.patch("/agent-tests/AT-1", {"strict": True})
    assert observed(org, "changed_after_failure") == ["After AT-1 failed, its definition changed (procedure)."]


@pytest.mark.parametrize(("passed_for", "is_observed"), [("2026-Q1", True), ("2026-04", True), ("2026", False)])
def test_a_failed_draft_counts_until_a_pass_covers_its_period(org, passed_for, is_observed):
    org.perform_only(org.owner.post("/agent-tests/AT-1/draft-runs?period=2026-Q2", {})["id"])
    org.write(TABLE.replace("05-01,", "04-01,Ops"))
    run(org, passed_for)
    org.clock.stopped_at += timedelta(minutes=1)
    org.owner.patch("/agent-tests/AT-1", {"procedure": procedure(holds="id > 0")})
    assert len(observed(org, "changed_after_failure")) == is_observed
