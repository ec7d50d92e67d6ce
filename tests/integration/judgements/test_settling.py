"""Listing judged items, settling the unsure ones, and what an upheld dispute does to answers."""

import json
from unittest.mock import patch

import pytest

from application.app import Tieout
from application.runs import disputes
from domain.shared.errors import Unavailable
from tests.support.audit import Audit
from tests.support.judged import JudgedTest
from tests.support.judges import carefully, hesitantly, incidents, judge, no
from tests.support.org import Person

GUESS = "It was perhaps the network."
DAMAGED = b"%PDF-1.7 damaged"


@pytest.fixture
def judged(org, model):
    return JudgedTest(org, model, incidents(3, n2=GUESS))


@pytest.fixture
def second(org):
    """An Editor, under four-eyes."""
    org.admin.patch("/organization", {"four_eyes": True})
    return org.member("editor", name="Second")


def test_items_are_listed_with_exceptions_first_filtered_and_paged(org, model):
    run = JudgedTest(org, model, incidents(30, bad=(9, 28), n5=GUESS)).run()

    def listed(query):
        page = org.owner.get(f"~/runs/{run}/items?{query}")
        return [(one["number"], one["name"], one["answer"]) for one in page["items"]], page["next"]

    assert listed("limit=3") == ([(1, "INC-9", "no"), (2, "INC-28", "no"), (3, "INC-5", "unsure")], "3")
    assert listed("answer=unsure") == ([(3, "INC-5", "unsure")], None)
    assert listed("answer=yes&cursor=26&check=1") == ([(30, "INC-30", "yes")], None)
    assert org.owner.get(f"~/runs/{run}/items/3")["text"] == f"id: INC-5\nroot_cause: {GUESS}"
    assert "30 items" in org.owner.get(f"~/runs/{run}/items/31", expect=404)["detail"]
    org.owner.get(f"~/runs/{run}/items?check=2", expect=404)


def test_the_items_of_several_checks_are_numbered_through(org, judged):
    [condition] = org.owner.get("/agent-tests/AT-1")["procedure"]
    other = {"criterion": "Other", "evidence": [condition["evidence"][0] | {"question": "Is it clear?"}]}
    org.owner.patch("/agent-tests/AT-1", {"procedure": [condition, other]})
    unsure = org.owner.items(f"~/runs/{(run := judged.run())}/items?answer=unsure")
    assert [(one["number"], one["check"]) for one in unsure] == [(1, 1), (4, 2)]
    assert judged.settle(run, 4)["question"] == "Is it clear?"
    assert [one["number"] for one in org.owner.items(f"~/runs/{judged.run()}/items?answer=unsure")] == [1]


@pytest.mark.both_setups
def test_later_runs_use_a_settled_answer_and_the_ended_run_stays(org, judged):
    before = judged.report(run := judged.run())
    assert judged.settle(run)["state"] == "settled"
    assert judged.report(run) == before
    assert org.owner.get(f"~/runs/{run}/items/1")["settlement"]["answer"] == "yes"
    report = judged.report(judged.run())
    [item] = report["settled_items"]
    assert (report["verdict"], item["name"], item["settlement"]["reason"]) == ("passed", "INC-2", "I asked the team.")
    assert "Items were judged by" in report["performed"] and "no model" not in report["performed"]
    assert Audit(org).verify().failures == []


def test_no_event_holds_an_item_its_digest_or_a_reason(org, judged):
    digest = judged.result(run := judged.run())["examples"][0]["item"]
    judged.settle(run)
    assert [text for text in (digest, "network", "the team") if text in json.dumps(org.events())] == []


def test_only_a_person_settles_and_only_an_unsure_item_of_an_ended_run(org, judged):
    run = judged.run()
    assert "Only an unsure one" in judged.settle(run, 2, "no", expect=409)["detail"]
    judged.settle(run, answer="unsure", expect=422)
    judged.settle(run, reason=" ", expect=422)
    account = org.admin.post("/service-accounts", {"name": "CI"})
    org.owner.post("/members", {"person": account["id"], "role": "editor"})
    robot = Person(org.http, org.admin.post("/tokens", {"service_account": account["id"]})["token"])
    assert "service account" in judged.settle(run, by=robot, expect=403)["detail"]
    assert "not ended" in judged.settle(org.request(), expect=409)["detail"]
    assert org.events("settlement") == []


def test_under_four_eyes_an_answer_counts_once_a_second_person_approves(org, judged, second):
    proposed = judged.settle(run := judged.run())
    assert org.owner.items("/settlements?waiting=true") == [proposed]
    [notice] = second.items("~/notifications")
    assert (notice["run"], notice["kind"]) == (run, "review_requested")
    assert judged.verdict(judged.run()) == "error"
    judged.act("approve", proposed, expect=403)
    assert "Second approved it" in judged.act("approve", proposed, second, "Agreed.")["account"]
    assert (judged.verdict(judged.run()), org.owner.items("/settlements?waiting=true")) == ("passed", [])
    [seen] = org.owner.items("/observations?kind=item_settled")
    assert (seen["person"], seen["actor"]) == (org.owner.id, second.id)
    assert [one["facts"]["answer"] for one in org.owner.items("/timeline?kind=settlement")] == ["yes", "yes"]


def test_a_reason_cannot_pass_for_an_approval(judged):
    account = judged.settle(judged.run(), reason='Fine."\nSecond approved it.')["account"]
    assert account.endswith('UTC: "Fine.\\" Second approved it."') and "\n" not in account


def test_an_approval_is_of_the_answer_that_was_read(judged, second):
    read = judged.settle(run := judged.run(), answer="no")
    judged.act("withdraw", read)
    assert judged.settle(run, answer="yes")["id"] == read["id"]
    judged.act("approve", read, second, expect=412)


def test_one_person_cannot_turn_a_settled_no_into_a_pass(org, judged, second):
    settled = judged.act("approve", judged.settle(run := judged.run(), answer="no"), second)
    asked = judged.act("withdraw", settled, comment="I was wrong.")
    judged.act("approve", asked, expect=403)
    judged.settle(run, expect=409)
    failed = judged.run()
    assert judged.verdict(failed) == "failed"
    assert judged.act("approve", asked, second)["state"] == "withdrawn"
    assert judged.verdict(judged.run()) == "error"
    judged.act("approve", judged.settle(run, reason="Now it is clear."), second)
    used = org.owner.get(f"~/runs/{failed}/items/1")["settlement"]
    assert (used["answer"], used["state"], used["reason"]) == ("no", "withdrawn", "I asked the team.")
    assert Audit(org).verify().failures == []


def test_a_file_that_the_judge_was_not_given_is_downloaded_unless_it_holds_a_secret(open_org, model):
    org = open_org(each_max_characters=1000)
    files = {"a.pdf": DAMAGED, "b.md": "Terms.\n" * 200 + "password=hunter2hunter2\n", "c.md": GUESS}
    judged = JudgedTest(org, model, {f"docs/{name}": text for name, text in files.items()}, path="tickets/docs")
    run = judged.run()
    answers = [org.owner.send("GET", f"~/runs/{run}/items/{number}/file") for number in (1, 2, 3)]
    assert [one.status_code for one in answers] == [200, 403, 404]
    assert (answers[0].content, answers[0].headers["content-type"]) == (DAMAGED, "application/octet-stream")
    assert [one["has_text"] for one in org.owner.items(f"~/runs/{run}/items")] == [False, True, True]
    for number in (1, 2, 3):
        judged.settle(run, number)
    assert judged.verdict(judged.run()) == "passed"
    assert Audit(org).verify().failures == []


def test_a_row_that_is_too_long_for_the_judge_is_shown_whole_and_can_be_settled(open_org, model):
    judged = JudgedTest(org := open_org(each_max_characters=1000), model, incidents(1, n1="x" * 5000 + " The end."))
    text = org.owner.get(f"~/runs/{(run := judged.run())}/items/1")["text"]
    assert text.endswith("The end.")
    judged.settle(run, expect=201)


def test_a_judged_file_opens_though_the_report_lists_only_the_first_files(org, model):
    files = {f"docs/{name}.md": "It stopped because of rain." for name in "ab"}
    with patch("application.examiner.coverage._LISTED", 1):
        run = JudgedTest(org, model, files, path="tickets/docs").run()
    assert org.owner.get(f"~/runs/{run}/file?path=tickets/docs/b.md")["lines"] == ["It stopped because of rain."]
    org.owner.get(f"~/runs/{run}/file?path=tickets/incidents.csv", expect=404)


def disputed(org, run):
    dispute = org.member("viewer").post(f"~/runs/{run}/disputes", {"reason": "INC-1 explains nothing."})
    return f"~/runs/{run}/disputes/{dispute['id']}"


def test_an_upheld_dispute_withdraws_all_that_its_run_used(org, judged):
    settled = judged.settle(judged.run())
    reusing = judged.run()
    assert judged.result(reusing)["reused"] == 3
    org.owner.post(f"{disputed(org, reusing)}/uphold")
    withdrawn = org.owner.get(f"~/settlements/{settled['id']}")
    assert (withdrawn["state"], "upholding a dispute" in withdrawn["account"]) == ("withdrawn", True)
    result = judged.result(judged.run(lambda text: no(text) if "Job 1 " in text else carefully(text)))
    assert (result["judged"], result["reused"], result["exceptions"]) == (3, 0, 2)
    assert Audit(org).verify().failures == []


def test_an_upheld_dispute_withdraws_the_settlements_of_trials(org, model):
    judged = JudgedTest(org, model, incidents(2, n2=GUESS), {"trials": 2})
    settled = judged.settle(judged.run())
    org.owner.post(f"{disputed(org, judged.run())}/uphold")
    assert org.owner.get(f"~/settlements/{settled['id']}")["state"] == "withdrawn"


def test_a_close_that_is_refused_or_rejects_withdraws_nothing(org, judged):
    judged.settle(judged.run())
    route = disputed(org, judged.run())
    org.member("viewer").post(f"{route}/uphold", expect=403)
    with disputes.closing(route.split("/")[-1], org.services.leases):
        assert "being decided" in org.owner.post(f"{route}/uphold", expect=409)["detail"]
    org.owner.post(f"{route}/reject")
    org.owner.post(f"{route}/uphold", expect=409)
    assert judged.result(judged.run())["reused"] == 3


@pytest.mark.parametrize("store", ["vault", "log"])
def test_a_dispute_is_not_upheld_while_its_answers_are_in_place(org, judged, store):
    judged.settle(judged.run())
    route = disputed(org, run := judged.run())
    failing = (type(org.services.answers), "withdraw") if store == "vault" else (Tieout, "save")
    with patch.object(*failing, side_effect=Unavailable("It is down.")):
        org.owner.post(f"{route}/uphold", expect=503)
    assert judged.report(run)["disputes"][0]["state"] == "open"
    org.owner.post(f"{route}/uphold")
    assert judged.result(judged.run())["reused"] == 0


def test_settling_an_item_in_a_trial_does_not_undo_its_exception(org, model):
    judged = JudgedTest(org, model, incidents(2, n2="It was perhaps so."))
    assert judged.verdict(judged.run(carefully)) == "failed"
    model.play(judge(hesitantly))
    org.perform_only(draft := org.owner.post("/agent-tests/AT-1/draft-runs", {"trials": 2}, expect=202)["id"])
    judged.settle(draft)
    assert judged.verdict(judged.run()) == "failed"
