"""A token for drafts does nothing else, and reaches nothing through a draft but what it sends."""

import re
from uuid import uuid4

import pytest

from tests.support.drafts import DRAFTED, draft_token, send, start_draft
from tests.support.org import OWNED, shared_app

ADMITTED = {
    "POST /apply/dry-run",
    "POST /drafts/plan",
    "POST /ai-systems/{system}/drafts",
    *(f"GET /runs/{{run}}{part}" for part in ("", "/progress", "/report", "/exceptions")),
}
ROUTES = [
    f"{method.upper()} {path.removeprefix('/api/v1')}"
    for path, operations in shared_app().openapi()["paths"].items()
    for method in operations
    if path.startswith("/api/v1") and not path.startswith("/api/v1/invitations")
]


def ended(org, run):
    org.perform_only(run)
    return org.owner.get(f"~/runs/{run}")


def test_even_an_admins_token_for_drafts_is_refused_on_every_route_that_is_not_listed(org):
    token = org.admin.post("/tokens", {"draft_only": True})["token"]
    ids = {"system": org.owner.base.split("/")[-1], "run": start_draft(org, token)}
    before, admitted = org.events(), set()
    for route in ROUTES:
        method, path = re.sub(r"{(\w+)}", lambda found: ids.get(found[1], str(uuid4())), route).split()
        answer = send(org, token, method, f"{path}?follow=false", json={})
        if answer.status_code != 403 or "This token is for drafts" not in answer.text:
            admitted.add(route)
    assert (admitted, org.events()) == (ADMITTED, before)


def test_a_token_for_drafts_opens_no_page_and_no_mcp_session_and_is_no_invitation(org):
    token = org.admin.post("/tokens", {"draft_only": True})["token"]
    assert org.http.post("/sign-in", data={"token": token}).status_code == 403
    assert org.http.post("/mcp", headers={"Authorization": f"Bearer {token}"}, json={}).status_code == 403
    assert org.http.post(f"/api/v1/invitations/{token}").status_code == 401
    page = org.http.get("/account", headers={"Cookie": f"tieout_session={token}"}, follow_redirects=False)
    assert page.headers["location"].startswith("/sign-in")


def test_a_token_for_drafts_reads_its_own_drafts_alone_until_it_is_revoked(org):
    org.add_test()
    own, other = (org.admin.post("/tokens", {"draft_only": True}) for _ in range(2))
    runs = [*(start_draft(org, one) for one in (own["token"], other["token"], org.admin.token)), org.request()]
    org.perform_only(runs[0])
    for part in ("", "/progress", "/report", "/exceptions"):
        assert [send(org, own["token"], "GET", f"/runs/{run}{part}").status_code for run in runs] == [200, *[404] * 3]
    org.admin.call("DELETE", f"/tokens/{own['id']}")
    assert send(org, own["token"], "GET", f"/runs/{runs[0]}").status_code == 401


@pytest.mark.parametrize(("role", "status"), [(None, 404), ("viewer", 403)])
def test_a_token_for_drafts_needs_its_holder_to_be_an_editor(org, role, status):
    token = org.member(role).post("~/tokens", {"draft_only": True})["token"]
    for route in ("/apply/dry-run", "/drafts/plan", f"{org.owner.base}/drafts"):
        assert send(org, token, "POST", route, json=DRAFTED).status_code == status


@pytest.mark.parametrize("source", ["saved", "named folder", "upload", "service"])
def test_the_server_opens_no_source_of_files_for_a_token_for_drafts(open_org, agent, source):
    org = open_org(private_hosts=["127.0.0.1"])
    org.write(OWNED)
    named = {
        "named folder": {"name": "tickets", "kind": "folder", "path": str(org.tickets)},
        "upload": {"name": "tickets", "kind": "upload"},
        "service": {"name": "tickets", "kind": "http", "url": agent.url},
    }
    if source == "upload":
        org.owner.patch("/sources/tickets", {"kind": "upload"})
        org.owner.call("PUT", "/sources/tickets/files/incidents.csv", OWNED.encode())
    sources = [named[source]] if source in named else []
    run = ended(org, start_draft(org, draft_token(org), {}, sources=sources))
    assert (run["verdict"], "reads only the files that are sent" in run["cause"]) == ("error", True)
    if source != "service":
        assert ended(org, start_draft(org, org.admin.token, {}, sources=sources))["verdict"] == "passed"


@pytest.mark.parametrize("change", [{}, {"url": "http://127.0.0.1:2"}, {"queries": {"up": "secret_metric"}}])
def test_a_token_for_drafts_asks_prometheus_only_as_it_is_saved(open_org, change):
    org = open_org(private_hosts=["127.0.0.1"])
    source = {"name": "live", "kind": "prometheus", "url": "http://127.0.0.1:1", "queries": {"up": "up"}}
    org.owner.post("/sources", source | {"token": "a-throwaway-token"})
    test = {"name": "Up", "source": "live", "metric": "up", "op": "eq", "threshold": 1}
    run = start_draft(org, draft_token(org), {}, sources=[source | change], agent_tests=[], metric_tests=[test])
    assert ("only as it is saved" in ended(org, run)["cause"]) == bool(change)


def test_the_dry_run_of_a_token_for_drafts_confirms_no_credential_and_shows_a_new_procedure(org):
    source = {"name": "alerts", "kind": "http", "url": "https://example.com"}
    org.owner.post("/sources", source | {"token": "right"})
    token = draft_token(org)
    right, wrong = (
        send(org, token, "POST", "/apply/dry-run", json=DRAFTED | {"sources": [source | {"token": guess}]}).json()
        for guess in ("right", "wrong")
    )
    assert (right, [change["name"] for change in right["changes"]]) == (wrong, ["Drafted"])
