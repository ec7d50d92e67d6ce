"""What a release's stores hold. Each step does something as a user would, and names the things that it has stored."""

from contextlib import closing
from datetime import timedelta
from uuid import UUID

from adapters.keys import rotate_keys
from application.attempts import requeue_abandoned
from application.runs.execute_run import claim
from application.webhooks.deliver_webhook import deliver_webhook
from domain.webhooks.webhook import FAILING_AFTER
from tests.support.agent import AgentSet, case, judged, mentions, user_says
from tests.support.audit import sql
from tests.support.calibration import a_case, calibrated
from tests.support.documents import pdf, workbook, zipped
from tests.support.drafts import start_draft
from tests.support.github import GitHub
from tests.support.judges import carefully, each, incidents, judge, yes
from tests.support.leavers import leavers, procedure
from tests.support.org import EVERY_OWNED, OWNED, UNOWNED, WORDS
from tests.support.pages import Reader
from tests.support.providers import events, response, response_events
from tests.support.scripted_model import Raw, call, finding, message, says, submit, use
from tests.support.sign_in import Visitor
from workers.periodic.clean_vault import clean_vault
from workers.periodic.sign_checkpoints import publish_checkpoints
from workers.periodic.trigger_jobs import flag_all_stale_controls
from workers.periodic.watch_exceptions import ExceptionWatcher

STEPS = []
REPEATED = {"route": "/sources", "body": {"name": "once", "kind": "push"}, "headers": {"Idempotency-Key": "once"}}


def step(function):
    """It gets a `Keeper` with a `model` and an `agent`, and may give routes. Each GET at or under one is recorded."""
    STEPS.append(function)
    return function


@step
def people_and_tokens(org):
    org.editor = org.member("editor", name="Editor", grants=["read_log"])
    org.admin.patch(f"/people/{org.editor.id}", {"grants": ["read_log", "see_cost"]})
    auditor = org.member(None, auditor_until=(org.clock() + timedelta(days=30)).isoformat())
    org.admin.patch(f"/people/{auditor.id}", {"auditor_until": (org.clock() + timedelta(days=60)).isoformat()})
    account = org.admin.post("/service-accounts", {"name": "CI"})["id"]
    org.admin.call("DELETE", f"/tokens/{org.admin.post('/tokens', {'service_account': account})['id']}")
    org.admin.patch("/notifications/preferences", {"channels": {"run_error": ["inbox"]}})
    org.editor.patch("~/notifications/preferences", {"teams_webhook": "https://teams.invalid/workflows/1?sig=secret"})
    link = org.admin.post(f"/people/{auditor.id}/invitations")["link"]
    Visitor().accept(link).sign_in(email=auditor.get("~/me")["email"])
    return ["~", "", f"~/people/{auditor.id}", f"~/tokens?person={account}"]


@step
def sources_and_controls(org):
    owner = org.owner
    owner.post("/sources", {"name": "tickets", "kind": "upload", "empty_values": ["?"]})
    owner.call("PUT", "/sources/tickets/files/incidents.csv", UNOWNED.encode())
    owner.post("/sources", {"name": "docs", "kind": "upload"})
    documents = {
        "card.md": "# Model card\n\nA person may overturn each décision.\n",
        "policy.pdf": pdf("Incidents are reviewed weekly."),
        "risks.xlsx": workbook({"Risks": [["id", "score"], ["R1", 3]]}),
    }
    owner.call("PUT", "/sources/docs/files", zipped(documents))
    owner.post("/sources", {"name": "alerts", "kind": "http", "url": org.agent.url, "token": "a-throwaway-token"})
    owner.patch("/sources/alerts", {"enabled": False})
    owner.post("/controls", {"code": "C-1", "name": "Incidents have owners", "status": "executed"})
    owner.post("/imports?file=controls.csv", b"code,name,description\nC-2,People oversee it,Imported.\n")
    owner.patch("/controls/C-2", {"name": "Human oversight", "assignee": org.editor.id})
    owner.post("/requirements", {"code": "R-1", "name": "Watching", "controls": ["C-1"], "status": "fulfilled"})
    owner.patch("/requirements/R-1", {"name": "Monitoring", "description": "After release."})
    return ["/sources/alerts", "/sources/docs", "/controls/C-1", "/controls/C-2", "/requirements/R-1"]


@step
def a_procedure_fails_its_control_and_a_review_restores_it(org):
    org.add_test(objective="Find the owners, for @C-1.", sources=["tickets"])
    failed = org.run()["id"]
    dispute = org.editor.post(f"~/runs/{failed}/disputes", {"reason": "INC-2 was a drill."})["id"]
    org.owner.post(f"~/runs/{failed}/disputes/{dispute}/reject", {"comment": "Drills count."})
    org.owner.call("PUT", "/sources/tickets/files/incidents.csv", OWNED.encode())
    passed = org.run()["id"]
    org.restore()
    file = f"~/runs/{failed}/file?path=tickets/incidents.csv"
    return ["/agent-tests/AT-1", "/tests/AT-1", f"~/runs/{failed}", f"~/runs/{passed}", file]


@step
def the_agent_judges_in_two_trials_and_then_gives_up(org):
    org.admin.patch("/organization", {"monthly_token_limit": 600})
    org.owner.post("/agent-tests", WORDS | {"name": "People oversee it", "controls": ["C-2"], "trials": 2})
    quotes = [
        {"kind": "quote", "path": "docs/card.md", "text": "may overturn each décision"},
        {"kind": "quote", "path": "docs/policy.pdf", "text": "reviewed weekly"},
    ]
    checks = [
        EVERY_OWNED,
        {"kind": "value", "sql": 'select max(score) from "docs/risks.xlsx"', "op": "lt", "threshold": 5},
        {"kind": "search", "path": "docs/*.md", "pattern": "TODO", "expect": "none"},
    ]
    findings = finding("met", *quotes), finding("met", *checks, criterion="Nothing is left open")
    org.model.play(use("read_file", path="docs/card.md"), submit(*findings))
    judgement = org.run("AT-2")
    assert judgement["verdict"] == "passed", judgement
    org.admin.patch("/organization", {"monthly_token_limit": 1_000_000})
    org.owner.patch("/agent-tests/AT-2", {"trials": None, "owner": org.editor.id})
    org.model.play({"type": "message", "content": [], "stop_reason": "refusal"})
    errored = org.run("AT-2")["id"]
    org.owner.post("/agent-tests/AT-2/archive")
    return ["/agent-tests/AT-2", "/agent-tests/AT-2/versions/1", f"~/runs/{judgement['id']}", f"~/runs/{errored}"]


@step
def a_change_waits_for_a_second_person(org):
    org.admin.patch("/organization", {"approve_test_changes": True})
    for criteria, decision in (("Passed if most have one.", "reject"), ("Passed if any has one.", None)):
        change = org.owner.patch("/agent-tests/AT-1", {"pass_criteria": criteria})["pending_change"]["id"]
        if decision:
            org.editor.post(f"/tests/AT-1/changes/{change}/{decision}", {"comment": "Too loose."})


@step
def a_job_runs_a_metric_test_and_its_control_goes_stale(org):
    owner = org.owner
    owner.post("/sources", {"name": "evaluation", "kind": "push"})
    metric = {"name": "AUC", "source": "evaluation", "metric": "auc", "op": "gte", "threshold": 0.8}
    owner.post("/metric-tests", metric | {"controls": ["C-2"]})
    owner.patch("/metric-tests/T-1", {"lookback": "7d", "owner": org.editor.id})
    owner.post(
        "/jobs", {"name": "Nightly", "tests": ["T-1"], "schedule": "daily at 02:30", "timezone": "Europe/Berlin"}
    )
    org.clock.ahead += timedelta(days=2)
    flag_all_stale_controls(org.services)
    org.finish(owner.items("/tests/T-1/runs")[0]["id"])
    flag_all_stale_controls(org.services)
    owner.post("/sources/evaluation/values", {"values": [{"metric": "auc", "value": 0.87}]})
    run = org.run("T-1")["id"]
    flag_all_stale_controls(org.services)
    owner.patch("/jobs/J-1", {"name": "Each night"})
    owner.post("/jobs", {"name": "Hourly", "tests": ["T-1"], "schedule": "hourly"})
    owner.call("DELETE", "/jobs/J-2")
    owner.post("/metric-tests", metric | {"name": "Former"})
    owner.post("/metric-tests/T-2/archive")
    return ["/metric-tests/T-1", "/metric-tests/T-1/versions/1", "/jobs/J-1", f"~/runs/{run}"]


@step
def changes_to_a_basis_wait_for_a_second_person(org):
    owner = org.owner
    owner.patch("/metric-tests/T-1", {"controls": ["C-2", "C-1"]})
    org.admin.patch("/organization", {"approve_basis_changes": True})
    value = {"metric": "auc", "time": (org.clock() - timedelta(hours=1)).isoformat()}
    for number in (0.79, 0.81):
        owner.post("/sources/evaluation/values", {"values": [value | {"value": number}]})
    owner.patch("/jobs/J-1", {"schedule": "monthly"})
    overwrite, schedule = (one["pending_change"]["id"] for one in owner.items("/changes") if "pending_part" in one)
    org.editor.post(f"/tests/T-1/changes/{overwrite}/approve", {"comment": "The first was of another model."})
    org.editor.post(f"/tests/T-1/changes/{schedule}/reject")
    owner.patch("/jobs/J-1", {"paused": True})
    org.admin.patch("/organization", {"approve_basis_changes": False})


@step
def a_set_of_conversations_regresses(org):
    owner, agent, agent_set = org.owner, org.agent, AgentSet(org, org.agent)
    expectation = {"kind": "meets_expectation", "expectation": "It names a way."}
    tests = case("Refund", mentions("transfer"), messages=["Hello", "Refund?"]), case("Way", expectation), case("Gone")
    agent_set.set_up(*tests, versions=["v1", agent.version("v2", changelog="Shorter.", token="a-throwaway-token")])
    owner.call("DELETE", "/test-sets/S-1/tests/3")
    owner.call("PUT", "/test-sets/S-1/order", {"numbers": [2, 1]})
    owner.patch("/test-sets/S-1", {"concurrency": 2})
    org.model.play(judged("yes", "By"))
    agent.respond = lambda version, _: "By bank transfer." if version == "v1" else "By cash."
    runs = [agent_set.run(version=version) for version in ("v1", "v2")]
    assert [run["passed"] for run in runs] == [2, 1], runs
    owner.post("/agents/support/versions", agent.version("v2", changelog="Shorter.", token="another-throwaway-token"))
    owner.patch("/agents/support", {"current": "v1"})
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    [chat] = owner.post("/agents/support/chats", {"messages": messages})["chats"]
    owner.call("PUT", f"/chats/{chat}/replies/1", {"thumb": "down"})
    owner.post("/test-sets", {"name": "Former", "agent": "support"})
    owner.call("DELETE", "/test-sets/S-2")
    owner.post("/agents", {"name": "sales", "versions": [agent.version("v1")]})
    owner.post("/agents/sales/versions", agent.version("v1", changelog="The first."))
    owner.patch("/agents/sales/versions/v1/credentials", {"token": "a-throwaway-token"})
    owner.patch("/agents/sales", {"name": "shop"})
    for action in ("archive", "restore", "archive"):
        owner.post(f"/agents/shop/{action}")
    of_runs = [f"~/set-runs/{runs[0]['id']}", f"~/set-runs/{runs[1]['id']}/results/1"]
    return ["/agents/support", "/agents/sales", f"/chats/{chat}", "/test-sets/S-1", "/test-sets/S-1/tests/1", *of_runs]


@step
def a_streaming_agent_reasons_and_is_blocked(org):
    version = {"name": "v1", "kind": "openai_responses", "url": org.agent.url, "model": "bot", "stream": True}
    org.owner.post("/agents", {"name": "guarded", "versions": [version | {"extra_body": {"top_p": 1}}]})
    code = org.owner.post("/test-sets", {"name": "Safety", "agent": "guarded"})["code"]
    org.owner.post(f"/test-sets/{code}/tests", case("Fuse", mentions("fuse", negate=True)))
    org.agent.play(events(*response_events(response(incomplete="content_filter"), "<think>Hm.</think>First")))
    run = AgentSet(org, org.agent).finish(org.owner.post(f"/test-sets/{code}/runs", {}, expect=202)["id"])
    assert run["passed"] == 1, run
    return ["/agents/guarded", f"~/set-runs/{run['id']}"]


@step
def the_assistant_proposes_and_its_model_is_calibrated(org):
    reason, check = {"reason": "It is missing."}, {"checks": [mentions("bank")]}
    new = {"name": "Fee", "messages": ["Is there a fee?"], **check}
    calls = [
        call("get_test", code="AT-1"),
        call("propose_agent_test", **WORDS | reason | {"name": "Proposed"}),
        call("propose_conversation_tests", agent="support", set="S-1", tests=[new], **reason),
        call("propose_checks", set="S-1", number=1, **check | reason),
    ]
    org.model.play(
        message(*calls), use("propose_rewording", test="AT-1", objective="Find them.", **reason), says("See AT-1.")
    )
    org.owner.post(f"/tests/AT-1/changes/{org.owner.get('/agent-tests/AT-1')['pending_change']['id']}/withdraw")
    answer = org.owner.post("/questions", {"question": "What is missing?"})
    approved, rejected, *_ = routes = [f"/proposals/{one['id']}" for one in answer["proposals"]]
    assert len(routes) == 4, answer
    org.editor.post(f"{approved}/approve")
    org.editor.post(f"{rejected}/reject")
    org.model.play(
        use("propose_conversation_tests", agent="support", set="Fees", tests=[new, new | {"name": "Tax"}], **reason),
        says("Two."),
    )
    [of_two] = org.owner.post("/questions", {"question": "What else?"})["proposals"]
    routes.append(f"/proposals/{of_two['id']}")
    org.editor.post(f"{routes[-1]}/approve-parts", {"parts": [2]})
    org.owner.patch("/agent-tests/AT-1", {"pass_criteria": "Passed if any has one."})
    org.model.play(submit(finding("met", EVERY_OWNED | {"holds": "id is not null"})))
    org.stop_workers()
    calibration = calibrated(org, [a_case(), a_case("failed", UNOWNED, "2")])
    return [*routes, f"/threads/{answer['thread']}", f"~/calibrations/{calibration.id}"]


@step
def items_are_judged_and_two_people_settle_an_unsure_one(org):
    def act(action, by, settlement):
        body = {"version": settlement["version"], "comment": "Read again."}
        return by.post(f"~/settlements/{settlement['id']}/{action}", body)

    org.admin.patch("/organization", {"four_eyes": True})
    org.owner.call("PUT", "/sources/tickets/files/causes.csv", incidents(3, bad=[2]).encode())
    check = each(rows='select id, root_cause from "tickets/causes.csv"')
    code = org.add_test(name="Causes", controls=[], procedure=[{"criterion": "Each says why", "evidence": [check]}])
    org.model.play(judge(lambda text, batch: yes(text) if len(batch) == 1 else carefully(text)))
    unsure = org.run(code)["id"]
    settled = org.owner.post(f"~/runs/{unsure}/items/1/settlement", {"answer": "no", "reason": "It names no cause."})
    settled = act("approve", org.editor, settled)
    failed = org.run(code)
    assert failed["verdict"] == "failed", failed
    settled = act("reject", org.editor, act("withdraw", org.owner, settled))
    act("approve", org.editor, act("withdraw", org.owner, settled))
    org.admin.patch("/organization", {"four_eyes": False})
    return [f"~/runs/{unsure}", f"~/runs/{unsure}/items/1", f"~/runs/{failed['id']}", f"~/settlements/{settled['id']}"]


@step
def exceptions_are_followed_and_waived_and_a_run_is_cancelled(org):
    def waive(number, until):
        body = {"reason": "Kept for a legal case.", "until": until}
        return org.owner.post(f"/exceptions/{code}-E{number}/waivers", body)["id"]

    def run(content):
        org.owner.call("PUT", "/sources/tickets/files/leavers.csv", content.encode())
        return org.run(code)["id"]

    org.admin.patch("/organization", {"four_eyes": True})
    code = org.add_test(name="Leavers", controls=[], procedure=procedure())
    run(leavers([1, 2, 3]))
    org.owner.patch(f"/exceptions/{code}-E2", {"owner": org.editor.id, "due": "2020-01-01", "link": "OPS-17"})
    org.editor.post(f"/exceptions/{code}-E2/comments", {"text": "IT knows."})
    ExceptionWatcher(org.services).step()
    org.editor.post(f"/waivers/{(waiver := waive(1, '2900-01-01'))}/approve")
    org.editor.post(f"/waivers/{waive(3, '2900-01-01')}/reject")
    passed = run(leavers([1], closed=[2]))
    org.admin.patch("/organization", {"four_eyes": False})
    org.stop_workers()
    org.owner.post(f"~/runs/{(cancelled := org.request(code))}/cancel")
    return [f"~/runs/{passed}", f"~/runs/{cancelled}", f"/waivers/{waiver}", f"/exceptions/{code}-E2"]


@step
def a_token_for_drafts_tries_a_file(org):
    token = org.admin.post("/tokens", {"name": "Pull requests", "draft_only": True})["token"]
    run = org.finish(start_draft(org, token))
    assert run["verdict"] == "passed", run
    return [f"~/runs/{run['id']}"]


@step
def a_review_with_evidence_is_overdue_and_approved_over_a_failing_test(org):
    owner = org.owner
    owner.post("/controls", {"code": "RV-1", "name": "Access is recertified", "review_interval_days": 1})
    owner.post("/requirements", {"code": "RV-R", "name": "Access", "controls": ["RV-1"], "status": "fulfilled"})
    metric = {"name": "Recertified", "source": "evaluation", "metric": "recertified", "op": "gte", "threshold": 1}
    org.clock.ahead += timedelta(days=1)
    flag_all_stale_controls(org.services)
    owner.post("/sources/evaluation/values", {"values": [{"metric": "recertified", "value": 0.5}]})
    run = org.run(owner.post("/metric-tests", metric | {"controls": ["RV-1"]})["code"])["id"]
    evidence = {"attachments": [{"name": "sign-off.txt", "data": "U2lnbmVkLg=="}], "runs": [run]}
    review = f"/controls/RV-1/reviews/{owner.post('/controls/RV-1/reviews', evidence)['id']}"
    assert org.editor.post(f"{review}/approve")["warnings"]
    owner.patch("/requirements/RV-R", {"status": "fulfilled"})
    org.restore("RV-1", "not_executed")
    # Or the answers would depend on the day on which this store is opened.
    owner.patch("/controls/RV-1", {"review_interval_days": None})
    return ["/controls/RV-1", review, "/requirements/RV-R"]


@step
def a_webhook_is_called(org):
    kept, removed = (org.admin.post("/webhooks", {"url": org.agent.url})["id"] for _ in range(2))
    org.admin.call("DELETE", f"/webhooks/{removed}")
    ports = {name: getattr(org.services, name) for name in ("deliveries", "log", "webhook_sender")}
    org.agent.play(Raw(500, {}))
    for _ in range(FAILING_AFTER):
        deliver_webhook(org.services.app, UUID(kept), **ports)
        paused = org.services.deliveries.progress(UUID(kept))
        org.services.deliveries.advance(UUID(kept), paused, paused.model_copy(update={"not_before": None}))
    org.agent.play(Raw(200, {}))
    while deliver_webhook(org.services.app, UUID(kept), **ports):
        pass
    org.admin.post(f"/notifications/read?only={org.admin.items('/notifications')[0]['seq']}")
    # Something else may listen on that port by the time that this store is opened.
    org.admin.patch(f"/webhooks/{kept}", {"enabled": False})
    return [f"~/webhooks/{kept}"]


@step
def a_run_and_a_person_are_erased(org):
    admin, leaver = org.admin, org.member("viewer")
    run = org.run()["id"]
    admin.call("DELETE", f"/holds/{admin.post('/holds', {'reason': 'An inquiry.'})['id']}")
    admin.post(f"/people/{leaver.id}/deactivate")
    for order in ({"kind": "run", "run": run}, {"kind": "person", "person": leaver.id}):
        admin.post("/erasures", order | {"reason": "Asked for."})
    admin.post("/holds", {"reason": "A claim.", "covers": org.editor.id})
    # For an AI System with no runs, so that nothing expires with the years.
    admin.call(
        "PUT", "/retention", {"days": None, "ai_systems": {admin.post("/ai-systems", {"name": "Idle"})["id"]: 30}}
    )
    return [f"~/runs/{run}"]


@step
def a_job_tests_a_period_and_its_runs_are_exported(org):
    rows = 'select * from "tickets/incidents.csv" where period_end() < as_of()'
    check = {"kind": "every", "rows": rows, "holds": "id is not null"}
    test = org.add_test(name="Closed periods", controls=[], procedure=[{"criterion": "Ids", "evidence": [check]}])
    new = {"name": "Year end", "tests": [test], "schedule": "monthly", "period": "previous_year", "paused": True}
    archived = org.add_test(name="No longer needed", controls=[])
    job = org.owner.post("/jobs", new | {"tests": [test, archived]})["code"]
    org.owner.post(f"/agent-tests/{archived}/archive")
    run = org.finish(org.owner.post(f"/jobs/{job}/runs", {"period": "2025-Q3"})["runs"][test])["id"]
    org.owner.post("/exports", {"content": "oscal", "period": "2025-Q3"})
    return [f"/jobs/{job}", f"~/runs/{run}"]


@step
def a_job_runs_a_set_with_a_simulated_user_and_then_its_metric_test(org):
    owner = org.owner
    code = owner.post("/test-sets", {"name": "Played", "agent": "support"})["code"]
    user = {"goal": "Get the money back.", "manner": "Curt.", "max_turns": 3}
    owner.post(f"/test-sets/{code}/tests", case("Insists", mentions("transfer"), user=user))
    owner.post("/sources", {"name": "pass-rates", "kind": "test_sets"})
    metric = {"name": "Played well", "source": "pass-rates", "metric": code, "op": "gte", "threshold": 1}
    test = owner.post("/metric-tests", metric)["code"]
    new = {"name": "Conversations", "test_sets": [code], "tests": [test], "schedule": "daily", "paused": True}
    job = owner.post("/jobs", new)["code"]
    org.agent.play("By bank transfer.")
    org.model.play(user_says("How?"), user_says())
    firing = owner.post(f"/jobs/{job}/runs")
    run = firing["runs"][test]
    assert org.finish(run)["verdict"] == "passed"
    return [f"/jobs/{job}", f"/test-sets/{code}/tests/1", f"~/set-runs/{firing['set_runs'][code]}", f"~/runs/{run}"]


@step
def a_guard_keeps_its_known_values_in_the_vault(org):
    rows, holds = 'select * from "tickets/incidents.csv"', """"id" is null or "id" in ('INC-1', 'INC-2')"""
    known = {"criterion": "Known", "guard": True, "evidence": [{"kind": "every", "rows": rows, "holds": holds}]}
    ids = {"criterion": "Ids", "evidence": [{"kind": "every", "rows": rows, "holds": "id is not null"}]}
    test = org.add_test(name="Known ids", controls=[], procedure=[ids, known])
    return [f"/agent-tests/{test}", f"~/runs/{org.run(test)['id']}/report"]


@step
def an_editor_sets_a_procedure_aside_and_the_owners_are_asked(org):
    test = org.add_test(name="Reworded", controls=[])
    org.editor.patch(f"/agent-tests/{test}", {"objective": "Find each owner."})
    return [f"/agent-tests/{test}"]


@step
def a_github_source_reads_only_recent_pull_requests(org):
    check = {"kind": "every", "rows": 'from "pulls/reviews.jsonl"', "holds": "state = 'APPROVED'"}
    with closing(GitHub(3)) as github:
        org.owner.post("/sources", {"name": "pulls", **github.source, "since": "2020-01-03"})
        procedure = [{"criterion": "Approved", "evidence": [check]}]
        report = org.run(org.add_test(name="Reviews", controls=[], sources=["pulls"], procedure=procedure))
    org.owner.patch("/sources/pulls", {"enabled": False})
    return ["/sources/pulls", f"~/runs/{report['id']}/report"]


@step
def a_regression_is_confirmed_and_bisected(org):
    code = org.owner.post("/test-sets", {"name": "Measured", "agent": "support"})["code"]
    org.owner.post(f"/test-sets/{code}/tests", case("Refund", mentions("transfer")))
    org.agent.respond = lambda version, _: "By bank transfer." if version == "v1" else "By cash."
    steps = [
        ("runs", {"version": "v1"}),
        ("runs", {"version": "v2"}),
        ("confirm", {"baseline": "v1", "candidate": "v2"}),
        ("bisect", {"test": 1, "good": "v1", "bad": "v2"}),
    ]
    *_, confirmed, bisected = (
        AgentSet(org, org.agent).finish(org.owner.post(f"/test-sets/{code}/{action}", asked, expect=202)["id"])
        for action, asked in steps
    )
    assert bisected["bisected"]["culprit"] == "v2", bisected
    return [f"~/set-runs/{confirmed['id']}", f"~/set-runs/{bisected['id']}"]


@step
def a_large_log_grows_and_its_run_is_taken_over(org):
    """Its versions share their pieces in the vault."""
    org.owner.post("/sources", {"name": "gateway", "kind": "upload"})
    check = {"kind": "search", "path": "gateway/*.log", "pattern": "denied", "expect": "none"}
    test = org.add_test(
        name="None denied", controls=[], sources=["gateway"], procedure=[{"criterion": "Allowed", "evidence": [check]}]
    )
    runs = []
    for lines in (6_000, 6_100):
        log = "".join(f"request {number} for a score was allowed by the gateway\n" for number in range(lines))
        org.owner.call("PUT", "/sources/gateway/files/requests.log", log.encode())
        org.stop_workers()
        runs.append(run := org.request(test))
        for command in (claim, requeue_abandoned):
            org.services.app.execute(org.actor, command, UUID(run))
        assert org.finish(run)["verdict"] == "passed"
    return ["/sources/gateway", *(f"~/runs/{run}" for run in runs)]


@step
def an_agents_pass_has_no_second_examiner(org):
    org.admin.patch("/organization", {"second_examiner": False})
    test = org.owner.post("/agent-tests", WORDS | {"name": "Examined once", "sources": ["tickets"]})["code"]
    org.model.play(submit(finding("met", EVERY_OWNED)))
    run = org.run(test)
    assert run["verdict"] == "passed", run
    org.admin.patch("/organization", {"second_examiner": True})
    return [f"~/runs/{run['id']}"]


@step
def a_waiver_lapses_and_a_leavers_work_is_handed_over(org):
    leaver = org.member("editor")
    org.owner.call("PUT", "/sources/tickets/files/leavers.csv", leavers([1, 2]).encode())
    test = org.add_test(name="Waived for a day", controls=[], procedure=procedure(), owner=leaver.id)
    org.run(test)
    org.owner.patch(f"/exceptions/{test}-E2", {"owner": leaver.id})
    org.owner.patch("/controls/RV-1", {"assignee": leaver.id})
    until = org.clock() + timedelta(days=1)
    waiver = org.owner.post(f"/exceptions/{test}-E1/waivers", {"reason": "Until Friday.", "until": until.isoformat()})
    for _ in ("reminded", "lapsed"):
        org.clock.ahead += timedelta(hours=13)
        ExceptionWatcher(org.services).step()
    org.admin.post(f"/people/{leaver.id}/deactivate", {"successor": org.editor.id})
    return [f"/waivers/{waiver['id']}", f"/exceptions/{test}-E1", f"/exceptions/{test}-E2"]


@step
def things_are_renamed_archived_and_restored(org):
    owner = org.new_system(org.admin, "Pilot")
    owner.patch("", {"name": "First pilot", "attributes": {"risk class": "high"}})
    owner.post("/sources", {"name": "old", "kind": "upload"})
    for action in ("archive", "restore", "archive"):
        owner.post(f"/sources/old/{action}")
    for archived in (True, False, True):
        owner.patch("", {"archived": archived})
    org.admin.patch("/organization", {"name": "Bank plc"})
    assert org.admin.send("POST", "/portfolio/exports").is_success
    return [f"~{owner.base}", f"~{owner.base}/sources/old"]


@step
def a_control_has_frameworks_and_attributes(org):
    org.owner.post("/imports?file=iso.csv&framework=ISO+42001", b"code,name,Frequency\nFW-1,Logs are kept,monthly\n")
    return ["/controls/FW-1", "/control-groups?group_by=attribute:frequency"]


@step
def a_checkpoint_is_refused_until_an_altered_event_is_put_right(org):
    org.stop_workers()
    org.owner.patch("/controls/FW-1", {"name": "Logs are kept for a year"})
    org.services.views.catch_up()
    [(seq, state)] = sql(org, "log", "select seq, state from tieout_events order by seq desc limit 1")
    [(trigger,)] = sql(org, "log", "select sql from sqlite_master where name = 'tieout_events_no_update'")

    def store(content):
        update = "update tieout_events set state = ? where seq = ?", (content, seq)
        sql(org, "log", "drop trigger tieout_events_no_update", update, trigger)

    store(state + b" ")
    publish_checkpoints(org.services)
    store(state)


@step
def the_keys_are_rotated_and_a_checkpoint_is_signed(org):
    rotate_keys(org.settings.keys_path)
    org.owner.post("/controls/C-2/reviews", {"status": "out_of_scope", "reason": "Sealed with the second key."})
    publish_checkpoints(org.services)
    clean_vault(org.services)
    return ["~/audit/proofs/inclusion?seq=7", "~/audit/proofs/consistency?earlier=7"]


@step
def a_preview_a_verification_and_first_answers_are_remembered(org):
    Reader(org.owner).open("~/sources/docs").open("~/audit/export").send("verify_now")
    org.owner.post(**REPEATED)
