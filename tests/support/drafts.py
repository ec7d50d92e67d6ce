"""Drafts of a file, as a client sends them."""

import json

from tests.support.documents import zipped
from tests.support.org import OWNED, PROCEDURE, WORDS

DRAFTED = {
    "ai_system": "Credit scoring",
    "sources": [{"name": "tickets", "kind": "upload"}],
    "agent_tests": [WORDS | {"name": "Drafted", "sources": ["tickets"], "procedure": PROCEDURE}],
}


def draft_archive(files=None, order=None, **manifest):
    """`files` are those of the Source `tickets`. `order` replaces parts of drafts.json."""
    files = {"incidents.csv": OWNED} if files is None else files
    listed = {"tickets": {"files": [{"path": path, "member": path} for path in files]}} if files else {}
    whole = {"manifest": DRAFTED | manifest, "tests": [0], "sources": listed} | (order or {})
    return zipped({"drafts.json": json.dumps(whole), **files})


def send(org, token, method, route, **more):
    """A `Person` asks who they are, which a token for drafts may not."""
    return org.http.request(method, f"/api/v1{route}", headers={"Authorization": f"Bearer {token}"}, **more)


def start_draft(org, token, *arguments, **manifest):
    answer = send(org, token, "POST", f"{org.owner.base}/drafts", content=draft_archive(*arguments, **manifest))
    assert answer.status_code == 202, answer.text
    return answer.json()["runs"][0]["id"]


def draft_token(org):
    """Of a service account that is an Editor."""
    account = org.admin.post("/service-accounts", {"name": "CI"})["id"]
    org.owner.post("/members", {"person": account, "role": "editor"})
    return org.admin.post("/tokens", {"service_account": account, "draft_only": True})["token"]
