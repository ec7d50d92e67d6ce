"""What a failure of one period means for Reviews, OSCAL, and all that counts a test as passing."""

import csv
import io
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.audit import Audit, sql
from tests.support.pages import Reader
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


def figures(org):
    [own] = org.admin.items("/portfolio")
    names = "passing_controls failing_controls failing_tests tests_in_error tests_failed_before_error"
    return tuple(own[name] for name in names.split())


def still_failing(org, route="/tests"):
    return [one["run"] for one in org.owner.items(route)[0]["still_failing"]]


PASSING, FAILING = (1, 0, 0, 0, 0), (0, 1, 1, 0, 0)


@pytest.mark.both_setups
def test_lists_and_figures_count_a_test_as_failing_until_its_failure_is_cleared(org):
    failed, passed = run(org, "2026-Q2"), run(org, "2026-Q1")
    [listed] = org.owner.items("/tests")
    assert (listed["latest_verdict"], listed["latest_run"], figures(org)) == ("passed", passed, FAILING)
    assert still_failing(org) == still_failing(org, "/controls/C-1/tests") == [failed]
    assert org.admin.items("/portfolio")[0]["failing_test_names"] == [listed["name"]]

    then = f"/tests?as_of={org.clock.stopped_at:%Y-%m-%dT%H:%M:%SZ}"
    org.clock.stopped_at += timedelta(minutes=1)
    run(org, None)
    assert figures(org) == (0, 0, 0, 1, 1)
    org.write(TABLE.replace("05-01,", "05-01,Ops"))
    run(org, "2026-04-01..2026-05-31")
    assert figures(org) == FAILING
    run(org, "2026-05-01..2026-09-30")
    assert (figures(org), still_failing(org), still_failing(org, then)) == (PASSING, [], [failed])


def test_pages_and_exports_show_a_failure_beside_the_pass_of_another_period(org):
    run(org, "2026-Q2"), org.restore(), run(org, "2026-Q1")
    reader = Reader(org.owner)
    for path in ("~", "~/tests?verdict=failed", "~/controls?tests=failed", "~/audit/as-of?show=tests&status=failed"):
        assert "Still failing for 2026-Q2" in reader.open(path).text, path
    for path in ("~/tests?verdict=passed", "~/controls?tests=passed", "~/readiness?figure=executed_passing"):
        assert not reader.open(path).page.select("main tbody a"), path
    assert "No pass has cleared its failure for 2026-Q2." in reader.open("~/tests/AT-1").text
    assert reader.page.select_one("nav a[href$='/tests'] .count").get_text().startswith("1")
    for content, said in (("tests", "for 2026-Q2"), ("controls", "AT-1")):
        [row] = csv.DictReader(io.StringIO(org.owner.send("POST", "/exports", {"content": content}).text))
        assert (row["latest_verdict"], row["still_failing"]) == ("passed", said)
    org.owner.patch("", {"archived": True})
    assert observed(org, "safeguard_lifted")[-1].endswith("These tests were failing: AT-1.")


@pytest.mark.parametrize(("rows", "is_cleared"), [(ALL, True), (ROWS, False)])
def test_reviews_lists_and_the_auditors_report_agree_on_a_failure_with_no_period(org, rows, is_cleared):
    org.owner.patch("/agent-tests/AT-1", {"procedure": procedure(ALL)})
    run(org, None)
    org.owner.patch("/agent-tests/AT-1", {"procedure": procedure(rows, "id > 0")})
    run(org, "2026-Q1")
    assert figures(org) == (PASSING if is_cleared else FAILING)
    assert bool(org.owner.post(REVIEWS)["warnings"]) != is_cleared
    org.clock.stopped_at += timedelta(minutes=1)
    org.owner.call("DELETE", "/controls/C-1/tests/AT-1")
    assert bool(observed(org, "unmapped_after_failure")) != is_cleared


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
    assert (figures(org), still_failing(org)) == ((0, 0, 0, 0, 0), [])
    run(org, "2026-Q3")
    assert (figures(org), still_failing(org)) == (FAILING, [passed])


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


@pytest.mark.parametrize(
    ("rows", "passed_for", "is_observed"), [(ROWS, "2026-Q1", True), (ROWS, "now", False), (ALL, "2026-Q1", False)]
)
def test_a_failed_draft_with_no_period_outlasts_a_pass_for_another_time(org, rows, passed_for, is_observed):
    org.owner.patch("/agent-tests/AT-1", {"procedure": procedure(ALL)})
    org.clock.stopped_at += timedelta(minutes=1)
    org.write(TABLE + f"4,{org.clock.stopped_at:%Y-01-01},Ops\n")
    org.perform_only(org.owner.post("/agent-tests/AT-1/draft-runs", {})["id"])
    org.owner.patch("/agent-tests/AT-1", {"procedure": procedure(rows, "id > 0")})
    passed = run(org, passed_for.replace("now", str(org.clock.stopped_at.year)))
    assert org.owner.get(f"~/runs/{passed}")["verdict"] == "passed"
    before = len(observed(org, "changed_after_failure"))
    org.clock.stopped_at += timedelta(minutes=1)
    org.owner.patch("/agent-tests/AT-1", {"procedure": procedure(rows, "id >= 0")})
    assert len(observed(org, "changed_after_failure")) - before == is_observed
