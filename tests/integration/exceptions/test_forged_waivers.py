"""Offline verification applies the waivers again, also against a forger who holds the signing key."""

from dataclasses import replace
from unittest.mock import patch
from uuid import UUID

import pytest

from domain.exceptions.acceptance import Acceptance, Covered
from domain.exceptions.waiver import Waivers
from tests.support.audit import Audit
from tests.support.leavers import Leavers, email, leavers


@pytest.fixture
def test(org):
    org.admin.patch("/organization", {"four_eyes": True})
    (test := Leavers(org)).run(leavers([1]))
    return test


def said(org):
    result = Audit(org).verify()
    assert {one.kind for one in result.failures} == {"tampered"}
    return " ".join(one.message for one in result.failures)


def recording(waiver):
    return patch("application.runs.commands._waivers_in_force", lambda *_: (UUID(waiver["id"]),))


def test_a_run_that_records_a_waiver_which_nobody_approved_is_caught(org, test):
    with recording(test.waive(1)):
        assert test.run()["verdict"] == "passed"
    assert "no event says that its test had such a waiver approved" in said(org)


@pytest.mark.parametrize("revoked", [False, True])
def test_a_run_that_records_a_waiver_after_its_end_is_caught(org, test, revoked):
    org.member("editor").post(f"/waivers/{(waiver := test.waive(1))['id']}/approve")
    if revoked:
        org.owner.post(f"/waivers/{waiver['id']}/revoke")
    test.wait(days=1 if revoked else 31)
    with recording(waiver):
        assert test.run()["verdict"] == "passed"
    assert "no longer in force" in said(org)


def test_a_waiver_that_its_requester_approved_under_four_eyes_is_caught(org, test):
    decide = Waivers.decide
    org.clock.stopped_at = org.clock.stopped_at.replace(year=2099)
    org.renew_token()
    with patch.object(Waivers, "decide", lambda *given: decide(*given[:5], False, given[6])):
        org.owner.post(f"/waivers/{test.waive(1, '2099-12-31')['id']}/approve")
    assert test.run()["verdict"] == "passed"
    assert "no second person approved" in said(org)


def test_a_run_that_applies_a_waiver_to_another_row_is_caught(org, test):
    org.member("editor").post(f"/waivers/{test.waive(1)['id']}/approve")
    own = Acceptance.of

    def of_another(self, check):
        moved = {id_: Covered(**dict(one) | {"key": {"email": email(2)}}) for id_, one in self.waivers.items()}
        return own(replace(self, waivers=moved), check)

    with patch.object(Acceptance, "of", of_another):
        assert test.run(leavers([2]))["verdict"] == "passed"
    assert "It now gives: 1 exception" in said(org)
