"""A Requirement does not stay Fulfilled over a fallen Control, and verification checks that."""

import pytest

from application.controls import enforcement, requirements
from domain.controls import control
from domain.controls.control import Control
from domain.controls.requirement import Requirement
from tests.support.audit import Audit
from tests.support.org import OWNED
from tests.support.pages import Reader
from tests.support.reviews import REVIEWS, applied_run, failed_run, observed

WARNING = "Requirement R-1 is Fulfilled, though these Controls are Not executed: C-1."


def fulfil(org):
    return org.owner.patch("/requirements/R-1", {"status": "fulfilled"})["warnings"]


def failures(org):
    """The kinds of failure, which have to be the same in a complete and in a partial bundle."""
    audit = Audit(org)
    bundles = (audit.export(), audit.export(ai_system=org.owner.base.split("/")[-1]))
    complete, partial = ([failure.kind for failure in audit.verify(files).failures] for files in bundles)
    assert complete == partial
    return complete


def fall_twice(org):
    """By a Review, and by a failure of a Control that is Not executed already. Gives the status after each."""
    org.restore(status="not_executed")
    after_the_review = org.status("R-1")
    fulfil(org)
    failed_run(org)
    return after_the_review, org.status("R-1")


@pytest.mark.both_setups
def test_it_falls_with_a_review_and_at_a_failure_of_a_control_that_was_not_executed_already(org):
    assert fall_twice(org) == ("not_fulfilled", "not_fulfilled")
    run = org.owner.items("/tests")[0]["latest_run"]
    assert org.owner.get(f"~/runs/{run}")["effects"] == {"controls": {"C-1": "not_applicable"}, "requirements": ["R-1"]}
    assert failures(org) == []


def test_a_rejected_review_fells_nothing(org):
    review = org.owner.post(REVIEWS, {"status": "not_executed", "reason": "Doubtful."})["id"]
    org.owner.post(f"{REVIEWS}/{review}/reject")
    assert org.status("R-1") == "fulfilled"


def test_it_falls_with_the_review_that_an_upheld_dispute_opens(org):
    org.write(OWNED)
    run = applied_run(org, org.add_test())
    dispute = org.member("viewer").post(f"~/runs/{run}/disputes", {"reason": "Wrong."})["id"]
    org.owner.post(f"~/runs/{run}/disputes/{dispute}/uphold")
    [review] = org.owner.items(REVIEWS)
    Reader(org.owner).open("~/reviews").send("decide_review", then="approve")
    assert (review["runs"], org.status(), org.status("R-1")) == ([run], "not_executed", "not_fulfilled")


def test_a_late_failure_that_a_review_has_superseded_fells_nothing(org):
    org.perform_only(run := org.request(org.add_test()))
    org.restore(status="not_executed")
    fulfil(org)
    org.enforce(run)
    assert (org.status("R-1"), failures(org)) == ("fulfilled", [])


def test_setting_it_fulfilled_over_a_fallen_control_warns_and_is_an_observation(org):
    failed_run(org)
    reader = Reader(org.owner).open("~/requirements/R-1")
    assert "These Controls are Not executed: C-1" in reader.text
    assert fulfil(org) == observed(org, "fulfilled_without_controls") == [WARNING]
    assert "It is Fulfilled, though" in reader.open("~/requirements/R-1").text
    assert org.owner.patch("/requirements/R-1", {"name": "Renamed"})["warnings"] == []
    assert len(observed(org, "status_without_review")) == 3


def test_creating_importing_and_linking_warn_too(org):
    org.owner.post("/controls", {"code": "C-2", "name": "Fallen"})
    new = {"name": "New", "controls": ["C-1", "C-2"], "status": "fulfilled"}
    said = [
        org.owner.post("/requirements", new | {"code": "R-2"})["warnings"],
        org.member("editor").patch("/requirements/R-1", {"controls": ["C-1", "C-2"]})["warnings"],
        org.admin.post("/apply", {"ai_system": "Credit scoring", "requirements": [new | {"code": "R-3"}]})["notes"],
        org.owner.post("/imports?file=r.csv&content=requirements", b"code,name,controls,status\nR-4,A,C-2,fulfilled\n")[
            "notes"
        ],
        org.owner.post("/imports?file=c.csv", b"code,name,requirements\nC-3,B,R-1\n")["notes"],
    ]
    assert [["is Fulfilled, though" in one for one in notes] for notes in said] == [[True]] * 5
    unfulfilled = {"controls": ["C-3"], "status": "not_fulfilled"}
    assert org.owner.patch("/requirements/R-2", unfulfilled)["warnings"] == []
    assert (len(observed(org, "fulfilled_without_controls")), failures(org)) == (5, [])


@pytest.mark.parametrize(
    "fault",
    [
        (Requirement, "apply_review", lambda *_: []),
        (Control, "fells_requirements", lambda *_: False),
        (requirements, "not_executed", lambda _: ()),
    ],
    ids=lambda fault: fault[1],
)
def test_verification_finds_a_server_that_broke_a_rule(org, monkeypatch, fault):
    with monkeypatch.context() as faulty:
        faulty.setattr(*fault)
        fall_twice(org)
    assert failures(org) == ["effect_missing"]


def test_verification_finds_a_fall_with_no_cause(org, monkeypatch):
    org.add_test()
    org.restore(status="out_of_scope")
    with monkeypatch.context() as faulty:
        faulty.setattr(Control, "fells_requirements", lambda *_: True)
        applied_run(org)
    assert failures(org) == ["effect_missing"]


def test_earlier_events_are_verified_by_the_earlier_rules(org, monkeypatch):
    with monkeypatch.context() as earlier:
        for module in (control, enforcement):
            earlier.setattr(module, "EFFECT_RULES", 1)
        earlier.setattr(Requirement, "apply_review", lambda *_: [])
        earlier.setattr(Control, "fells_requirements", lambda *_: False)
        assert fall_twice(org) == ("fulfilled", "fulfilled")
    assert failures(org) == []
