"""A draft foretells the real run, or says why it may not."""

import subprocess

import pytest

from domain.shared.errors import Invalid
from tests.support.drafts import draft_token
from tests.support.org import EVERY_OWNED, OWNED, UNOWNED, WORDS, write_files

CLOSED = EVERY_OWNED | {"holds": "closed is not null"}


def checking(check, **more):
    return WORDS | {"controls": ["C-1"], "procedure": [{"criterion": "It holds", "evidence": [check]}]} | more


def git(folder, *arguments):
    author = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-c", "commit.gpgSign=false"]
    subprocess.run(["git", "-C", folder, *author, *arguments], check=True, capture_output=True)


def test_a_draft_has_the_column_kinds_of_the_last_verdict_and_nothing_else_of_that_run(org, checkout, monkeypatch):
    org.add_test(**checking(CLOSED))
    org.write("id,closed\n" + "".join(f"{number},2026-01-02\n" for number in range(50)))
    assert org.run()["verdict"] == "passed"
    org.write(drifted := "id,closed\n1,2026-01-02\n2,not yet\n")
    real = org.run()
    monkeypatch.setenv("TIEOUT_TOKEN", draft_token(org))
    write_files(checkout.folder, {"tickets/incidents.csv": drifted})
    checkout.manifest(agent_tests=[checking(CLOSED)])
    before = len(org.events())
    [draft] = checkout.draft()
    assert (checkout.status, draft["verdict"], draft["cause"]) == (3, "error", real["cause"])
    write_files(checkout.folder, {"tickets/incidents.csv": "id,closed\n1,2026-01-02\n"})
    [fewer] = checkout.draft()
    assert (fewer["verdict"], fewer["notes"]) == ("passed", [])
    assert {event["type"].split(".")[1] for event in org.events()[before:]} == {"run"}
    write_files(checkout.folder, {"tickets/incidents.csv": drifted})
    checkout.manifest(agent_tests=[checking(CLOSED, pass_criteria="Passed if each says when it is closed.")])
    assert [run["verdict"] for run in checkout.draft()] == ["passed"]


@pytest.fixture
def repository(checkout):
    """Its `main` passes, and its checked-out branch fails."""
    write_files(checkout.folder, {"tickets/incidents.csv": OWNED})
    git(checkout.folder, "init", "-b", "main")
    git(checkout.folder, "add", "tickets")
    git(checkout.folder, "commit", "-m", "Start")
    git(checkout.folder, "checkout", "-b", "change")
    write_files(checkout.folder, {"tickets/incidents.csv": UNOWNED})
    git(checkout.folder, "commit", "-am", "Change")

    def declare(**source):
        test = checking(EVERY_OWNED | {"rows": 'from "repo/tickets/incidents.csv"'}, sources=["repo"])
        checkout.manifest(sources=[{"name": "repo", "kind": "git", "url": "."} | source], agent_tests=[test])

    return declare


@pytest.mark.parametrize("server", [None, "http://testserver"])
def test_a_draft_reads_a_checkout_at_its_head_and_says_what_it_does_not_read(checkout, repository, server):
    repository(ref="main", exclude=["*.tmp"])
    write_files(checkout.folder, {"left-out.tmp": ""})
    checkout.draft(server=server, junit=checkout.folder / "junit.xml")
    assert (checkout.status, "not `ref: main`" in checkout.told, "uncommitted" in checkout.told) == (1, True, False)
    git(checkout.folder, "checkout", "--detach")
    git(checkout.folder, "branch", "-D", "main")
    write_files(checkout.folder, {"tickets/incidents.csv": OWNED, "new.csv": ""})
    checkout.draft(server=server, junit=checkout.folder / "junit.xml")
    assert (checkout.status, "changes in 2 files (tickets/incidents.csv, new.csv)" in checkout.told) == (1, True)


def test_a_draft_reads_a_bare_repository_at_its_ref(checkout, repository, tmp_path):
    git(tmp_path, "clone", "--bare", checkout.folder, "bare.git")
    repository(url=str(tmp_path / "bare.git"), ref="main")
    checkout.draft()
    assert (checkout.status, "HEAD" in checkout.told) == (0, False)


@pytest.mark.parametrize(
    ("test", "warns"),
    [(checking(EVERY_OWNED | {"holds": "id is not null"}), True), (checking(EVERY_OWNED, allowed_days=5), False)],
)
def test_a_draft_warns_of_a_change_that_will_await_approval(org, checkout, monkeypatch, test, warns):
    org.add_test(**checking(EVERY_OWNED))
    org.admin.patch("/organization", {"approve_test_changes": True})
    monkeypatch.setenv("TIEOUT_TOKEN", draft_token(org))
    checkout.manifest(agent_tests=[test])
    checkout.draft()
    assert ("AT-1 will await a second person's approval" in checkout.told) == warns


def test_a_draft_refuses_a_job_that_apply_would_refuse(checkout):
    checkout.manifest(jobs=[{"name": "Daily", "schedule": "daily", "tests": ["AT-7"]}])
    with pytest.raises(Invalid, match=r"line \d+: jobs\[0\].tests\[0\]: .* has no test AT-7"):
        checkout.draft()
