"""An exception is the same one from run to run."""

import json

import pytest

from tests.support.folder_runs import search, value
from tests.support.judged import JudgedTest
from tests.support.judges import incidents
from tests.support.leavers import ACCOUNTS, NO_ACCOUNT, Leavers, email, leavers, procedure
from tests.support.org import EVERY_OWNED
from tests.support.scripted_model import finding, submit


def changes(test, query=""):
    return {one["key"]["email"]: one["change"] for one in test.listed(query)}


@pytest.mark.both_setups
def test_an_exception_is_new_then_still_open_then_fixed_then_back_again(org):
    test = Leavers(org, allowed_days=10)
    assert test.run(leavers([1, 2, 3]))["exceptions"]["summary"] == "3 new"
    first = test.one(2)
    assert (first["code"], first["state"], first["due"], first["owner"]) == (
        "AT-1-E2",
        "open",
        "2026-07-11",
        org.owner.id,
    )
    assert (first["row"], first["file"], first["row_number"]) == (
        {"email": email(2), "active": True},
        "tickets/leavers.csv",
        3,
    )
    test.wait(days=2)
    report = test.run(leavers([4, 1], closed=[2]))
    assert report["exceptions"]["summary"] == "1 new, 1 still open, 1 fixed, 1 left the population"
    assert changes(test) == {email(1): "still_open", email(2): "fixed", email(3): "left_population", email(4): "new"}
    assert list(changes(test, "state=fixed")) == [email(2), email(3)]
    test.wait(days=2)
    assert test.run(leavers([1, 2, 3, 4]))["exceptions"]["summary"] == "2 back again, 2 still open"
    again = test.one(2)
    assert (again["id"], again["first_seen"], again["due"]) == (first["id"], first["first_seen"], "2026-07-15")
    assert test.one(3)["due"] == "2026-07-11"
    assert "leaver" not in json.dumps([one["data"].get("exceptions") for one in org.events()])
    assert email(1) not in json.dumps(org.events())


def test_an_error_an_empty_file_a_draft_and_a_cancelled_run_fix_nothing(org):
    test = Leavers(org)
    test.run(leavers([1, 2]))
    before = test.listed()
    assert test.run("mail,active\nx,false\n")["verdict"] == "error"
    test.write(leavers([]))
    draft = test.finish(org.owner.post("/agent-tests/AT-1/draft-runs")["id"])
    assert (draft["verdict"], draft["exceptions"]) == ("passed", None)
    org.owner.post(f"~/runs/{org.request()}/cancel")
    assert test.listed() == before
    emptied = test.run("email,active\n")
    assert (emptied["verdict"], emptied["exceptions"]["summary"]) == ("failed", "2 still open")
    assert changes(test, "state=open") == {email(1): "still_open", email(2): "still_open"}


def test_a_check_that_is_undetermined_in_a_failed_run_keeps_its_exceptions_open(org):
    other = NO_ACCOUNT | {"rows": ACCOUNTS.replace("leavers", "other")}
    test = Leavers(org, NO_ACCOUNT, other)
    test.run({"leavers.csv": leavers([1]), "other.csv": leavers([1])})
    assert [(one["criterion"], one["code"]) for one in test.listed()] == [("Rule 1", "AT-1-E1"), ("Rule 2", "AT-1-E2")]
    (org.tickets / "other.csv").unlink()
    assert test.run()["exceptions"]["summary"] == "2 still open"


def test_an_edited_check_keeps_its_exceptions_and_fixes_none_by_being_looser(org):
    test = Leavers(org)
    test.run(leavers([1, 2]))
    org.owner.patch(
        "/agent-tests/AT-1", {"procedure": procedure(NO_ACCOUNT | {"holds": f"not active or email = '{email(2)}'"})}
    )
    assert test.run()["exceptions"]["summary"] == "1 still open, 1 closed by a change of the check"
    assert changes(test) == {email(1): "still_open", email(2): "check_changed"}


@pytest.mark.parametrize("key", [[], ["mail"], ["_file", "email"]])
def test_exceptions_with_no_usable_key_are_counted_and_not_followed(org, key):
    test = Leavers(org, NO_ACCOUNT | {"key": key})
    report = test.run(leavers([1, 2]))
    assert (report["verdict"], report["exceptions"]["summary"], test.listed()) == ("failed", "2 not followed", [])


def test_a_search_follows_its_files_by_their_paths(org):
    test = Leavers(org, search("TODO", "none", "tickets/*.md"), search("Owner:", "every", "tickets/*.md"))
    test.run({"a.md": "TODO\nTODO\nOwner: Ops", "b.md": "TODO", "c.md": "TODO\nOwner: Ops"})
    found = [(one["criterion"], one["key"]["_file"], one["row"].get("matches")) for one in test.listed()]
    assert found == [
        ("Rule 1", "tickets/a.md", 2),
        ("Rule 1", "tickets/b.md", 1),
        ("Rule 1", "tickets/c.md", 1),
        ("Rule 2", "tickets/b.md", None),
    ]
    (org.tickets / "c.md").unlink()
    assert test.run({"b.md": "Owner: Ops"})["exceptions"]["summary"] == "1 still open, 2 fixed, 1 left the population"


def test_a_judged_item_that_turns_unsure_is_not_fixed(org, model):
    test = JudgedTest(org, model, incidents(4, bad=[1, 2, 3]))
    assert test.report(test.run())["exceptions"]["summary"] == "3 new"
    test.write(incidents(4, bad=[1], n2="It was perhaps the disk."))
    assert test.report(test.run())["exceptions"]["summary"] == "2 still open, 1 fixed"


def test_the_agent_is_shown_its_keyed_check_and_another_wording_follows_the_same_exceptions(org, model):
    test = Leavers(org, procedure=[])
    model.play(submit(finding("not_met", NO_ACCOUNT)))
    assert test.run(leavers([1, 2]))["exceptions"]["summary"] == "2 new"
    model.play(submit(finding("not_met", NO_ACCOUNT | {"holds": "active = false"}, criterion="No account is left")))
    assert test.run(leavers([1], closed=[2]))["exceptions"]["summary"] == "1 still open, 1 fixed"
    assert '"holds":"not active"' in json.dumps(model.requests[0]["messages"][0]).replace('\\"', '"')


def test_a_later_period_says_nothing_of_an_earlier_ones_exceptions(org):
    rows = 'select email, active from "tickets/leavers.csv" where left_on >= period_start() and left_on < period_end()'
    test = Leavers(org, NO_ACCOUNT | {"rows": rows})
    table = (
        f"email,active,left_on\n{email(1)},true,2026-04-10\n{email(2)},false,2026-05-10\n{email(3)},false,2026-04-11\n"
    )
    assert test.run(table, period="2026-04")["exceptions"]["summary"] == "1 new"
    assert test.run(period="2026-05")["exceptions"]["summary"] == "1 still open"
    in_may = f"{table}{email(1)},false,2026-05-11\n"
    assert test.run(in_may, period="2026-05")["exceptions"]["summary"] == "1 still open"
    assert test.run(table.replace("true", "false"), period="2026-Q2")["exceptions"]["summary"] == "1 fixed"


def test_many_exceptions_make_no_more_events_and_are_paged_and_filtered_across_pages(org):
    test, colleague = Leavers(org), org.member("viewer")
    before = len(org.events())
    test.run(leavers(range(1, 1301)))
    assert org.owner.patch("/exceptions", {"test": "AT-1", "link": "OPS-1"}) == {"count": 1300}
    assert len(org.events()) - before < 10
    test.run(leavers(range(1, 1300), closed=[1300]))
    org.owner.patch(
        "/exceptions", {"exceptions": ["AT-1-E7", "at-1-e1200"], "owner": colleague.id, "due": "2026-06-30"}
    )
    first = org.owner.get("/exceptions?state=open&limit=1000")
    second = org.owner.get(f"/exceptions?state=open&limit=1000&cursor={first['next']}")
    assert [one["code"] for one in first["items"] + second["items"]] == [f"AT-1-E{n}" for n in range(1, 1300)]
    assert second["next"] is None
    for query in (f"owner={colleague.id}", "overdue=true"):
        assert list(changes(test, query)) == [email(7), email(1200)]
    assert list(changes(test, "state=fixed")) == [email(1300)]
    [totals] = org.owner.items("/exception-counts")
    assert totals == {"test": "AT-1", "name": "Leavers", "open": 1299, "overdue": 2, "accepted": 0, "fixed": 1}


def test_owner_due_date_link_and_comments_outlast_runs_and_a_rebuild(org):
    test, viewer = Leavers(org), org.member("viewer")
    test.run(leavers([1]))
    route, edit = f"/exceptions/{test.one(1)['id']}", {"owner": viewer.id, "due": "2026-08-15", "link": "https://t/1"}
    viewer.patch(route, edit, expect=403)
    org.owner.patch(route, {"owner": org.member(None).id}, expect=422)
    assert edit.items() <= org.owner.patch(route, edit).items()
    viewer.post(f"{route}/comments", {"text": "I have asked IT."}, expect=201)
    test.run(leavers([2, 1]))
    org.services.views.rebuild()
    assert edit.items() <= test.one(1).items()
    assert [(one["author"], one["text"]) for one in viewer.items(f"{route}/comments")] == [
        (viewer.id, "I have asked IT.")
    ]
    assert test.told(viewer) == ["You now own the exception AT-1-E1."]
    assert org.owner.patch(route, {"due": None})["due"] == test.one(1)["due"] == "2026-07-31"
    org.owner.call("DELETE", f"/members/{viewer.id}")
    assert test.one(1)["owner"] == org.owner.id
    elsewhere = org.new_system(org.admin, "Another")
    for unknown in (elsewhere.send("GET", route), org.owner.send("GET", "/exceptions/AT-1-E3")):
        assert unknown.status_code == 404


def test_people_hear_once_of_new_and_of_overdue_exceptions_though_the_control_has_fallen(org):
    test, assignee = Leavers(org, allowed_days=5), org.member("viewer")
    org.owner.patch("/controls/C-1", {"assignee": assignee.id})
    test.run(leavers([1]))
    test.run()
    test.wait(days=2)
    test.run(leavers([1, 2]))
    news = [f"The test AT-1 (Leavers) failed. Its exceptions: {words}." for words in ("1 new", "1 new, 1 still open")]
    assert test.told(assignee) == test.told() == news
    org.owner.patch("/exceptions/AT-1-E2", {"owner": assignee.id})
    for _ in range(9):
        test.wait(days=1)
        test.run()
    overdue = "Newly overdue: 1 exception of the test AT-1 (Leavers)."
    assert (test.told()[2:], test.told(assignee)[3:]) == ([overdue, overdue], [overdue])


def test_a_failure_with_no_key_is_told_once_where_no_control_falls(org):
    test = Leavers(org, NO_ACCOUNT | {"key": []})
    test.run(leavers([1]))
    assert (test.told(), len(test.told(kind="control_not_executed"))) == ([], 1)
    for content in (leavers([]), leavers([1]), leavers([1]), leavers([1, 2])):
        test.run(content)
    assert test.told() == [f"The test AT-1 (Leavers) failed. Its exceptions: {n} not followed." for n in (1, 2)]


@pytest.mark.parametrize(
    ("table", "key"),
    [
        ("note,Ticket ID,owner\na,1,Ops\nb,2,\n", ["Ticket ID"]),
        ("id,email,owner\n1,a@x,Ops\n1,b@x,\n", ["email"]),
        ("name,owner\nAnn,Ops\nBob,\n", ["name"]),
        ("team,note,owner\nA,x,Ops\nA,y,\n", None),
        ("api_key,owner\naaaaaaaaaaaa,Ops\nbbbbbbbbbbbb,\n", None),
    ],
)
def test_adoption_proposes_a_key_where_a_column_names_each_row(org, model, table, key):
    test = Leavers(org, procedure=[])
    model.play(submit(finding("not_met", EVERY_OWNED)))
    run = test.run({"incidents.csv": table})["id"]
    assert org.owner.get(f"~/runs/{run}/procedure")["conditions"][0]["evidence"][0].get("key") == key


def test_a_row_that_holds_only_by_a_stand_in_or_a_spelling_is_not_fixed(org):
    joined = 'select l.id, a.id as account from "tickets/l.csv" l left join "tickets/a.csv" a on l.id = a.id'
    test = Leavers(
        org, EVERY_OWNED | {"key": ["id"]}, NO_ACCOUNT | {"rows": joined, "holds": "account is null", "key": ["id"]}
    )
    test.run(
        {"incidents.csv": "id,owner\nA,\nB,\nC,\nD,Ops\n", "l.csv": "id\nann\nbob\ncy\n", "a.csv": "id\nann\nbob\ncy\n"}
    )
    test.run({"incidents.csv": "id,owner\nA,TBD\nB,\nC,Ops\nD,Ops\n", "a.csv": "id\nAnn\nbob\n"})
    assert [one["key"]["id"] for one in test.listed("state=fixed")] == ["C", "cy"]


@pytest.mark.parametrize(("key", "first", "second"), [("id", "1.10", "2.5"), ("api_key", "A", "B")])
def test_a_stand_in_is_no_fix_where_the_key_is_not_shown_as_it_is_written(org, key, first, second):
    test = Leavers(org, EVERY_OWNED | {"rows": 'select * from "tickets/leavers.csv"', "key": [key]})
    test.run(f"{key},owner\n{first},\n{second},\n")
    assert test.run(f"{key},owner\n{first},TBD\n{second},\n")["exceptions"]["summary"] == "2 still open"


def test_an_agent_that_fails_the_test_by_other_checks_closes_no_exception(org, model):
    test = Leavers(org, procedure=[])
    model.play(submit(finding("not_met", NO_ACCOUNT)))
    test.run(leavers([1, 2]))
    unrelated = finding("met", NO_ACCOUNT | {"holds": "email like '%@%'"}, criterion="Addresses are given")
    model.play(submit(finding("not_met", NO_ACCOUNT | {"key": []}), unrelated))
    assert test.run()["exceptions"]["summary"] == "2 still open, 2 not followed"


def test_a_second_condition_that_begins_to_fail_is_told(org):
    test = Leavers(org, NO_ACCOUNT, value('select count(*) from "tickets/leavers.csv"', "lt", 3), controls=[])
    for content in (leavers([1]), leavers([1], closed=[2, 3]), leavers([1], closed=[2, 3])):
        test.run(content)
    assert len(test.told()) == 2
