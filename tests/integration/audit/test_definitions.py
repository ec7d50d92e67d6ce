"""A run carries a copy of its test's definition, and the verifier holds that copy against the log."""

from datetime import timedelta
from unittest.mock import patch

import pytest

from application.audit.bundle import writer
from application.runs import commands
from domain.cloudevent import type_mark
from domain.inspections.agent_test import AgentTestCreated
from tests.support.audit import Audit
from tests.support.org import EVERY_OWNED

WEAKER = [{"criterion": "Every incident has an id", "evidence": [EVERY_OWNED | {"holds": "id is not null"}]}]
PARTIAL = {"since": "2020-01-01"}


def requested_as(org, **changes):
    honest = commands.RunRequested
    with patch.object(commands, "RunRequested", lambda **fields: honest(**fields | changes)):
        return org.request()


@pytest.mark.parametrize(
    ("forged", "changes", "said"),
    [
        ({"procedure": WEAKER}, {}, "differs from version 1 of its test, in: procedure."),
        ({"controls": []}, {}, "differs from version 1 of its test, in: controls."),
        ({}, {"definition_version": 2}, "no event gave its test version 2"),
        ({}, {"definition_version": None}, "is no draft, and names no test or no version"),
    ],
)
def test_a_run_of_another_definition_than_its_tests_is_caught(org, forged, changes, said):
    org.add_test()
    [created] = org.events("agent_test.created")
    org.perform_only(run := requested_as(org, definition=created["data"]["definition"] | forged, **changes))
    audit = Audit(org)
    [failure] = audit.verify().failures
    assert failure.kind == "tampered" and run in failure.where and said in failure.message
    assert audit.verify_store().failures == [failure]


def test_a_run_of_a_version_that_was_replaced_gets_a_warning_unless_it_raced_with_the_edit(org):
    org.add_test(procedure=WEAKER)
    [created] = org.events("agent_test.created")
    org.owner.patch("/agent-tests/AT-1", {"name": "Renamed"})
    org.clock.stopped_at, audit = org.clock(), Audit(org)
    for later, warnings in ((timedelta(), 0), (timedelta(hours=1), 1)):
        org.clock.stopped_at += later
        org.perform_only(requested_as(org, definition=created["data"]["definition"], definition_version=1))
        result = audit.verify()
        assert result.verified and sum("version 2 had replaced" in one for one in result.warnings) == warnings


def test_edits_drafts_and_another_ai_systems_test_of_the_same_code_raise_no_alarm(org):
    org.add_test()
    other = org.new_system(org.admin, "Hiring")
    other.post("/agent-tests", {"name": "Other", "objective": "Look.", "pass_criteria": "Passed if fine."})
    under_way = org.request()
    org.owner.patch("/agent-tests/AT-1", {"procedure": WEAKER})
    org.perform_only(under_way)
    org.perform_only(org.request())
    org.perform_only(org.owner.post("/agent-tests/AT-1/draft-runs", {"name": "Tried"})["id"])
    audit = Audit(org)
    for order in ({}, PARTIAL):
        result = audit.verify(audit.export(**order))
        assert (result.failures, result.runs, len(result.warnings)) == ([], 3, len(order))


def test_a_partial_bundle_that_lacks_the_version_says_that_it_was_not_compared(org):
    def without_the_test(*given):
        return (one for one in honest(*given) if type_mark(AgentTestCreated) not in one[1])

    org.add_test()
    org.perform_only(org.request())
    audit, honest = Audit(org), writer.select
    with patch.object(writer, "select", without_the_test):
        result = audit.verify(audit.export(**PARTIAL))
    assert result.verified and "lacks version 1 of AT-1" in result.warnings[-1]
