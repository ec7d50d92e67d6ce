"""A waiver accepts one exception of one test, for a time."""

import json

import pytest

from tests.support.audit import Audit
from tests.support.folder_runs import search
from tests.support.judged import JudgedTest
from tests.support.judges import incidents
from tests.support.leavers import ACCOUNTS, NO_ACCOUNT, Leavers, email, leavers, procedure


def outcome(report):
    return report["verdict"], report["accepted_exceptions"]


def waived(org, content=None, *checks):
    test = Leavers(org, *checks)
    test.run(content or leavers([1]))
    return test, test.waive(test.listed()[0])


def state_of(org, waiver):
    found = org.owner.get(f"/waivers/{waiver['id']}")
    return found["state"], found["lapse"]


def test_under_four_eyes_a_waiver_counts_only_once_a_second_person_has_approved_it(org):
    org.admin.patch("/organization", {"four_eyes": True})
    test, second, viewer = Leavers(org), org.member("editor"), org.member("viewer")
    test.run(leavers([1]))
    test.waive(1, by=viewer, expect=403)
    route = f"/waivers/{test.waive(1, expect=201)['id']}"
    test.waive(1, by=second, expect=409)
    assert (outcome(test.run()), test.one(1)["state"]) == (("failed", 0), "open")
    for person in (org.owner, viewer):
        person.post(f"{route}/approve", expect=403)
    early = org.request()
    assert second.post(f"{route}/approve")["approved_by"] == second.id
    assert (outcome(test.finish(early)), test.one(1)["state"]) == (("failed", 0), "accepted")
    report = test.run()
    assert (outcome(report), report["applied_waivers"][0]["key"]) == (("passed", 1), {"email": email(1)})
    assert org.owner.items("/tests")[0]["latest_accepted_exceptions"] == 1
    assert org.owner.items("/tests/AT-1/runs")[0]["accepted_exceptions"] == 1
    assert test.told(second, "review_requested") == ["The waiver of AT-1-E1 until 2026-07-31 awaits a decision."]
    assert not org.owner.items("/observations?kind=passed_with_cautions")
    second.post(f"{route}/revoke")
    assert outcome(test.run()) == ("failed", 0)
    second.post(f"{route}/approve", expect=409)


def test_a_waiver_covers_no_other_row_check_test_or_ai_system(org):
    twin = NO_ACCOUNT | {"holds": "active = false"}
    test, waiver = waived(org)
    assert outcome(test.run()) == ("passed", 1)
    assert outcome(test.run(leavers([1, 2]))) == ("failed", 1)
    assert outcome(test.run(leavers([2], closed=[1]))) == ("failed", 0)
    assert outcome(test.run(leavers([1]).replace("leaver1", "Leaver1"))) == ("failed", 0)
    assert outcome(test.run(leavers([1], closed=[1]))) == ("failed", 0)
    assert outcome(test.run(leavers([1, 1]))) == ("failed", 0)
    assert {one["state"] for one in test.listed() if one["key"] == {"email": email(1)}} == {"open"}
    assert outcome(test.run(leavers([1]), org.add_test(procedure=procedure()))) == ("failed", 0)
    org.owner.patch("/agent-tests/AT-1", {"procedure": procedure(NO_ACCOUNT, twin)})
    assert outcome(test.run()) == ("failed", 1)

    test.owner = org.owner = org.new_system(org.admin, "Another")
    org.owner.post("/sources", {"name": "tickets", "kind": "folder", "path": str(org.tickets)})
    org.add_test(procedure=procedure(), controls=[])
    assert outcome(test.run()) == ("failed", 0)
    org.owner.post(f"/waivers/{waiver['id']}/revoke", expect=404)


def test_a_waiver_covers_the_runs_requested_up_to_its_last_day_and_lapses_with_a_reminder(org):
    test, waiver = waived(org)
    test.waive(1, "2026-06-30", expect=422)
    test.wait(days=22)
    assert test.told(kind="waiver") == []
    test.wait(days=2)
    test.wait(days=6, hours=11, minutes=59)
    in_time = org.request()
    org.clock.stopped_at = org.clock.stopped_at.replace(month=8, day=1, hour=0, minute=0)
    assert outcome(test.finish(in_time)) == ("passed", 1)
    assert (outcome(test.run()), state_of(org, waiver)) == (("failed", 0), ("lapsed", "ended"))
    test.wait(days=1)
    test.wait(days=1)
    assert [one.partition("07-31 ")[2][:11] for one in test.told(kind="waiver")] == ["lapses soon", "lapsed."]
    assert Audit(org).verify().verified


def test_a_waiver_lapses_for_good_when_its_check_changes_and_not_with_other_edits(org):
    test, waiver = waived(org)
    org.owner.patch("/agent-tests/AT-1", {"name": "Renamed", "allowed_days": 3})
    assert outcome(test.run()) == ("passed", 1)
    org.owner.patch("/agent-tests/AT-1", {"procedure": procedure(NO_ACCOUNT | {"holds": "active = false"})})
    assert "Run the test again" in test.waive(1, expect=409)["detail"]
    org.owner.patch("/agent-tests/AT-1", {"procedure": procedure()})
    assert (outcome(test.run()), state_of(org, waiver)) == (("failed", 0), ("lapsed", "check_changed"))


@pytest.mark.parametrize(
    ("check", "content", "why"),
    [
        (NO_ACCOUNT, leavers([1, 1]), "Another row has the same key"),
        (NO_ACCOUNT, leavers([1], closed=[1]), "Another row has the same key"),
        (NO_ACCOUNT, "email,active\n1.1,true\n2,false\n", "decimal number"),
        (NO_ACCOUNT | {"rows": ACCOUNTS.replace("email", "_row as email")}, leavers([1]), "a row's number"),
        (
            NO_ACCOUNT | {"rows": f"{ACCOUNTS} qualify rank() over (order by active desc) = 1"},
            leavers([1]),
            "in front of others",
        ),
        (NO_ACCOUNT, "email,active\n,true\nx,false\n", "Its key is empty"),
        (NO_ACCOUNT | {"rows": ACCOUNTS.replace("email", "_row"), "key": ["_row"]}, leavers([1]), "a row's number"),
        (
            NO_ACCOUNT | {"rows": ACCOUNTS.replace("email", "password"), "key": ["password"]},
            "password,active\nhunter2hunter2,true\n",
            "holds a secret",
        ),
    ],
)
def test_an_exception_whose_key_could_be_another_rows_cannot_be_waived(org, check, content, why):
    test = Leavers(org, check)
    test.run(content)
    assert why in test.waive(test.listed()[0], expect=409)["detail"]


def test_a_pass_by_waiver_still_accounts_for_every_other_row_and_file(org):
    check = NO_ACCOUNT | {"rows": "select email, active from \"tickets/l*.csv\" where status <> 'staff'"}
    table = f"email,active,status\n{email(1)},true,left\n{email(2)},false,left\n{email(3)},true,staff\n"
    test, _ = waived(org, table, check)
    report = test.run()
    assert (outcome(report), report["cautions"]) == (("passed", 1), [])
    assert test.run(table + f"{email(4)},false,\n")["verdict"] == "passed"
    for hidden in (email(4), email(1)):
        report = test.run(table + f"{hidden},true,\n")
        assert (report["verdict"], report["findings"][0]["evidence"][0]["doubts"][0]["kind"]) == (
            "error",
            "unknown_negation",
        )


def test_a_check_that_lists_only_the_bad_rows_can_be_waived(org):
    test, _ = waived(org, None, NO_ACCOUNT | {"rows": f"{ACCOUNTS} where active", "holds": "false"})
    assert outcome(test.run()) == ("passed", 1)


def test_a_waived_file_may_gain_no_match_and_hides_no_unread_file(org):
    test, _ = waived(
        org, {"a.md": "TODO", "b.md": "Done"}, search("TODO", "none", "tickets/*.{md,pdf}", may_be_empty=True)
    )
    assert outcome(test.run()) == ("passed", 1)
    assert (outcome(test.run({"a.md": "TODO\nTODO"})), test.listed()[0]["state"]) == (("failed", 0), "open")
    assert outcome(test.run({"a.md": "TODO: another"})) == ("failed", 0)
    test.waive(test.listed()[0])
    assert (outcome(test.run({"a.md": "\nTODO: another"})), test.listed()[0]["state"]) == (("passed", 1), "accepted")
    assert test.run({"a.md": "TODO", "c.pdf": b"%PDF-1.4 damaged"})["verdict"] == "error"
    assert Audit(org).verify().verified


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.html", "<p>password: example</p>\n", "<p>password: example</p>\n<script>// password: hunter2</script>"),
        ("a.txt", "password:\n  example\n", "password:\n  hunter2\n"),
        ("a.py", "password: a, password:\n\n  example\n", "password: a, password:\n\n  hunter2\n"),
    ],
)
def test_a_waived_file_may_gain_no_match_in_its_source_or_on_a_later_line_of_a_match(org, name, before, after):
    test, _ = waived(org, {name: before}, search(r"password:\s+\w+", "none", f"tickets/{name}"))
    assert outcome(test.run({name: f"{before}\nMore.\n"})) == ("passed", 1)
    assert outcome(test.run({name: after})) == ("failed", 0)


def test_a_judged_exception_can_be_waived_unless_it_was_found_in_a_sample(org, model):
    test = JudgedTest(org, model, incidents(4, bad=[1]))
    test.run()
    body = {"reason": "The cause was never found.", "until": "2099-01-01"}
    org.owner.post("/exceptions/AT-1-E1/waivers", body)
    assert outcome(test.report(test.run())) == ("passed", 1)
    test.write(incidents(4, bad=[1], n2="It was perhaps the disk."))
    assert test.verdict(test.run()) == "error"
    assert Audit(org).verify().verified
    JudgedTest(org, model, incidents(4, bad=[1]), sample={}).run()
    assert "in a sample" in org.owner.post("/exceptions/AT-2-E1/waivers", body, expect=409)["detail"]


def test_a_draft_of_the_same_check_has_the_tests_waivers(org):
    test, _ = waived(org)
    assert outcome(test.finish(org.owner.post("/agent-tests/AT-1/draft-runs")["id"])) == ("passed", 1)
    edited = {"procedure": procedure(NO_ACCOUNT | {"holds": "active = false"})}
    assert outcome(test.finish(org.owner.post("/agent-tests/AT-1/draft-runs", edited)["id"])) == ("failed", 0)
    assert test.one(1)["state"] == "accepted"


def test_the_auditors_report_lists_each_waiver_that_was_in_force_in_its_period(org):
    waived(org)
    [found] = org.owner.items("/observations?kind=waiver&since=2026-07-20&until=2026-08-20")
    assert all(part in found["message"] for part in ("AT-1-E1", email(1), "no second person", "legal case"))
    assert not org.owner.items("/observations?kind=waiver&since=2026-08-01")


def test_erasing_the_file_erases_every_key_and_the_log_still_verifies(org):
    test, _ = waived(org, leavers([1, 2]))
    test.run(leavers([1], closed=[2]))
    (org.tickets / "leavers.csv").unlink()
    moved = NO_ACCOUNT | {"rows": ACCOUNTS.replace("leavers", "later")}
    org.owner.patch("/agent-tests/AT-1", {"procedure": procedure(moved)})
    test.run({"later.csv": leavers([3])})
    order = {
        "kind": "file",
        "ai_system": org.owner.base.split("/")[-1],
        "path": "tickets/leavers.csv",
        "reason": "Asked.",
    }
    org.admin.post("/erasures", order)
    assert [one["key"] for one in test.listed()] == [None, None, {"email": email(3)}]
    audit = Audit(org)
    shown = json.dumps([org.owner.get(route) for route in ("/exceptions", "/waivers", "/observations")]).encode()
    assert not [n for n in (1, 2) if email(n).encode() in b"".join([shown, *audit.export().values()])]
    assert audit.verify().verified


def test_a_waiver_outlasts_the_erasure_of_the_run_that_it_was_asked_on(org):
    test, _ = waived(org)
    asked_on, passed = org.owner.items("/tests/AT-1/runs")[0]["id"], test.run()["id"]
    org.admin.post("/erasures", {"kind": "run", "run": asked_on, "reason": "Old."})
    assert outcome(test.run()) == ("passed", 1)
    org.admin.post("/erasures", {"kind": "run", "run": org.owner.items("/tests/AT-1/runs")[0]["id"], "reason": "Old."})
    assert outcome(test.run()) == ("passed", 1)
    assert [(one["code"], one["state"]) for one in test.listed()] == [("AT-1-E1", "accepted")]
    assert org.owner.get(f"~/runs/{passed}/report")["applied_waivers"][0]["key"] == {"email": email(1)}
    assert Audit(org).verify().verified


def test_a_key_goes_with_its_file_also_after_its_own_run_has_been_erased_and_its_waiver_then_lapses(org):
    test, waiver = waived(org)
    first = org.owner.items("/tests/AT-1/runs")[0]["id"]
    test.run(leavers([]))
    org.admin.post("/erasures", {"kind": "run", "run": first, "reason": "Old."})
    system = org.owner.base.split("/")[-1]
    org.admin.post(
        "/erasures", {"kind": "file", "ai_system": system, "path": "tickets/leavers.csv", "reason": "Asked."}
    )
    assert org.owner.get(f"/waivers/{waiver['id']}")["key"] is None
    assert (outcome(test.run(leavers([1]))), state_of(org, waiver)) == (("failed", 0), ("lapsed", "erased"))
