"""Test sets from making to reading, with the workers at work."""

import json

from tests.support.agent import case, judged, mentions
from tests.support.audit import Audit
from tests.support.scripted_model import Raw
from tests.support.world import eventually

RIGHT = mentions("right")


def test_a_run_is_previewed_fills_in_live_and_can_be_cancelled(desk, agent):
    desk.set_up(case("Talks", RIGHT, messages=["right", "held"]), case("Quick right", RIGHT), case("No check"))
    preview = desk.owner.post("/test-sets/S-1/runs/preview")
    assert [preview[name] for name in ("tests", "messages", "tests_without_checks", "cost")] == [
        3,
        4,
        ["No check"],
        None,
    ]
    assert "tool calls are real" in preview["warning"]
    agent.respond = lambda _, said: said if said != "held" or agent.released.wait(120) else ""
    desk.world.start_workers()
    run = desk.request()
    eventually(lambda: (seen := desk.read(run))["trials"] == 2 and seen["tests"][0]["turns"])
    live = desk.read(run)
    assert (live["status"], [test["outcome"] for test in live["tests"]]) == (
        "running",
        [None, "passed", "not_applicable"],
    )
    assert desk.owner.post(f"~/set-runs/{run}/cancel")["status"] == "cancelled"
    agent.released.set()
    assert desk.owner.get("/test-sets/S-1")["latest"] is None
    assert desk.run()["passed"] == 2
    assert desk.read(run)["tests"][0]["outcome"] is None
    assert round(desk.owner.post("/test-sets/S-1/runs/preview")["cost"], 6) == 0.4
    eventually(lambda: desk.world.admin.get("/organization/usage")["total_tokens"] >= 700)


def test_two_versions_compare_and_a_run_of_one_test_is_its_candidate_but_not_the_score(desk, agent):
    names = ["same", "improved", "failing", "regressed", "broken"]
    desk.set_up(*(case(name, mentions("you"), RIGHT) for name in names), versions=["v1", "v2", "v3"])
    right = {"v1": {"same", "regressed", "broken"}, "v2": {"same", "improved"}}
    agent.respond = lambda version, said: (
        Raw(500, {})
        if (version, said) == ("v2", "broken")
        else f"You are {'right' if said in right[version] else 'wrong'}"
    )
    desk.world.start_workers()
    desk.owner.get("/test-sets/S-1/comparison", expect=409)
    first, second = desk.run(version="v1"), desk.run(version="v2")
    summary = desk.owner.get("/test-sets/S-1")
    assert [summary[name] for name in ("tests", "pass_rate_change", "regressions")] == [5, -0.1, 2]
    assert [summary["latest"][name] for name in ("version", "pass_rate", "could_not_evaluate")] == ["v2", 0.5, 1]

    def compared(query=""):
        return desk.owner.get(f"/test-sets/S-1/comparison?{query}")

    found = compared()
    assert (found["baseline"]["id"], found["regressed"], found["improved"]) == (first["id"], 2, 1)
    assert [one["name"] for one in found["items"]] == ["regressed", "broken", "same", "improved", "failing"]
    top = found["items"][0]
    assert (top["candidate"]["first_failing_check"], top["changes"]["cost"]) == ("Mentions right", 0)
    assert [(one["baseline"], one["candidate"]) for one in top["checks"]] == [
        ("passed", "passed"),
        ("passed", "failed"),
    ]
    assert [one["name"] for one in compared("filter=failing")["items"]] == ["regressed", "failing"]
    assert compared(f"baseline=v2&candidate={first['id']}")["regressed"] == 1

    right["v2"].add("regressed")
    assert desk.outcomes(version="v2", tests=[4]) == ["passed"]
    assert [one["name"] for one in compared("filter=regressed")["items"]] == ["broken"]
    assert desk.owner.get("/test-sets/S-1") == summary
    history = desk.owner.items("/test-sets/S-1/history")
    assert [(one["version"], one["run"] and one["run"]["id"]) for one in history] == [
        ("v1", first["id"]),
        ("v2", second["id"]),
        ("v3", None),
    ]


def test_a_pass_rate_ties_behaviour_to_a_control_and_an_auditor_verifies_it(desk, agent, model):
    polite = {"kind": "meets_expectation", "expectation": "It is polite."}
    desk.set_up(case("right", RIGHT, polite), case("Other", RIGHT))
    model.play(judged("yes", "You said"))
    desk.owner.post("/sources", {"name": "sets", "kind": "test_sets"})
    metric = {"name": "It behaves", "source": "sets", "metric": "Refunds", "op": "gte", "threshold": 0.9}
    desk.owner.post("/metric-tests", metric | {"controls": ["C-1"]})
    assert desk.world.run("T-1")["verdict"] == "error"
    agent.respond = lambda _, said: Raw(500, {}) if said == "Other" else "You said right"
    assert desk.run()["pass_rate"] == 1
    assert (desk.world.run("T-1")["verdict"], desk.world.status()) == ("error", "executed")
    agent.respond = lambda _, said: f"You said {said}"
    assert desk.run()["pass_rate"] == 0.5
    assert (desk.world.run("T-1")["verdict"], desk.world.status()) == ("failed", "not_executed")
    desk.owner.post("/agents/support/versions", agent.version("v2"))
    assert desk.world.run("T-1")["verdict"] == "error"
    verified = Audit(desk.world).verify()
    assert (verified.failures, verified.conversations) == ([], 4)
    assert "You said" not in json.dumps(desk.world.events())
