"""What applying a file names, and its dry run."""

import pytest

from tests.support.agent import case, mentions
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
