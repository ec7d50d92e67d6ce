"""Erasing an item erases its answers: the judge's, and those of people."""

from datetime import timedelta

import pytest

from application.actor import Actor
from application.retention.erasure import apply_retention
from tests.support.audit import Audit, sql
from tests.support.judged import JudgedTest
from tests.support.judges import incidents
from tests.support.vault import in_the_clear

PERSONAL = incidents(2, n1="It failed because Zebulon slept.", n2="It was perhaps Zebulon.")
WHY = "Zebulon says so."


@pytest.fixture
def judged(org, model):
    return JudgedTest(org, model, PERSONAL)


def is_readable(org):
    files = [path.read_bytes() for path in org.settings.home.rglob("*") if path.is_file()]
    return b"Zebulon" in b"".join([*(content for _, content in in_the_clear(org.services.vault)), *files])


def kept_answers(org):
    return sql(org, "vault", "select count(*) from vault_answers")[0][0]


def erase(org, expect=200, **order):
    return org.admin.post("/erasures", {"reason": "Asked for.", **order}, expect=expect)


def erase_file(org, path="tickets/causes.csv", **more):
    return erase(org, kind="file", ai_system=org.owner.base.split("/")[-1], path=path, **more)


def expire(org):
    org.admin.call("PUT", "/retention", {"days": 30})
    org.clock.ahead += timedelta(days=31)
    org.services.app.execute(
        Actor(org.actor.organization), apply_retention, log=org.services.log, vault=org.services.vault
    )
    org.renew_token()


def verifies(org):
    return Audit(org).verify().failures == [] == Audit(org).verify_store().failures


def with_every_kind_of_comment(org, judged, run):
    org.admin.patch("/organization", {"four_eyes": True})
    second, once = org.member("editor"), {"headers": {"Idempotency-Key": "k"}}
    judged.act("reject", judged.settle(run, reason=f"1 {WHY}", **once), second, f"2 {WHY}", **once)
    settled = judged.act("approve", judged.settle(run, answer="no", reason=f"3 {WHY}"), second, f"4 {WHY}")
    return judged.act("reject", judged.act("withdraw", settled, comment=f"5 {WHY}", **once), second, f"6 {WHY}")


@pytest.mark.parametrize("how", ["run", "file", "retention"])
def test_no_text_of_an_erased_row_remains_in_any_answer(org, judged, how):
    settlement = with_every_kind_of_comment(org, judged, first := judged.run())
    later = judged.run()
    assert judged.verdict(later) == "failed"
    assert is_readable(org) and kept_answers(org)
    if how == "run":
        erase(org, kind="run", run=first), erase(org, kind="run", run=later)
    else:
        erase_file(org) if how == "file" else expire(org)
    assert (is_readable(org), kept_answers(org)) == (False, 0)
    shown = org.owner.get(f"~/settlements/{settlement['id']}")
    assert (shown["question"], shown["reason"], shown["item"]) == (None, "erased", None)
    assert "erased" in judged.act("withdraw", shown, comment=WHY, expect=409)["detail"]
    assert verifies(org)
    assert judged.settle(judged.run())["id"] != settlement["id"]


def test_an_answer_outlives_its_run_while_a_retained_run_has_used_it_and_still_goes_with_its_file(org, judged):
    judged.settle(first := judged.run(), answer="no", reason=WHY)
    later = judged.run()
    erase(org, kind="run", run=first)
    assert judged.report(later)["settled_items"][0]["settlement"]["reason"] == WHY
    assert judged.verdict(judged.run()) == "failed" and verifies(org)
    erase_file(org)
    assert not is_readable(org) and verifies(org)


def test_the_answer_about_a_document_goes_with_that_document_and_not_with_its_neighbour(org, model):
    files = {"a.md": "It was perhaps Zebulon.", "b.md": "So because so.", "c.md": "Thus because thus."}
    judged = JudgedTest(org, model, files, path="tickets/*.md")
    settlement = judged.settle(judged.run(), answer="no", reason=WHY)
    erase_file(org, "tickets/b.md")
    judged.run()
    erase_file(org, "tickets/c.md")
    assert org.owner.get(f"~/settlements/{settlement['id']}")["reason"] == WHY and verifies(org)
    erase_file(org, "tickets/a.md")
    assert not is_readable(org) and verifies(org)


def test_erasing_another_run_or_file_leaves_an_answer_in_force(org, judged):
    judged.settle(judged.run(), reason=WHY)
    erase(org, kind="run", run=judged.run())
    erase_file(org, "tickets/incidents.csv")
    assert judged.report(judged.run())["settled_items"][0]["settlement"]["reason"] == WHY


def test_the_answer_about_a_file_that_could_not_be_read_goes_with_that_file(org, model):
    judged = JudgedTest(org, model, {"a.pdf": b"%PDF-1.7 damaged"}, path="tickets/*.pdf")
    judged.settle(judged.run(), reason=WHY)
    erase_file(org, "tickets/a.pdf")
    assert not is_readable(org) and verifies(org)


@pytest.mark.parametrize("held", ["person", "later run"])
def test_a_hold_keeps_an_answer_until_it_is_released(org, judged, held):
    editor = org.member("editor")
    settlement = judged.settle(first := judged.run(), by=editor, reason=WHY)
    covers = editor.id if held == "person" else judged.run()
    hold = org.admin.post("/holds", {"reason": "A complaint.", "covers": covers})
    assert "legal hold" in erase_file(org, expect=409)["detail"]
    assert erase(org, kind="run", run=first)["still_in_use"] >= 2
    assert org.owner.get(f"~/settlements/{settlement['id']}")["reason"] == WHY
    org.admin.call("DELETE", f"/holds/{hold['id']}")
    expire(org)
    assert not is_readable(org) and verifies(org)


def test_a_partial_bundle_has_the_answers_that_its_runs_used(org, judged):
    judged.settle(judged.run())
    since = org.clock().isoformat()
    assert judged.verdict(judged.run()) == "passed"
    files = Audit(org).export(since=since)
    assert Audit(org).verify(files).failures == []
    [page] = [content.decode() for name, content in files.items() if name.startswith("reports/")]
    assert [text for text in ("INC-2", "By a person", "I asked the team.", "because Zebulon") if text not in page] == []
    assert "Settled an unsure item of AT-1 as yes" in Audit(org).export()["index.html"].decode()
