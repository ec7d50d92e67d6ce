"""One test's quarter, from its first failure to a verified bundle."""

import base64
import csv
import io
from datetime import UTC, datetime

import pytest

from tests.support.audit import Audit
from tests.support.leavers import Leavers, email, leavers

LEAVERS = range(1, 46)


def exported(person, content, **more):
    answer = person.send("POST", "/exports", {"content": content, **more})
    assert answer.status_code == 200, answer.text
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))


@pytest.mark.both_setups
def test_a_quarter_goes_from_45_exceptions_to_a_restored_control_and_a_bundle_that_verifies(org):
    def run(*active, **options):
        return test.run(leavers(active, closed=[0, *sorted(set(LEAVERS) - set(active))]), **options)

    def states():
        return [(one["key"]["email"], one["state"], one["overdue"]) for one in test.listed() if one["state"] != "fixed"]

    org.admin.patch("/organization", {"four_eyes": True})
    test, lead = Leavers(org, allowed_days=14), org.owner
    second, it = org.member("editor"), org.member("viewer")
    lead.patch("/controls/C-1", {"assignee": it.id})

    assert run(*LEAVERS)["exceptions"]["summary"] == "45 new"
    assert (org.status(), org.status("R-1")) == ("not_executed", "not_fulfilled")
    assert lead.patch("/exceptions", {"test": "AT-1", "owner": it.id}) == {"count": 45}
    rows = exported(lead, "exceptions")
    assert [row["key"] for row in rows] == list(map(email, LEAVERS))
    assert {(row["owner"], row["due"]) for row in rows} == {(it.get("~/me")["name"], "2026-07-15")}

    test.wait(days=10)
    assert run(44, 45)["exceptions"]["summary"] == "2 still open, 43 fixed"
    waiver = test.waive(45, "2026-08-15")
    second.post(f"/waivers/{waiver['id']}/approve")
    test.wait(days=10)
    assert states() == [(email(44), "open", True), (email(45), "accepted", False)]
    assert test.told(it)[-1] == "Newly overdue: 1 exception of the test AT-1 (Leavers)."
    assert [(one["verdict"], one["accepted_exceptions"]) for one in (run(44, 45), run(45))] == [
        ("failed", 1),
        ("passed", 1),
    ]

    test.wait(days=20)
    test.wait(days=10)
    assert [one.partition("08-15 ")[2][:11] for one in test.told(kind="waiver")] == [
        "was approve",
        "lapses soon",
        "lapsed.",
    ]
    assert (run(45)["verdict"], states()) == ("failed", [(email(45), "open", True)])

    org.clock.stopped_at = datetime(2026, 9, 25, tzinfo=UTC)
    assert (run()["verdict"], states()) == ("passed", [])
    org.clock.stopped_at = datetime(2026, 9, 29, tzinfo=UTC)
    org.renew_token()
    second, it = org.member("editor"), org.member("viewer")
    lead.patch("/controls/C-1", {"assignee": it.id})
    org.clock.stopped_at = datetime(2026, 10, 5, tzinfo=UTC)
    of_the_quarter = run(period="2026-Q3")
    signed = {"name": "sign-off.txt", "data": base64.b64encode(b"All 45 accounts are closed.").decode()}
    review = it.post("/controls/C-1/reviews", {"attachments": [signed], "runs": [of_the_quarter["id"]]})
    [shown] = second.get(route := f"/controls/C-1/reviews/{review['id']}")["tests"]
    assert (shown["latest_verdict"], shown["open_exceptions"]) == ("passed", 0)
    assert (second.post(f"{route}/approve")["warnings"], org.status()) == ([], "executed")

    assert [row["waiver"] for row in exported(lead, "waivers", period="2026-Q3")] == [waiver["id"]]
    assert len(lead.items("/observations?period=2026-Q3&kind=waiver")) == 1
    files = (audit := Audit(org)).export(period="2026-Q3")
    result = audit.verify(files)
    assert (result.verified, result.runs) == (True, 7), result.failures
    assert b"All 45 accounts are closed." in files.values()

    [covers] = [name for name, content in files.items() if content.startswith(b'{"criterion"')]
    other_row = files[covers].replace(email(45).encode(), email(44).encode())
    assert not audit.verify(files | {covers: other_row}).verified
    [selection] = [name for name, content in files.items() if b"tieout.waiver.approved" in content]
    assert not audit.verify(files | {selection: files[selection].replace(b"2026-08-15", b"2026-12-15")}).verified
