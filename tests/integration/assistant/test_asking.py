"""The assistant over the API and the command line."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest

from application.assistant.tools import MOST_CHARACTERS
from tests.support.agent import mentions
from tests.support.org import WORDS, eventually, shared_app
from tests.support.pages import Reader
from tests.support.scripted_model import call, fault, message, says, use

REWORDING = {"test": "AT-1", "pass_criteria": "Passed if each has an owner.", "reason": "Clearer."}


def ask(person, model, *script, **more):
    model.play(*script, says("So it is."))
    return person.post("/questions", {"question": "How do things stand?", **more})


def propose(person, model, tool="propose_rewording", **change):
    [proposal] = ask(person, model, use(tool, **change or REWORDING))["proposals"]
    return f"/proposals/{proposal['id']}"


def refusal_of(person, model, tool, **arguments):
    assert ask(person, model, use(tool, **arguments))["proposals"] == []
    [result] = model.requests[-1]["messages"][-1]["content"]
    assert result["is_error"]
    return result["content"]


def test_it_reads_a_test_by_its_code_and_keeps_the_two_kinds_apart(org, model):
    org.add_test()
    org.owner.post("/sources", {"name": "evaluation", "kind": "push"})
    org.owner.post(
        "/metric-tests", {"name": "AUC", "source": "evaluation", "metric": "auc", "op": "gt", "threshold": 1}
    )
    org.perform_only(run := org.request())
    org.member("viewer").post(f"~/runs/{run}/disputes", {"reason": "INC-2 is a duplicate."})
    calls = [call("list_tests"), call("get_test", code="at-1"), call("get_test", code="T-1"), call("list_controls")]
    answer = ask(org.owner, model, message(*calls, call("list_requirements"), call("list_proposals")))

    listed, agent_test, metric_test, controls, requirements, _ = map(json.loads, model.told().split("\n"))
    assert [(one["code"], one["latest_verdict"], one["dispute"]) for one in listed["agent_tests"]] == [
        ("AT-1", "failed", "open: it should be passed")
    ]
    assert [(one["code"], one["latest_verdict"]) for one in listed["metric_tests"]] == [("T-1", "never run")]
    assert (agent_test["type"], agent_test["latest_run"]["id"], metric_test["type"]) == (
        "agent_test",
        run,
        "metric_test",
    )
    assert (controls["controls"][0]["code"], requirements["requirements"][0]["code"]) == ("C-1", "R-1")
    assert [(link["kind"], link["code"]) for link in answer["links"] if link["kind"] != "list"] == [
        ("agent_test", "AT-1"),
        ("run", None),
        ("metric_test", "T-1"),
    ]
    assert (answer["answer"], answer["error"]) == ("So it is.", None)


def test_it_is_told_of_a_failure_that_the_pass_of_another_period_left_open(org, model):
    rows = 'select * from "tickets/incidents.csv" where opened >= period_start() and opened < period_end()'
    org.write("id,opened,owner\n1,2025-02-01,Ops\n2,2025-05-01,\n")
    check = {"kind": "every", "rows": rows, "holds": "owner is not null"}
    org.add_test(procedure=[{"criterion": "Owned", "evidence": [check]}])
    org.perform_only(failed := org.request(period="2025-Q2"))
    org.perform_only(org.request(period="2025-Q1"))
    ask(org.owner, model, message(call("list_tests"), call("get_control", code="C-1"), call("get_test", code="AT-1")))

    listed, control, test = map(json.loads, model.told().split("\n"))
    assert test["latest_run"]["verdict"] == "passed"
    for one in (*listed["agent_tests"], *control["agent_tests"], test):
        assert one["still_failing"] == [f"No pass has cleared its failure for 2025-Q2, in run {failed}."]


def test_it_sees_and_proposes_only_what_the_asker_may(org, model):
    org.add_test()
    other = org.new_system(org.admin, "Fraud")
    other.post("/sources", {"name": "tickets", "kind": "folder", "path": str(org.tickets)})
    theirs = other.post("/draft-runs", WORDS)["id"]
    viewer = org.member("viewer")
    before = org.events()
    assert refusal_of(viewer, model, "get_report", run=theirs) == "There is no such run."
    assert "no such run in this AI System" in refusal_of(org.owner, model, "get_report", run=theirs)
    assert "no such run" in refusal_of(viewer, model, "read_evidence", run=theirs, path="tickets/incidents.csv")
    assert "Editor" in refusal_of(viewer, model, "propose_rewording", **REWORDING)
    assert "no tool approve_proposal" in refusal_of(org.owner, model, "approve_proposal")
    assert "Fraud" not in json.dumps(model.requests) and org.events() == before


def test_what_could_not_be_approved_is_refused_when_it_is_proposed(agent_set, model):
    agent_set.set_up({"name": "Greets", "messages": ["Hi"], "checks": [mentions("Hello")]})
    agent_set.org.add_test()
    before, test = agent_set.org.events(), {"name": "New", "messages": ["Hi"], "checks": [mentions("Hello")]}

    def of_tests(**changes):
        tests = [test | changes]
        return refusal_of(
            agent_set.owner, model, "propose_conversation_tests", agent="support", set="S-1", tests=tests, reason="A."
        )

    assert "has the tool refunt" in of_tests(checks=[{"kind": "called", "tool": "refunt"}])
    assert "already has a test named" in of_tests(name="greets")
    assert "either `chat` and `reply`, or `messages`" in of_tests(reply=1)
    assert "tests[0].checks" in of_tests(checks=[])
    assert "no Control with the code C-9" in refusal_of(
        agent_set.owner, model, "propose_agent_test", **WORDS, controls=["C-9"], reason="A."
    )
    assert "Unknown key" in refusal_of(agent_set.owner, model, "propose_agent_test", **WORDS, procedure=[], reason="A.")
    assert "already reads so" in refusal_of(agent_set.owner, model, "propose_rewording", test="AT-1", reason="A.")
    assert "U+E0041" in of_tests(checks=[mentions("Hello\U000e0041")])
    assert "U+202E" in refusal_of(
        agent_set.owner, model, "propose_rewording", **REWORDING | {"objective": "Find\u202e it."}
    )
    assert "no test set S-9" in refusal_of(
        agent_set.owner, model, "propose_conversation_tests", agent="support", set="S-9", tests=[test], reason="A."
    )
    assert agent_set.org.events() == before


def test_a_proposal_is_not_carried_out_on_another_set_or_on_an_erased_test(agent_set, model):
    agent_set.set_up(test := {"name": "Greets", "messages": ["Hi"], "checks": [mentions("Hello")]})
    more = propose(
        agent_set.owner,
        model,
        "propose_conversation_tests",
        agent="support",
        set="Refunds",
        tests=[test | {"name": "B"}],
        reason="A.",
    )
    checks = propose(
        agent_set.owner, model, "propose_checks", set="S-1", number=1, checks=[mentions("Hi")], reason="A."
    )
    assert "Mentions Hello" in agent_set.owner.get(checks)["before"]["Checks"]
    agent_set.owner.patch("/test-sets/S-1", {"name": "Greetings"})
    assert "has changed since" in agent_set.owner.post(f"{more}/approve", expect=409)["detail"]
    for content in (
        agent_set.org.events("test_set.test_saved")[0]["data"]["test"]["script"]["id"],
        agent_set.owner.get(more)["content_id"],
    ):
        agent_set.org.admin.post("/erasures", {"kind": "content", "id": content, "reason": "Asked for."})
    assert "erased" in agent_set.owner.post(f"{checks}/approve", expect=409)["detail"]
    assert (agent_set.owner.get(checks)["before"], agent_set.owner.get(more)["title"]) == ({}, "erased")


def test_an_admin_switches_the_assistant_off(org, model):
    org.add_test()
    org.admin.patch("/organization", {"assistant": False})
    assert "switched off" in org.owner.post("/questions", {"question": "Why?"}, expect=403)["detail"]
    assert "Sharpen" not in Reader(org.owner).open("~/tests/AT-1").text and model.requests == []


def test_only_a_person_approves_and_only_what_has_not_moved_since(org, model):
    org.add_test()
    first, second = (
        propose(org.owner, model),
        propose(org.owner, model, "propose_agent_test", **WORDS, reason="New."),
    )
    account = org.admin.post("/service-accounts", {"name": "Robot"})["id"]
    org.owner.post("/members", {"person": account, "role": "owner"})
    robot = {"Authorization": f"Bearer {org.admin.post('/tokens', {'service_account': account})['token']}"}
    assert "A person has to" in org.owner.post(f"{second}/approve", headers=robot, expect=403)["detail"]
    org.owner.patch("/agent-tests/AT-1", {"pass_criteria": "Passed if all have two."})
    assert "has changed since" in org.owner.post(f"{first}/approve", expect=409)["detail"]
    assert org.owner.post(f"{first}/reject")["state"] == "rejected"
    assert org.owner.get("/agent-tests/AT-1")["pass_criteria"] == "Passed if all have two."
    with ThreadPoolExecutor(4) as pool:
        statuses = pool.map(lambda _: org.owner.send("POST", f"{second}/approve").status_code, range(4))
    assert sorted(statuses) == [200, 409, 409, 409]
    assert [test["code"] for test in org.owner.items("/tests")] == ["AT-1", "AT-2"]
    assert org.owner.items("/proposals?state=open") == []


def test_a_proposal_that_would_be_refused_says_why_and_offers_only_to_reject_it(org, model):
    org.add_test()
    reader = Reader(org.owner).open(f"~{propose(org.owner, model)}")

    def buttons():
        return [one["value"] for one in reader.open(reader.url).form("decide_proposal").select("button")]

    assert buttons() == ["approve", "reject"]
    org.owner.patch("/agent-tests/AT-1", {"pass_criteria": "Passed if all have two."})
    assert buttons() == ["reject"] and "has changed since" in reader.text
    org.owner.post("/agent-tests/AT-1/archive")
    assert buttons() == ["reject"] and "AT-1 is archived" in reader.text
    assert "The proposal is rejected" in reader.send("decide_proposal", then="reject").text


def test_an_approval_does_not_stand_in_for_the_second_person_that_a_guarding_test_needs(org, model):
    org.add_test()
    org.admin.patch("/organization", {"approve_test_changes": True})
    assert "awaits a second person" in org.owner.post(f"{propose(org.owner, model)}/approve")["outcome"]
    test = org.owner.get("/agent-tests/AT-1")
    assert (test["pass_criteria"], test["pending_change"]["proposed_by"]) == (WORDS["pass_criteria"], org.owner.id)


def test_it_counts_toward_ai_usage_and_stops_at_the_limit(org, model):
    org.admin.patch("/organization", {"monthly_token_limit": 200})
    assert ask(org.owner, model, use("list_tests"))["usage"]["calls"] == 2
    assert [(line["test"], line["total_tokens"]) for line in org.owner.items("/usage")] == [("assistant", 200)]
    stopped = ask(org.owner, model)
    assert (stopped["answer"], stopped["error_code"], model.requests) == (None, "usage_limit_reached", [])


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (says("AT-1 pass", stop="max_tokens"), "cut off"),
        (says(" "), "without a result"),
        (use("list_tests"), "the same calls again"),
        (fault(401, "authentication_error"), "401"),
    ],
)
def test_what_is_no_whole_answer_is_an_error(org, model, reply, said):
    model.play(reply)
    answer = org.owner.post("/questions", {"question": "Why?"})
    assert answer["answer"] is None and said in answer["error"]


def test_with_no_model_nothing_is_offered_and_a_question_says_what_to_set(org):
    org.add_test()
    shared_app().state.services = replace(org.services, model=None)
    assert "ANTHROPIC_API_KEY" in org.owner.post("/questions", {"question": "Why?"}, expect=422)["detail"]
    reader = Reader(org.owner)
    assert "Sharpen" not in reader.open("~/tests/AT-1").text and "needs a model" in reader.open("~/ask").text


def test_a_thread_goes_on_for_its_asker_alone_one_question_at_a_time_and_expires(org, model):
    thread = ask(org.owner, model, use("list_tests"))["thread"]
    with ThreadPoolExecutor(1) as pool:
        going = pool.submit(ask, org.owner, model, model.held(says("Still so.")), thread=thread)
        eventually(lambda: model.requests and len(model.requests) == 1)
        org.owner.post("/questions", {"question": "And?", "thread": thread}, expect=409)
        model.released.set()
        assert going.result()["answer"] == "Still so."
    assert [one["content"] for one in model.requests[0]["messages"][:2]] == ["How do things stand?", "So it is."]
    assert len(org.owner.items(f"/threads/{thread}")) == 2
    colleague = org.member("owner", admin=True)
    assert colleague.items("/threads") == [] and colleague.get(f"/threads/{thread}", expect=404)
    colleague.post("/questions", {"question": "And?", "thread": thread}, expect=404)
    org.clock.ahead = timedelta(days=31)
    assert org.owner.items("/threads") == []


def test_an_erasure_takes_the_threads_that_read_its_content_and_no_others(org, model):
    org.add_test()
    org.perform_only(run := org.request())
    kept, once = ask(org.owner, model, use("list_tests")), {"Idempotency-Key": "once"}
    model.play(use("get_test", code="AT-1"), says("INC-2 has no owner."), says("It is erased."))
    first = org.owner.post("/questions", {"question": "Why?"}, headers=once)
    assert org.owner.post("/questions", {"question": "Why?"}, headers=once) == first
    org.admin.post("/erasures", {"kind": "run", "run": run, "reason": "Asked for."})
    assert [one["id"] for one in org.owner.items("/threads")] == [kept["thread"]]
    assert org.owner.post("/questions", {"question": "Why?"}, headers=once)["answer"] == "It is erased."


def test_the_model_gets_no_secret_and_no_more_than_fits(agent_set, model):
    agent_set.set_up(versions=[agent_set.agent.version("v1", token="the-agents-own-token")])
    called = {"id": "1", "type": "function", "function": {"name": "log_in", "arguments": '{"password": "opensesame"}'}}
    turns = [
        {"role": "user", "content": "My key is AKIAIOSFODNN7EXAMPLE."},
        {"role": "assistant", "content": "One moment.", "tool_calls": [called]},
        *[{"role": "user", "content": "word " * 5000}, {"role": "assistant", "content": "Yes."}] * 30,
    ]
    [chat] = agent_set.owner.post("/agents/support/chats", {"messages": turns})["chats"]
    ask(agent_set.owner, model, message(call("get_chat", chat=chat), call("get_agent", name="support")))
    told = model.told()
    assert not any(secret in told for secret in ("AKIAIOSFODNN7EXAMPLE", "opensesame", "the-agents-own-token"))
    assert "[Cut: " in told and '"reply": 31' in told and len(told) < MOST_CHARACTERS


def test_the_command_asks_and_approves_on_the_store_and_over_the_api(shell, model):
    shell.env["ANTHROPIC_BASE_URL"] = model.url
    shell("apply", shell.project)
    model.play(
        message(call("get_test", code="AT-1"), call("propose_rewording", **REWORDING)), says("It is vague.\x1b[2J")
    )
    said = shell("ask", "Is AT-1 clear?").stdout
    assert said.startswith("It is vague.\\x1b[2J") and "Agent Test: AT-1" in said and "Pass Criteria, proposed:" in said
    token = shell("token", "create").stdout.strip()
    with shell.serving("--no-workers") as server:
        over = ("--server", server.url)
        model.play(says("From the server."))
        assert shell.json("ask", "And now?", *over, TIEOUT_TOKEN=token)["answer"] == "From the server."
        [proposal] = shell.json("proposals", "list", *over, TIEOUT_TOKEN=token)["proposals"]
    assert "Reword AT-1: approved" in shell("proposals", "approve", proposal["id"]).stdout
    assert "You can see: Credit scoring" in shell("ask", "Why?", "--ai-system", "Fraud", expect=2).stderr
