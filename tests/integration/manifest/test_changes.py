"""What applying a file names, and its dry run."""

from base64 import b64encode

import pytest

from tests.support.agent import case, mentions
from tests.support.leavers import NO_ACCOUNT, Leavers, leavers, procedure
from tests.support.org import EVERY_OWNED, PROCEDURE, WORDS

TEST = WORDS | {"controls": ["C-1"], "procedure": PROCEDURE}
OTHER = {"name": "Logins", "objective": "Find the logins.", "pass_criteria": "Passed if all are known."}


def file(**parts):
    return {"ai_system": "Credit scoring", **parts}


def named(changes):
    return [(one["action"], one["kind"], one["name"], *one["fields"]) for one in changes]


def whole(secret="first-secret", later=False):
    version = {"name": "v1", "kind": "http", "url": "https://agent.example.com", "token": secret}
    return file(
        sources=[
            {"name": "alerts", "kind": "http", "url": "https://example.com/" + "new" * later, "token": secret},
            {"name": "pushed", "kind": "push"},
        ],
        controls=[{"code": "C-2", "name": "Oversight", "description": "New." if later else "Old."}],
        requirements=[{"code": "R-2", "name": "Watching", "controls": ["C-2"] * later}],
        agent_tests=[TEST | {"strict": later}],
        metric_tests=[{"name": "AUC", "source": "pushed", "metric": "auc", "op": "gt", "threshold": 1 + later}],
        jobs=[{"name": "Nightly", "tests": ["AUC"], "schedule": "daily", "paused": later}],
        agents=[{"name": "support", "versions": [version]}],
        test_sets=[{"name": "Refunds", "agent": "support", "tests": [case("A", mentions("AB"[later]))]}],
        notifications={"channels": {"run_error": ["inbox"] * later}},
    )


def test_a_dry_run_stores_nothing_and_names_what_apply_then_changes(org):
    for content in (whole(), whole("second-secret", later=True)):
        before = org.events()
        planned = org.admin.post("/apply/dry-run", content)
        assert org.events() == before
        assert org.admin.post("/apply", content)["changed"] == planned["changes"] != []
        assert org.admin.post("/apply/dry-run", content)["changes"] == []
    assert named(planned["changes"]) == [
        ("update", "source", "alerts", "url", "token"),
        ("update", "control", "Oversight", "description"),
        ("update", "requirement", "Watching", "controls"),
        ("update", "agent", "support", "versions"),
        ("update", "test_set", "Refunds", "tests"),
        ("update", "agent_test", WORDS["name"], "strict"),
        ("update", "metric_test", "AUC", "threshold"),
        ("update", "job", "Nightly", "paused"),
        ("update", "notifications", "Your notifications", "channels"),
    ]
    assert "-secret" not in str(planned)


def test_a_dry_run_without_credentials_takes_the_saved_ones_for_unchanged(org):
    org.admin.post("/apply", whole())
    planned = org.admin.post("/apply/dry-run?credentials=false", whole("${NOT_SET}"))
    assert (planned["changes"], "were not compared" in planned["notes"][0]) == ([], True)


def test_a_change_that_needs_a_second_person_is_named_as_proposed(org):
    org.add_test()
    org.admin.patch("/organization", {"approve_test_changes": True})
    planned = org.admin.post("/apply/dry-run", file(agent_tests=[TEST | {"pass_criteria": "Passed if any has."}]))
    assert named(planned["changes"]) == [("propose", "agent_test", WORDS["name"], "pass_criteria")]


def planned_and_applied(org, content):
    planned = org.admin.post("/apply/dry-run", content)["changes"]
    assert org.admin.post("/apply", content)["changed"] == planned
    return planned


def test_a_waiver_that_lapses_with_its_check_is_named(org):
    test = Leavers(org)
    test.run(leavers([1]))
    test.waive(1)
    edited = WORDS | {"name": "Leavers", "procedure": procedure(NO_ACCOUNT | {"holds": "active = false"})}
    changes = planned_and_applied(org, file(agent_tests=[edited]))
    assert named(changes) == [("update", "agent_test", "Leavers", "procedure"), ("close", "waiver", "Leavers")]
    assert changes[1]["code"] == "AT-1-E1"


@pytest.mark.parametrize("edit", [{"allowed_days": 5}, {"strict": True}])
def test_a_pending_change_that_an_edit_makes_stale_is_named(org, edit):
    org.add_test()
    org.admin.patch("/organization", {"approve_test_changes": True})
    org.member("editor").patch("/agent-tests/AT-1", {"objective": "Find some owners."})
    changes = named(planned_and_applied(org, file(agent_tests=[TEST | edit])))
    assert (len(changes), ("close", "pending_change", WORDS["name"], "objective") in changes) == (2, True)


def imported(name, content="controls"):
    data = b64encode(f"code,name,description\nX-9,{name},Imported.\n".encode()).decode()
    return {"file": "list.csv", "content": content, "data": data}


@pytest.mark.parametrize("content", ["controls", "requirements"])
@pytest.mark.parametrize("entry", [{"code": "X-9", "name": "Own"}, {"name": "Listed", "description": "Own."}])
def test_an_entry_wins_over_an_import_and_the_second_apply_stores_nothing(org, content, entry):
    both = file(imports=[imported("Listed", content)], **{content: [entry]})
    assert [org.admin.post("/apply", both)["changes"] > 0 for _ in range(2)] == [True, False]
    saved = org.owner.get(f"/{content}/X-9")
    assert (saved["name"], saved["description"]) == (entry["name"], entry.get("description", "Imported."))


def test_a_field_that_two_imports_set_in_turn_is_named(org):
    org.admin.post("/apply", content := file(imports=[imported("First"), imported("Second")]))
    assert named(planned_and_applied(org, content)) == [("update", "control", "Second", "name")]


def test_a_dry_run_of_an_unknown_ai_system_says_that_a_name_has_to_stay(org):
    refusal = org.member("editor").post("~/apply/dry-run", file(ai_system="Loans"), expect=404)
    assert "the old name has to stay" in refusal["detail"]


def test_a_dry_run_refuses_what_apply_would_refuse_that_person(org):
    refusal = org.member("editor").post("~/apply/dry-run", file(agent_tests=[TEST]), expect=403)
    assert "Only an Owner" in refusal["detail"]


@pytest.mark.parametrize(
    ("tests", "warns"),
    [
        ([TEST | {"name": "Each has somebody"}], True),
        ([OTHER | {"procedure": [{"criterion": "Reworded", "evidence": [EVERY_OWNED]}]}], True),
        ([OTHER | {"name": "All incidents are owned"}], True),
        ([TEST | {"name": "Each has somebody", "code": "AT-1"}], False),
        ([TEST, TEST | {"name": "A copy"}], False),
        ([OTHER], False),
    ],
)
def test_a_new_test_that_resembles_one_which_the_file_omits_gets_a_warning(org, tests, warns):
    org.add_test()
    warnings = org.admin.post("/apply", file(agent_tests=tests))["warnings"]
    assert ["`code: AT-1`" in one for one in warnings] == [True] * warns


def test_a_new_ai_system_that_resembles_another_gets_a_warning(org):
    def warnings(name, **parts):
        return org.admin.post("/apply/dry-run", file(ai_system=name, **parts))["warnings"]

    org.add_test()
    same_folder = [{"name": "tickets", "kind": "folder", "path": str(org.tickets)}]
    alike = warnings("Credit-scoring"), warnings("Loans", agent_tests=[WORDS]), warnings("Loans", sources=same_folder)
    assert ['resembles "Credit scoring"' in one for [one] in alike] == [True] * 3
    assert warnings("Loans", agent_tests=[OTHER]) == []
