"""Keeping a set, and who learns what of its runs."""

import csv
import io
import json
from datetime import timedelta
from functools import reduce
from unittest.mock import patch
from uuid import UUID

from application.conversations.set_runs.execute_set_run import execute_set_run
from application.ports.groups import SetRunPorts
from domain.conversations.grading import Conversed, Grade
from tests.support.agent import case, mentions
from tests.support.audit import Audit

TESTS = "/test-sets/S-1/tests"


def test_tests_are_edited_reordered_duplicated_and_deleted_and_a_run_keeps_them_as_they_were(agent_set):
    agent_set.set_up(case("A", mentions("bank transfer"), mentions("cash", negate=True)), case("B", mentions("B")))
    before = agent_set.run()
    assert agent_set.owner.get(f"{TESTS}/1")["check_names"] == ["Mentions bank transfer", "Does not mention cash"]
    assert agent_set.owner.post(f"{TESTS}/1/duplicate")["number"] == 3
    renamed = agent_set.owner.patch(f"{TESTS}/3", {"checks": [mentions("A", name="Echoes")]})
    assert (renamed["check_names"], renamed["messages"]) == (["Echoes"], ["A"])
    assert [test["number"] for test in agent_set.owner.items(TESTS)] == [1, 3, 2]
    agent_set.owner.call("PUT", "/test-sets/S-1/order", {"numbers": [2]})
    agent_set.owner.call("DELETE", f"{TESTS}/1")
    agent_set.owner.post(TESTS, case("D"))
    assert [(test["number"], test["outcome"]) for test in agent_set.run()["tests"]] == [
        (2, "passed"),
        (3, "passed"),
        (4, "not_applicable"),
    ]
    agent_set.owner.call("DELETE", "/test-sets/S-1")
    assert (agent_set.owner.items("/test-sets"), agent_set.read(before["id"])) == ([], before)


def test_a_check_is_built_from_the_names_that_the_agent_declares(agent_set):
    agent_set.set_up()
    misspelt = {"kind": "any_of", "checks": [{"kind": "called", "tool": "refnud", "negate": True}]}
    assert "They declare: refund, lookup." in agent_set.owner.post(TESTS, case("A", misspelt), expect=422)["detail"]
    agent_set.owner.post(TESTS, case("A", {"kind": "searched", "knowledge_base": "help"}), expect=422)
    agent_set.owner.post(TESTS, case("A", mentions(" ** ")), expect=422)
    agent_set.owner.post(
        TESTS,
        case("A", reduce(lambda inner, _: {"kind": "any_of", "checks": [inner]}, range(99), mentions("A"))),
        expect=422,
    )
    agent_set.owner.post("/test-sets/S-1/runs", expect=409)
    assert len(agent_set.owner.items("~/check-kinds")) == 14


def test_cost_reaches_only_those_who_may_see_it(agent_set):
    agent_set.set_up(case("A", mentions("A")), versions=["v1", "v2"])
    agent_set.run(version="v1")
    run = agent_set.run()["id"]
    reads = ["", "/runs", "/comparison", "/history", "/reliability"]
    routes = [
        "/test-sets",
        *(f"/test-sets/S-1{read}" for read in reads),
        f"~/set-runs/{run}",
        f"~/set-runs/{run}/results",
    ]

    def costs(person):
        answers = [person.send("GET", route).text for route in routes]
        answers += [person.send("POST", f"/test-sets/S-1/{what}/preview").text for what in ("runs", "confirm")]
        for answer in answers:
            found = []
            json.loads(answer, object_hook=lambda one, to=found: to.extend(v for k, v in one.items() if "cost" in k))
            yield any(cost is not None for cost in found)
        exported = person.send("POST", "/exports", {"content": "set_results"}).content.decode("utf-8-sig")
        yield all(row["cost"] for row in csv.DictReader(io.StringIO(exported)))

    assert all(costs(agent_set.org.member("editor", grants=["see_cost"])))
    editor = agent_set.org.member("editor")
    assert not any(costs(editor))
    editor.get("/test-sets/S-1/reliability?monthly_budget=10", expect=403)
    assert "cost" not in json.dumps(agent_set.org.events("set_run"))


def test_at_the_usage_limit_a_run_ends_as_an_error_and_is_no_score(agent_set, agent):
    agent_set.set_up(case("A", mentions("A")))
    agent_set.org.admin.patch("/organization", {"monthly_token_limit": 100})
    first, second = agent_set.run(), agent_set.run()
    assert (second["status"], second["error_code"], len(agent.requests)) == ("error", "usage_limit_reached", 1)
    assert agent_set.owner.get("/test-sets/S-1")["latest"]["id"] == first["id"]


def test_a_score_counts_as_a_metric_only_while_it_is_of_the_set_as_it_stands(agent_set):
    agent_set.set_up(case("A", mentions("A"), trials={"good": 0.9, "bad": 0.5}))
    agent_set.guard()
    verdict = agent_set.verdict
    agent_set.run()
    assert verdict() == "passed"
    assert (agent_set.run(max_trials=2)["status"], verdict()) == ("error", "error")
    agent_set.run()
    agent_set.owner.patch(f"{TESTS}/1", {"name": "Renamed"})
    assert verdict() == "passed"
    agent_set.owner.patch(f"{TESTS}/1", {"checks": [mentions("B")]})
    assert verdict() == "error"


def test_a_partial_bundle_has_the_whole_of_a_sets_run_that_ended_after_its_time(agent_set):
    agent_set.set_up(case("A", mentions("A")))
    run, clock = agent_set.request(), agent_set.org.clock
    until, clock.ahead = clock(), timedelta(minutes=1)
    agent_set.finish(run)
    agent_set.run()
    audit = Audit(agent_set.org)
    result = audit.verify(audit.export(until=until.isoformat()))
    assert (result.failures, result.conversations) == ([], 1)


def test_cancelling_a_run_that_has_begun_to_fail_does_not_bring_the_earlier_score_back(agent_set, agent):
    agent_set.set_up(case("A", mentions("A")))
    agent_set.guard()
    agent_set.run()
    agent_set.owner.post(f"~/set-runs/{agent_set.request()}/cancel")
    assert agent_set.verdict() == "passed"
    agent.play("No")
    run = agent_set.request()
    with patch("application.conversations.set_runs.execute_set_run._end", lambda *_: None):
        execute_set_run(agent_set.org.services.app, UUID(run), ports=agent_set.org.services.ports(SetRunPorts))
    assert agent_set.owner.post(f"~/set-runs/{run}/cancel")["failed"] == 1
    assert agent_set.verdict() == "error"
    assert Audit(agent_set.org).verify().failures == []


def test_a_signed_outcome_that_its_conversation_does_not_bear_out_is_found(agent_set):
    agent_set.set_up(case("A", mentions("bank")))
    with patch.object(Conversed, "outcome", Grade.PASSED):
        assert agent_set.outcomes() == ["passed"]
    assert Audit(agent_set.org).verify().failures


def test_an_erased_run_keeps_its_score_loses_its_words_and_still_verifies(agent_set):
    agent_set.set_up(case("A", mentions("bank"), messages=["I am a customer"]))
    run = agent_set.run()["id"]
    agent_set.org.admin.post("/erasures", {"kind": "run", "run": run, "reason": "Asked for."})
    after = agent_set.read(run)
    assert (after["failed"], "You said" in json.dumps(after)) == (1, False)
    assert Audit(agent_set.org).verify().failures == []
