"""Runs for a period: Jobs, lists, exports, bundles and pages."""

import csv
import hashlib
import io
import json
from datetime import UTC, datetime
from uuid import UUID

import pytest

from application.audit.bundle import layout
from domain.controls.control import Control
from domain.controls.review import ReviewRequested
from domain.controls.status import ControlStatus
from tests.support.audit import Audit
from tests.support.pages import Reader
from workers.periodic.trigger_jobs import trigger_due_jobs

INCIDENTS = "id,opened,owner\n1,2026-06-29,Ops\n2,2026-07-01,\n3,2026-08-15,Ops\n4,2026-09-30,Risk\n5,2026-10-01,Ops\n"
ROWS = 'select * from "tickets/incidents.csv" where opened >= period_start() and opened < period_end()'
PROCEDURE = [{"criterion": "Owned", "evidence": [{"kind": "every", "rows": ROWS, "holds": "owner is not null"}]}]
Q3 = {"start": "2026-07-01T00:00:00Z", "end": "2026-10-01T00:00:00Z"}


def at(org, *moment):
    org.clock.stopped_at = datetime(*moment, tzinfo=UTC)
    org.renew_token()


@pytest.fixture
def org(org):
    org.write(INCIDENTS)
    org.add_test(procedure=PROCEDURE)
    at(org, datetime.now(UTC).year + 1, 1, 5)
    return org


def run(org, period, code="AT-1"):
    org.perform_only(started := org.request(code, period=period))
    if org.owner.get(f"~/runs/{started}")["verdict"] == "failed":
        org.enforce(started)
    return started


def export(org, content, **order):
    answer = org.owner.send("POST", "/exports", {"content": content, **order})
    assert answer.status_code == 200, answer.text
    return answer


def events_in(files):
    return [json.loads(json.loads(line)["event"]) for line in files[layout.SELECTION].splitlines()]


def runs_in(files):
    return [one["subject"] for one in events_in(files) if one["type"] == "tieout.run.requested.v1"]


@pytest.mark.both_setups
def test_lists_and_exports_select_the_runs_that_tested_any_part_of_a_period(org):
    _, july, quarter, _, _ = (run(org, period) for period in ("2026-Q2", "2026-07", Q3, "2026-10", None))
    draft = org.owner.post("/agent-tests/AT-1/draft-runs?period=2026-Q3")
    assert draft["period"] == Q3
    for route in ("/runs", "/tests/AT-1/runs"):
        listed = org.owner.items(f"{route}?period=2026-Q3")
        assert [one["id"] for one in listed] == [quarter, july] and listed[0]["period"] == Q3
        assert len(org.owner.items(route)) == 5
        assert [one["id"] for one in org.owner.items(f"{route}?period=2026&draft=true")] == [draft["id"]]
        assert "2026-Q3" in org.owner.send("GET", f"{route}?period=Q3").text
    answer = export(org, "runs", period="2026-Q3")
    rows = list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))
    assert [(row["run"], row["period"]) for row in rows] == [(july, "2026-07"), (quarter, "2026-Q3")]
    assert "Tieout-Notice" not in answer.headers
    org.member(None).get("/runs", expect=404)
    org.owner.post("/exports", {"content": "runs", "period": "2026", "since": "2026-01-01"}, expect=422)


def test_oscal_satisfies_a_control_only_when_passes_cover_the_whole_period(org):
    def state():
        [finding] = export(org, "oscal", period="2026-Q3").json()["assessment-results"]["results"][0]["findings"]
        return finding["target"]["status"]["reason"]

    run(org, "2026-08"), run(org, "2026-09")
    assert state() == "other"
    run(org, "2026-07"), run(org, "2026-09")
    assert state() == "fail"
    org.write(INCIDENTS.replace("07-01,", "07-01,Ops"))
    run(org, "2026-07")
    assert state() == "pass"


def test_the_auditors_report_of_a_period_has_what_happened_to_its_tests_after_its_end(org):
    run(org, "2026-07"), run(org, "2026-08")
    assert org.owner.items("/observations?period=2026-Q3&kind=rerun_until_green") == []
    run(org, "2026-Q3")
    at(org, org.clock().year, 1, 6)
    org.owner.patch(
        "/agent-tests/AT-1", {"procedure": json.loads(json.dumps(PROCEDURE).replace(">=", "> interval 9 day +"))}
    )
    run(org, "2026-Q3")
    assert "changed_after_failure" in [one["kind"] for one in org.owner.items("/observations?period=2026-Q3")]
    assert org.owner.items("/observations?period=2026-Q2") == []


def test_a_periods_bundle_has_its_runs_whenever_they_ran_and_what_followed_and_verifies(org):
    _, failed = run(org, "2026-Q2"), run(org, "2026-Q3")
    run(org, None)
    org.restore()
    audit = Audit(org)
    files = audit.export(period="2026-Q3")
    assert runs_in(files) == [failed] and "tieout.control.review_closed.v1" in {one["type"] for one in events_in(files)}
    assert json.loads(files[layout.MANIFEST]).items() >= {"period": Q3, "runs": 1}.items()
    assert b"2026-Q3" in files[layout.INDEX]
    result = audit.verify(files)
    assert (result.verified, result.checks, result.effects, result.period.words) == (True, 1, 1, "2026-Q3")
    assert audit.verify().verified


def test_the_same_check_is_verified_again_for_each_period_and_for_one_under_way(org):
    year = org.clock().year
    for period in ("2026-Q2", "2026-Q3", f"2026-08-01..{year}-01-31"):
        run(org, period)
    at(org, year, 2, 2)
    run(org, f"2026-08-01..{year}-01-31")
    assert [one["caution_count"] for one in org.owner.items("/runs")] == [0, 1, 0, 0]
    assert Audit(org).verify().failures == []


@pytest.mark.parametrize("claim", [{"period": Q3 | {"start": "2026-01-01T00:00:00Z"}}, {"period": None}, {"runs": 2}])
def test_a_manifest_that_claims_another_period_or_more_runs_fails_though_it_is_signed(org, claim):
    run(org, "2026-Q3")
    files = (audit := Audit(org)).export(period="2026-Q3")
    manifest = json.dumps(json.loads(files[layout.MANIFEST]) | claim).encode()
    seal = org.services.signer.sign(audit.organization, layout.seal_text(hashlib.sha256(manifest).hexdigest()))
    result = audit.verify(files | {layout.MANIFEST: manifest, layout.SEAL: str(seal).encode()})
    assert [failure.where for failure in result.failures] == [layout.MANIFEST]


@pytest.mark.parametrize("order", [{"period": "2026-Q2"}, {"since": "2100-01-01"}])
def test_a_partial_bundle_holds_the_runs_that_its_reviews_link_to(org, order):
    linked, _ = run(org, "2026-Q3"), run(org, "2026-10")

    def request_review(uow):
        control = uow.get(Control, Control.id_of(UUID(org.owner.base.split("/")[-1]), "C-1"))
        review = {"control": "C-1", "review": UUID(int=1), "status": ControlStatus.EXECUTED, "reason": None}
        uow.record(control, [ReviewRequested(**review, runs=(UUID(linked),))])

    org.services.app.execute(org.actor, request_review)
    files = (audit := Audit(org)).export(**order)
    assert runs_in(files) == [linked] and audit.verify(files).verified


def test_an_export_or_a_bundle_that_holds_no_run_says_so(org):
    run(org, "2026-Q3")
    for content in ("runs", "oscal", "set_results"):
        assert "holds no run" in export(org, content, period="2025").headers["Tieout-Notice"]
    assert "between those dates" in export(org, "runs", until="2026-09-30").headers["Tieout-Notice"]
    assert "No run tested 2025" in org.admin.send("POST", "/audit/bundles", {"period": "2025"}).headers["Tieout-Notice"]
    files = (audit := Audit(org)).export(period="2025")
    assert b"This bundle holds no run" in files[layout.INDEX]
    assert any("holds no run" in warning for warning in audit.verify(files).warnings)


def test_a_job_tests_the_period_before_its_slot_however_late_it_fires_and_a_metric_claims_none(org):
    year = org.clock().year
    org.owner.post("/sources", {"name": "evaluation", "kind": "push"})
    org.owner.post(
        "/metric-tests", {"name": "AUC", "source": "evaluation", "metric": "auc", "op": "gt", "threshold": 0}
    )
    new = {"name": "Close", "tests": ["AT-1", "T-1"], "schedule": "0 6 28 * *", "period": "The previous month"}
    assert org.owner.post("/jobs", new)["period"] == "previous_month"
    at(org, year, 2, 3)
    trigger_due_jobs(org.services)
    [firing] = org.owner.items("/jobs/J-1/runs")
    assert firing["period"] == {"start": f"{year - 1}-12-01T00:00:00Z", "end": f"{year}-01-01T00:00:00Z"}
    assert [org.owner.get(f"~/runs/{one}")["period"] for one in firing["runs"].values()] == [firing["period"], None]
    assert org.owner.post("/jobs/J-1/runs")["period"]["end"] == f"{year}-02-01T00:00:00Z"
    assert org.owner.post("/jobs/J-1/runs", {"period": "2026-Q3"})["period"] == Q3
    org.owner.post("/jobs/J-1/runs", {"period": "2900"}, expect=422)
    org.owner.patch("/jobs/J-1", {"period": "last week"}, expect=422)
    assert org.owner.patch("/jobs/J-1", {"name": "Month end"})["period"] == "previous_month"
    assert org.owner.patch("/jobs/J-1", {"period": "none"})["period"] is None


def test_a_metric_whose_query_uses_the_period_tests_it(org):
    queries = {"incidents": f"select count(*) from ({ROWS})"}
    org.owner.post("/sources", {"name": "counts", "kind": "query", "source": "tickets", "queries": queries})
    org.owner.post(
        "/metric-tests", {"name": "Few", "source": "counts", "metric": "incidents", "op": "lt", "threshold": 2}
    )
    found = [org.owner.get(f"~/runs/{run(org, period, 'T-1')}") for period in ("2026-Q3", "2026-Q2", None)]
    assert [one["verdict"] for one in found] == ["failed", "passed", "error"] and found[0]["period"] == Q3


def test_an_adopted_guard_asks_that_the_data_reach_the_periods_end_not_that_it_be_recent(org):
    [guard] = org.owner.get(f"~/runs/{(quarter := run(org, '2026-Q3'))}/procedure")["guards"]
    assert "days before the period's end" in guard["criterion"]
    org.owner.post("/agent-tests/AT-1/procedure/adopt", {"run": quarter, "guards": True})
    verdicts = [org.owner.get(f"~/runs/{run(org, period)}")["verdict"] for period in ("2026-Q2", "2026-Q4")]
    assert verdicts == ["passed", "error"]


def test_the_pages_run_list_schedule_and_export_by_period(org):
    reader = Reader(org.owner).open("~/tests/AT-1")
    assert "2026-Q3" in reader.send("run_for_period", {"period": "Q3"}, expect=422).text
    reader.send("run_for_period", {"period": "2026-q3"})
    for path in ("~/tests/AT-1?tab=results&", "~/audit/runs?"):
        assert "2026-Q3" in reader.open(f"{path}period=2026-08").page.tbody.get_text()
        assert "No run tested this period" in reader.open(f"{path}period=2025").text
    reader.open("~/new-job").send("create_job", {"name": "Close", "tests[]": "AT-1", "period": "previous_quarter"})
    assert f"for {org.clock().year - 1}-Q4" in reader.text
    reader.send("edit_job", {"period": ""})
    assert org.owner.get("/jobs/J-1")["period"] is None
    for action, typed in (("export", {"content": "runs"}), ("export_bundle", {})):
        assert "No run tested 2025" in reader.open("~/audit/export").send(action, typed | {"period": "2025"}).text
        assert "attachment" in reader.post(action, then="anyway").headers["Content-Disposition"]
        assert "attachment" in reader.post(action, {"period": "2026-Q3"}).headers["Content-Disposition"]
