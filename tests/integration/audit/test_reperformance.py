"""What a holder of the key can sign and still not get past: a record that its evidence or the rules contradict."""

import json
from dataclasses import replace
from datetime import timedelta
from hashlib import sha256
from unittest.mock import patch
from uuid import UUID

import pytest

from adapters.formats.readers import FileReaders
from application.actor import Actor
from application.audit.bundle import layout
from application.examiner.evidence_checker import EvidenceChecker
from application.examiner.examination import Examiner
from application.examiner.table_cache import TableCache
from application.ports.blob import Blob
from domain.controls.control import Control, Effect
from domain.controls.requirement import Requirement
from domain.runs.finding import Outcome, State, perform
from domain.runs.verdict import Decision, Method, Verdict
from tests.support.audit import Audit
from tests.support.folder_runs import quote, read, search, value
from tests.support.org import EVERY_OWNED, OWNED, write_files
from tests.support.scripted_model import finding, submit, use


def performed(org, code="AT-1"):
    org.perform_only(run := org.request(code))
    return run


def lying(**more):
    honest = EvidenceChecker.check
    return patch.object(
        EvidenceChecker,
        "check",
        lambda *given, **named: honest(*given, **named).model_copy(
            update={"state": State.HOLDS, "exceptions": 0, **more}
        ),
    )


def test_each_kind_of_evidence_is_re_performed_from_the_bundle_and_no_credential_or_other_file_is_in_it(org, model):
    policy = "tickets/policy.md"
    files = {
        "policy.md": "# Policy\n\nThe **owner** signs.\npassword = hunter22 is rotated.\nAKIAIOSFODNN7EXAMPLE\n",
        "other.md": "Unrelated words.",
    }
    write_files(org.tickets, files | {"page.html": "<p>Fine</p><script>x()</script>"})
    org.owner.post("/sources", {"name": "api", "kind": "http", "url": "https://a.invalid", "token": "s3cr3t-token"})
    org.add_test(procedure=[], sources=["tickets"])
    evidence = [
        quote("The owner signs.", policy),
        quote("password = hunter22 is rotated", policy),
        quote("AKIAIOSFODNN7EXAMPLE", policy),
        read(policy),
        search("TODO", "none", "tickets/*.html"),
        value("select count(*) from files", "eq", 4),
        value("select date_diff('day', as_of(), as_of()) + count(*) from \"tickets/incidents.csv\"", "eq", 2),
    ]
    findings = finding("met", *evidence), finding("not_met", EVERY_OWNED, criterion="Owned")
    model.play(use("read_file", path=policy), submit(*findings))
    assert org.run()["verdict"] == "failed"
    audit = Audit(org)
    bundle = audit.export()
    result = audit.verify(bundle)
    assert (result.failures, result.runs, result.checks, result.effects) == ([], 1, 8, 1)
    everything = b"".join(bundle.values())
    assert b"s3cr3t-token" not in everything and b"Unrelated words" not in everything
    assert not any(name.startswith("evidence/") and name.endswith(".html") for name in bundle)


def test_a_result_that_its_evidence_does_not_give_is_tampering_on_the_same_engine_and_unreproducible_on_another(org):
    org.add_test()
    with lying():
        run = performed(org)
    assert org.owner.get(f"~/runs/{run}")["verdict"] == "passed"
    audit = Audit(org)
    [failure] = audit.verify().failures
    assert failure.kind == "tampered" and run in failure.where and "1 exception in 2 rows" in failure.message
    assert audit.verify_store().failures == [failure]

    with patch.object(type(audit.engine.sql), "version", "duckdb 99"):
        [failure] = audit.verify().failures
    assert failure.kind == "not_reproducible" and "duckdb 99 now" in failure.message


@pytest.mark.parametrize(("readers", "kind"), [(FileReaders.version, "tampered"), ("0", "not_reproducible")])
def test_a_doctored_table_cannot_stand_in_for_its_file_whichever_readers_the_report_names(org, readers, kind):
    org.add_test()
    honest = TableCache.make
    doctored = [("tickets/incidents.csv", Blob.of(OWNED.encode()))]
    with (
        patch.object(TableCache, "make", lambda self, order: honest(self, replace(order, texts=doctored))),
        patch.object(FileReaders, "version", readers),
    ):
        performed(org)
    assert [failure.kind for failure in Audit(org).verify().failures] == [kind]


def test_a_report_that_leaves_its_file_out_of_the_bundle_does_not_escape_re_performance(org):
    org.add_test()
    with lying(table_rows={}):
        performed(org)
    assert "a file that a check reads" in Audit(org).verify().failures[0].where


def test_a_report_cannot_call_itself_the_agents_to_get_round_the_procedure(org, model):
    def as_the_agent(self, checker):
        self._method = Method.AGENT

    org.add_test()
    model.play(submit(finding("met", EVERY_OWNED | {"holds": "id is not null"})))
    with patch.object(Examiner, "_by_procedure", as_the_agent):
        assert org.owner.get(f"~/runs/{performed(org)}")["verdict"] == "passed"
    assert "not those of the procedure" in Audit(org).verify().failures[0].message


@pytest.mark.parametrize("lie", ["verdict", "outcome", "procedure"])
def test_a_verdict_that_does_not_follow_from_the_checks_of_the_recorded_procedure_is_caught(org, lie):
    org.add_test()
    weaker = {"holds": "id is not null"}
    honest = EvidenceChecker.check
    lies = {
        "verdict": patch("application.examiner.examination.decide", return_value=Decision(Verdict.PASSED, "Trust us.")),
        "outcome": patch(
            "application.examiner.examination.perform",
            lambda *given: perform(*given).model_copy(update={"outcome": Outcome.MET}),
        ),
        "procedure": patch.object(
            EvidenceChecker,
            "check",
            lambda self, check, *rest, **more: honest(self, check.model_copy(update=weaker), *rest, **more),
        ),
    }
    with lies[lie]:
        assert org.owner.get(f"~/runs/{performed(org)}")["verdict"] == "passed"
    assert [failure.kind for failure in Audit(org).verify().failures] == ["tampered"]


@pytest.mark.parametrize(
    ("spared", "what"),
    [
        (patch.object(Control, "apply_failed_run", return_value=(Effect.NOT_APPLICABLE, [])), "Control C-1"),
        (patch.object(Requirement, "apply_failed_control", return_value=[]), "Requirement R-1"),
    ],
)
def test_a_failure_that_spared_its_control_or_requirement_is_caught(org, spared, what):
    org.add_test()
    with spared:
        org.enforce(performed(org))
    [failure] = Audit(org).verify().failures
    assert failure.kind == "effect_missing" and what in failure.message


def test_an_export_applies_a_failure_that_is_still_on_its_way_and_one_that_never_acts_is_caught(org):
    org.add_test()
    performed(org)
    audit = Audit(org)
    assert "has only just ended" in audit.verify_store().warnings[0]
    with patch("application.audit.bundle.writer.enforce_pending"):
        assert [failure.kind for failure in audit.verify().failures] == ["effect_missing"]
    org.clock.ahead = timedelta(hours=1)
    assert [failure.kind for failure in audit.verify_store().failures] == ["effect_missing"]
    with patch("application.audit.bundle.writer.enforce_pending"):
        files = audit.export()
    manifest = json.dumps(json.loads(files[layout.MANIFEST]) | {"exported_seq": 1}).encode()
    seal = org.services.signer.sign(audit.organization, layout.seal_text(sha256(manifest).hexdigest()))
    [failure] = audit.verify(files | {layout.MANIFEST: manifest, layout.SEAL: str(seal).encode()}).failures
    assert failure.kind == "effect_missing" and '(AT-1 "' in failure.message
    assert (audit.verify().effects, org.status()) == (1, "not_executed")


@pytest.mark.parametrize("grounds", ["none", "an old Review", "another Control's failure"])
def test_a_control_that_returns_without_a_review_of_its_own_is_caught(org, grounds):
    def restore(work):
        control = work.get(Control, Control.id_of(UUID(org.owner.base.split("/")[-1]), "C-1"))
        links = {"none": {}, "an old Review": {"review": control.approved.id}}.get(grounds, {"run": other})
        work.record(control, [control._change("executed", "review", "Review approved", **links)])

    org.add_test()
    org.enforce(performed(org))
    org.restore()
    org.enforce(performed(org))
    other = performed(org, org.add_test(controls=[]))
    audit = Audit(org)
    org.services.app.execute(Actor(audit.organization), restore)
    for order in ({}, {"since": "2020-01-01"}):
        assert len(audit.verify(audit.export(**order)).failures) == 1


def test_a_change_of_a_control_cannot_hide_behind_a_failure_that_has_only_just_ended(org):
    def restore(work):
        control = work.get(Control, Control.id_of(UUID(org.owner.base.split("/")[-1]), "C-1"))
        work.record(control, [control._change("executed", "review", "Review approved", run=just_failed)])

    org.add_test()
    org.enforce(performed(org))
    just_failed, audit = performed(org), Audit(org)
    org.services.app.execute(Actor(audit.organization), restore)
    [failure] = audit.verify_store().failures
    assert failure.kind == "tampered" and "was never applied" in failure.message


def test_a_late_failure_that_a_review_has_superseded_and_a_stale_review_are_as_due(org):
    org.add_test()
    org.add_test()
    first, second = performed(org), performed(org, "AT-2")
    org.enforce(first)
    org.restore()
    org.enforce(second)
    org.owner.post("/controls/C-1/reviews", {"status": "archived", "reason": "Old."})
    org.enforce(performed(org))
    result = Audit(org).verify()
    assert (result.failures, result.effects) == ([], 3)


def test_a_partial_bundle_has_the_runs_of_its_period_and_nothing_of_other_ai_systems(org):
    other = org.new_system(org.admin, "Hiring")
    other.post("/controls", {"name": "A confidential matter", "description": "Confidential too."})
    org.add_test()
    runs, start = [], org.clock()
    for day in range(3):
        org.clock.ahead = timedelta(days=day)
        runs.append(performed(org))
        org.clock.ahead += timedelta(hours=12)  # Its effect comes after the end of the period.
        org.enforce(runs[-1])
        org.restore()
    audit, system = Audit(org), org.owner.base.split("/")[-1]
    period = {"since": (start + timedelta(hours=20)).isoformat(), "until": (start + timedelta(hours=30)).isoformat()}
    earlier, bundle = audit.checkpoint(), audit.export(ai_system=system, **period)
    result = audit.verify(bundle)
    assert (result.failures, result.runs, result.effects, result.complete) == ([], 1, 1, False)
    events = [json.loads(json.loads(line)["event"]) for line in bundle["selection.jsonl"].splitlines()]
    assert {event["subject"] for event in events if ".run." in event["type"]} == {runs[1]}
    assert b"onfidential" not in b"".join(bundle.values()) and "events.jsonl" not in bundle
    assert "completeness is not proved" in json.loads(bundle["manifest.json"])["statement"]
    assert "completeness is not proved" in result.warnings[0]
    assert [failure.kind for failure in audit.verify(bundle, earlier).failures] == ["unproved"]


def test_a_partial_bundle_has_no_gap_where_one_servers_clock_was_ahead(org):
    until = org.clock() + timedelta(minutes=30)
    org.clock.ahead = timedelta(hours=1)
    org.owner.post("/controls", {"code": "C-2", "name": "Made by that server", "status": "executed"})
    org.add_test(controls=["C-2"])
    org.clock.ahead = timedelta()
    org.enforce(performed(org))
    org.clock.ahead = timedelta(hours=2)
    org.owner.post("/controls", {"name": "Made afterwards"})
    audit = Audit(org)
    result = audit.verify(bundle := audit.export(until=until.isoformat()))
    assert (result.failures, result.runs, result.effects) == ([], 1, 1)
    assert b"Made afterwards" not in bundle[layout.SELECTION]
