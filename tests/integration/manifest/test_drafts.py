"""`tieout run --draft`, and what a draft of a file leaves behind."""

import gzip
import os
import subprocess
from datetime import timedelta
from xml.etree import ElementTree

import pytest

from domain.shared.errors import Invalid, TooLarge
from tests.support.agent import case, mentions
from tests.support.audit import Audit
from tests.support.documents import zipped
from tests.support.drafts import draft_archive, draft_token, send, start_draft
from tests.support.judged import JudgedTest
from tests.support.judges import batches, each, incidents, judge, yes
from tests.support.org import EVERY_OWNED, OWNED, PROCEDURE, UNOWNED, WORDS, write_files
from tests.support.scripted_model import finding, submit
from tests.support.vault import in_the_clear
from workers.periodic.clean_vault import clean_vault

TICKETS = {"name": "tickets", "kind": "folder", "path": "tickets"}


def checking(*checks, **more):
    return WORDS | {"procedure": [{"criterion": "It holds", "evidence": list(checks)}]} | more


def findings_of(run):
    return {name: run[name] for name in ("verdict", "cause", "findings", "coverage", "evidence_sha256")}


def is_stored(org, text):
    return any(text.encode() in content for _, content in in_the_clear(org.services.vault))


def test_a_draft_reads_the_checkout_and_records_nothing_but_its_runs(org, checkout, monkeypatch):
    org.write(OWNED)
    org.add_test(procedure=[])
    org.admin.patch("/organization", {"approve_test_changes": True, "qualifying_trials": 5})
    monkeypatch.setenv("TIEOUT_TOKEN", draft_token(org))
    write_files(checkout.folder, {"new/a.md": "Done."})
    new = checking({"kind": "search", "path": "new/*.md", "pattern": "TODO", "expect": "none"}, name="New")
    checkout.manifest(
        sources=[TICKETS, {"name": "new", "kind": "folder", "path": "new"}],
        controls=[{"code": "C-1", "name": "Renamed"}, {"name": "Another"}],
        agent_tests=[checking(EVERY_OWNED, controls=["C-1"]), new],
        jobs=[{"name": "Daily", "schedule": "daily", "tests": ["New"]}],
    )
    before = len(org.events())
    runs = checkout.draft()
    assert [(run["test"], run["draft"], run["verdict"]) for run in runs] == [
        ("AT-1", True, "failed"),
        (None, True, "passed"),
    ]
    assert (checkout.status, org.status(), "Confirmed" in runs[0]["performed"]) == (1, "executed", False)
    assert {event["type"].split(".")[1] for event in org.events()[before:]} == {"run"}
    assert [run["name"] for run in checkout.draft("new")] == ["New"]
    assert (checkout.status, "Source new" in checkout.told) == (0, True)


def test_an_untidy_folder_gives_the_same_findings_on_a_server_as_here(checkout):
    files = {
        "incidents.csv": "id;owner\n1;Łukasz\n2;?\n".encode("cp1250"),
        "old/incidents.csv.gz": gzip.compress(OWNED.encode()),
        "q3.zip": zipped({"a.md": "TODO", "skip.tmp": "x"}),
        "back\\slash.md": "",
        "skip.tmp": "TODO",
        "damaged.pdf": b"%PDF-1.7",
        os.fsdecode(b"caf\xe9.md"): "Fine.",
    }
    folder = write_files(checkout.folder / "tickets", files)
    (folder / "outside.md").symlink_to(checkout.folder / "tieout.yaml")
    os.mkfifo(folder / "pipe.md")
    source = TICKETS | {"encoding": "windows-1250", "exclude": ["*.tmp"], "empty_values": ["?"]}
    search = {"kind": "search", "path": "tickets/**", "pattern": "TODO|Łukasz", "expect": "none"}
    checkout.manifest(sources=[source], agent_tests=[checking(EVERY_OWNED, search)])
    [here], [there] = checkout.draft(server=None), checkout.draft()
    assert findings_of(there) == findings_of(here)
    assert (here["verdict"], here["coverage"]["unread"]["count"], "keys.json" in str(there["findings"])) == (
        "failed",
        3,
        False,
    )


def test_a_local_repository_is_sent_at_its_commit_and_with_its_history(checkout):
    git = ["git", "-C", checkout.folder, "-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
    for arguments in (["init"], ["add", "tickets"], ["commit", "--no-gpg-sign", "-m", "Start"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    history = {"kind": "every", "rows": 'from "repo/.git/commits.jsonl"', "holds": "subject = 'Start'"}
    source = {"name": "repo", "kind": "git", "url": ".", "token": "${NOT_SET}"}
    checkout.manifest(sources=[source], agent_tests=[checking(history, sources=["repo"])])
    [here], [there] = checkout.draft(server=None), checkout.draft()
    assert (findings_of(there), there["verdict"]) == (findings_of(here), "passed")
    assert len(there["coverage"]["revisions"]["repo"]) == 40


@pytest.mark.parametrize("server", [None, "http://testserver"])
@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (TICKETS | {"path": "gone"}, "cannot be listed"),
        ({"name": "tickets", "kind": "http", "url": "http://127.0.0.1:1", "token": "${NOT_SET}"}, "NOT_SET is not set"),
    ],
)
def test_a_source_that_cannot_be_read_is_an_error_and_the_saved_one_is_not_read_instead(
    org, checkout, server, source, cause
):
    org.write(OWNED)
    checkout.manifest(sources=[source])
    [run] = checkout.draft(server=server)
    assert (checkout.status, run["error_code"], cause in run["cause"]) == (3, "source_unreadable", True)


def test_metric_tests_run_as_drafts_for_the_period_that_is_given(org, checkout, monkeypatch):
    org.owner.post("/sources", {"name": "pushed", "kind": "push"})
    org.owner.post("/sources/pushed/values", {"values": [{"metric": "auc", "value": 0.9}]})
    monkeypatch.setenv("TIEOUT_TOKEN", draft_token(org))
    queries = {
        "open": 'select count(*) from "tickets/incidents.csv" where owner is null and period_start() < period_end()'
    }
    checkout.manifest(
        sources=[TICKETS, {"name": "counts", "kind": "query", "source": "tickets", "queries": queries}],
        agent_tests=[],
        metric_tests=[
            {"name": "AUC", "source": "pushed", "metric": "auc", "op": "gte", "threshold": 0.8},
            {"name": "Open", "source": "counts", "metric": "open", "op": "eq", "threshold": 0},
        ],
    )
    runs = checkout.draft(period={"start": "2026-07-01T00:00:00Z", "end": "2026-10-01T00:00:00Z"})
    assert [(run["verdict"], run["period"] and run["period"]["start"][:7]) for run in runs] == [
        ("passed", None),
        ("failed", "2026-07"),
    ]


def test_a_test_set_is_named_as_not_run_and_cannot_be_chosen(checkout, agent, tmp_path):
    write_files(checkout.folder, {"tickets/incidents.csv": OWNED})
    checkout.manifest(
        agents=[{"name": "support", "versions": [agent.version("v1")]}],
        test_sets=[{"name": "Refunds", "agent": "support", "tests": [case("Refund", mentions("bank"))]}],
    )
    checkout.draft(server=None, junit=tmp_path / "junit.xml")
    assert (checkout.printed["not_run"], "Refunds" in checkout.told, agent.requests) == (["Refunds"], True, [])
    cases = ElementTree.parse(tmp_path / "junit.xml").findall("testcase")
    assert [(one.get("name"), len(one.findall("skipped"))) for one in cases] == [
        (f"Draft {WORDS['name']}", 0),
        ("Refunds", 1),
    ]
    with pytest.raises(Invalid, match="Refunds is a test set"):
        checkout.draft("Refund", server=None)


def test_a_draft_creates_no_ai_system_on_a_server(org, checkout, monkeypatch):
    checkout.manifest(ai_system="Credit scoring 2")
    token, before = draft_token(org), org.events()
    assert [run["verdict"] for run in checkout.draft()] == ["failed"]
    assert (org.events(), 'resembles "Credit scoring"' in checkout.told) == (before, True)
    monkeypatch.setenv("TIEOUT_TOKEN", token)
    with pytest.raises(Invalid, match=r"line 1: ai_system: There is no AI System named Credit scoring 2.* old name"):
        checkout.draft()


def test_a_file_past_the_limit_is_refused_before_anything_is_sent(org, checkout):
    with (checkout.folder / "tickets" / "large.csv").open("wb") as large:
        large.truncate(257 * 2**20)
    with pytest.raises(TooLarge, match=r"tickets/large.csv is larger than the limit of 256 MiB"):
        checkout.draft()
    assert org.events("run") == []


def listing(*files):
    return {"sources": {"tickets": {"files": list(files)}}}


@pytest.mark.parametrize(
    ("archive", "said"),
    [
        (b"text", "not a whole zip"),
        (zipped({"a.csv": ""}), "start with drafts.json"),
        (zipped({"drafts.json": "{"}), "not valid JSON"),
        (draft_archive(order={"tests": [1]}), "no test at the place 1"),
        (draft_archive(ai_system="Another"), "were sent to the AI System Credit scoring"),
        (draft_archive(order=listing()), "does not list it"),
        (draft_archive({}, listing({"path": "a", "member": "a"})), "which the archive lacks"),
        (draft_archive({"a": ""}, listing(*[{"path": "a", "member": "a"}] * 2)), "for two files"),
        (draft_archive({"a": ""}, listing({"path": "../docs/a", "member": "a"})), "plain relative path"),
        (draft_archive({}, listing({"path": "a"})), "either `member` or `problem`"),
        (draft_archive({}, listing({"path": "a", "content": {"id": "1", "sha256": "2"}})), "Unknown key"),
        (draft_archive({}, {"sources": {"other": {}}}), "no Source of files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_refused_with_its_cause(org, archive, said):
    answer = send(org, org.admin.token, "POST", f"{org.owner.base}/drafts", content=archive)
    assert (answer.status_code, said in answer.text, org.events("run")) == (422, True, []), answer.text


@pytest.mark.parametrize("kind", ["run", "file"])
@pytest.mark.parametrize("is_read", [True, False])
def test_sent_files_outlast_the_cleanup_and_are_erased_on_request(open_org, kind, is_read):
    org = open_org()
    org.add_test()
    files = {"incidents.csv": "id,owner,note\n1,,Zebulon\n"}
    sources = [{"name": "tickets", "kind": "upload"}, {"name": "off", "kind": "upload", "enabled": is_read}]
    test = WORDS | {"sources": ["tickets", "off"], "procedure": PROCEDURE}
    run = start_draft(org, org.admin.token, files, sources=sources, agent_tests=[test])
    org.clock.ahead += timedelta(days=3)
    clean_vault(org.services)
    org.perform_only(run)
    assert org.owner.get(f"~/runs/{run}")["verdict"] == ("failed" if is_read else "error")
    audit = Audit(org)
    assert (is_stored(org, "Zebulon"), audit.verify().failures, audit.verify_store().failures) == (True, [], [])
    of_file = {"ai_system": org.owner.base.split("/")[-1], "path": "tickets/incidents.csv"}
    org.admin.post("/erasures", {"kind": kind, "reason": "Asked for."} | ({"run": run} if kind == "run" else of_file))
    assert (is_stored(org, "Zebulon"), audit.verify().failures, audit.verify_store().failures) == (False, [], [])
    org.perform_only(real := org.request())
    assert org.owner.get(f"~/runs/{real}")["verdict"] == "failed"


def test_a_real_run_takes_no_answer_that_a_draft_was_given(org, model):
    judged = JudgedTest(org, model, causes := incidents(3, bad=[2]))
    check = each(rows='select id, root_cause from "tickets/causes.csv"', known=[])
    org.owner.patch(f"/agent-tests/{judged.code}", {"procedure": checking(check)["procedure"]})
    model.play(judge(yes))
    for _ in range(2):
        test = checking(check, name="Root causes explain")
        org.perform_only(draft := start_draft(org, org.admin.token, {"causes.csv": causes}, agent_tests=[test]))
    assert (judged.result(draft)["exceptions"], judged.result(draft)["reused"]) == (0, 3)
    assert judged.verdict(judged.run()) == "failed"
    assert any("Service 2 was slow" in text for batch in batches(model) for text in batch)


def test_trials_on_a_drafts_own_files_do_not_qualify_a_test(org, model):
    org.add_test(procedure=[], controls=[])
    org.admin.patch("/organization", {"qualifying_trials": 2})
    model.play(submit(finding("not_met", EVERY_OWNED)))
    test = WORDS | {"trials": 2}
    org.perform_only(draft := start_draft(org, org.admin.token, {"incidents.csv": UNOWNED}, agent_tests=[test]))
    assert org.owner.get(f"~/runs/{draft}")["trial_verdicts"] == ["failed", "failed"]
    assert "This has in 0" in org.owner.patch("/agent-tests/AT-1", {"controls": ["C-1"]}, expect=422)["detail"]
