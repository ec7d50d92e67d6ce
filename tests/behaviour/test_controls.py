from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.world import OWNED, WORDS


def failed_but_not_yet_applied(world):
    world.add_test()
    run = world.request()
    world.perform_only(run)
    return run


def test_a_failed_run_takes_its_controls_out_of_executed_and_their_requirements_with_them(world):
    assignee = world.member("viewer")
    world.owner.patch("/controls/C-1", {"assignee": assignee.id})
    world.owner.post("/controls", {"code": "C-2", "name": "Not mapped", "status": "executed"})
    world.owner.post("/requirements", {"code": "R-2", "name": "Other", "controls": ["C-2"], "status": "fulfilled"})
    world.add_test()
    run = world.run()["id"]
    assert [world.status(code) for code in ("C-1", "R-1", "C-2", "R-2")] == [
        "not_executed",
        "not_fulfilled",
        "executed",
        "fulfilled",
    ]
    entry = world.owner.items("/controls/C-1/log")[0]
    assert (entry["reason"], entry["run"], entry["from"], entry["to"]) == (
        WORDS["name"],
        run,
        "executed",
        "not_executed",
    )
    assert [(note["control"], note["run"]) for note in assignee.items("~/notifications")] == [("C-1", run)]
    assert world.owner.items("~/notifications") == []
    assert world.owner.items("/controls/C-1/tests")[0]["latest_verdict"] == "failed"


def test_a_requirement_follows_the_controls_that_it_has_now(world):
    world.owner.post("/controls", {"code": "C-2", "name": "Other", "status": "executed"})
    world.owner.post("/requirements", {"code": "R-2", "name": "Other", "controls": ["C-2"], "status": "fulfilled"})
    world.owner.patch("/requirements/R-1", {"controls": ["C-2"]})
    world.owner.patch("/requirements/R-2", {"controls": ["C-1", "C-2"]})
    world.add_test()
    assert world.run()["effects"] == {"controls": {"C-1": "changed"}, "requirements": ["R-2"]}


@pytest.mark.parametrize("status", ["not_executed", "out_of_scope", "archived"])
def test_a_control_in_another_status_stays(world, status):
    world.add_test()
    world.restore(status=status)
    assert world.run()["effects"]["controls"] == {"C-1": "not_applicable"}
    assert (world.status(), world.status("R-1")) == (status, "fulfilled")


def test_passed_and_error_runs_change_nothing(world):
    world.add_test()
    for content, verdict in ((OWNED, "passed"), ("id,renamed\n1,\n", "error")):
        world.write(content)
        report = world.run()
        world.enforce(report["id"])
        assert (report["verdict"], world.status(), world.status("R-1")) == (verdict, "executed", "fulfilled")


def test_a_passed_run_does_not_restore_a_control(world):
    world.add_test()
    world.run()
    world.write(OWNED)
    assert (world.run()["verdict"], world.status()) == ("passed", "not_executed")


def test_a_control_returns_to_executed_only_through_a_review(world):
    world.add_test()
    world.run()
    world.owner.patch("/controls/C-1", {"status": "executed"}, expect=422)
    editor, viewer = world.member("editor"), world.member("viewer")
    viewer.post("/controls/C-1/reviews", expect=403)
    review = editor.post("/controls/C-1/reviews")["id"]
    editor.post("/controls/C-1/reviews", expect=409)
    viewer.post(f"/controls/C-1/reviews/{review}/approve", expect=403)
    assert (
        world.owner.post(f"/controls/C-1/reviews/{review}/reject", {"comment": "Not yet."})["status"] == "not_executed"
    )
    world.restore()
    assert (world.status(), world.status("R-1")) == ("executed", "not_fulfilled")
    assert [(one["state"], one["comment"]) for one in viewer.items("/reviews")] == [
        ("approved", None),
        ("rejected", "Not yet."),
    ]


def test_under_four_eyes_the_requester_never_decides(world):
    assert world.new_organization().get("/organization")["four_eyes"] is True
    world.admin.patch("/organization", {"four_eyes": True})
    review = world.owner.post("/controls/C-1/reviews", {"status": "archived", "reason": "Replaced."})["id"]
    for decision in ("approve", "reject"):
        world.owner.post(f"/controls/C-1/reviews/{review}/{decision}", expect=403)
    editor = world.member("editor")
    editor.post(f"/controls/C-1/reviews/{review}/withdraw", expect=403)
    assert editor.post(f"/controls/C-1/reviews/{review}/approve")["status"] == "archived"
    assert world.owner.items("/controls/C-1/log")[0]["comment"] == "Replaced."


def test_a_status_given_at_creation_is_logged_as_set_without_a_review_or_under_four_eyes_opens_one(world):
    assert "without a Review" in world.owner.items("/controls/C-1/log")[0]["reason"]
    world.admin.patch("/organization", {"four_eyes": True})
    control = world.owner.post("/controls", {"name": "New", "status": "executed"})
    assert (control["code"], control["status"]) == ("C-2", "not_executed")
    assert world.owner.items("/reviews?state=open")[0]["id"] == control["open_review"]


@pytest.mark.parametrize("status", ["out_of_scope", "archived"])
def test_out_of_scope_and_archived_need_a_reason(world, status):
    refusal = world.owner.post("/controls/C-1/reviews", {"status": status, "reason": " "}, expect=422)
    assert refusal["errors"][0]["field"] == ["reason"]


def test_an_owner_sets_a_requirement_fulfilled_again(world):
    world.add_test()
    world.run()
    world.member("editor").patch("/requirements/R-1", {"status": "fulfilled"}, expect=403)
    assert world.owner.patch("/requirements/R-1", {"status": "fulfilled"})["status"] == "fulfilled"


def test_from_the_controls_side_tests_are_associated_and_removed_only_while_it_is_not_executed(world):
    world.add_test()
    world.add_test(controls=[])
    world.owner.call("PUT", "/controls/C-1/tests/AT-2", expect=409)
    world.owner.call("DELETE", "/controls/C-1/tests/AT-1", expect=409)
    world.run()
    world.owner.call("PUT", "/controls/C-1/tests/AT-2")
    world.owner.call("DELETE", "/controls/C-1/tests/AT-1")
    assert [test["code"] for test in world.owner.items("/controls/C-1/tests")] == ["AT-2"]
    assert world.owner.get("/agent-tests/AT-2")["procedure_confirmed"]


def test_an_edit_or_unmapping_of_a_test_shows_in_the_log_of_each_control_that_it_guards(world):
    world.owner.post("/controls", {"code": "C-2", "name": "Other"})
    world.add_test(controls=["C-1", "C-2"])
    world.owner.patch("/agent-tests/AT-1", {"pass_criteria": "Looser."})
    world.owner.patch("/agent-tests/AT-1", {"controls": ["C-2"]})
    world.owner.post("/agent-tests/AT-1/archive")
    logs = {code: world.owner.items(f"/controls/{code}/log") for code in ("C-1", "C-2")}
    assert [entry["kind"] for entry in logs["C-1"]] == ["test_unmapped", "test_edited", "test_mapped", "created"]
    assert [entry["kind"] for entry in logs["C-2"]] == ["test_archived", "test_edited", "test_mapped", "created"]
    assert "pass_criteria" in logs["C-1"][1]["reason"]


def test_a_failure_acts_once_even_when_it_comes_again_after_a_review(world):
    run = failed_but_not_yet_applied(world)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(world.enforce, [run] * 8))
    world.restore()
    world.enforce(run)
    assert world.status() == "executed"
    assert len(world.events("enforcement")) == 1


def test_a_late_failure_is_superseded_by_a_review_requested_after_it(world):
    world.restore(status="not_executed")
    run = failed_but_not_yet_applied(world)
    world.restore()
    assert world.finish(run)["effects"]["controls"] == {"C-1": "superseded"}
    assert world.status() == "executed"


def test_a_review_requested_before_a_failure_goes_stale_whatever_the_status(world):
    world.restore(status="not_executed")
    review = world.owner.post("/controls/C-1/reviews")["id"]
    world.add_test()
    world.run()
    world.owner.post(f"/controls/C-1/reviews/{review}/approve", expect=404)
    assert world.owner.items("/controls/C-1/reviews")[0]["state"] == "stale"


def test_a_review_from_before_a_failure_does_not_shield_a_control_by_being_approved_first(world):
    world.restore(status="not_executed")
    review = world.owner.post("/controls/C-1/reviews")["id"]
    run = failed_but_not_yet_applied(world)
    world.owner.post(f"/controls/C-1/reviews/{review}/approve")
    assert (world.finish(run)["effects"]["controls"], world.status()) == ({"C-1": "changed"}, "not_executed")
