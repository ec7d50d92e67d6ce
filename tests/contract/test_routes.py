"""Every route of the route table, with no token, with each role, and with another organization's token."""

import re

import pytest

from tests.support.world import WORDS, shared_app

ROUTES = {
    operation["operationId"]: (method.upper(), path.removeprefix("/api/v1"))
    for path, operations in shared_app().openapi()["paths"].items()
    for method, operation in operations.items()
    if path.startswith("/api/v1") and not path.startswith("/api/v1/invitations")
}
RANKS = ["outsider", "viewer", "editor", "owner", "admin"]
# What is not listed needs a Viewer to read it and an Editor to change it.
LEAST = {
    "outsider": "get_organization get_me list_notifications list_people get_person list_tokens create_token "
    "list_ai_systems",
    "owner": "add_member change_role remove_member adopt_procedure confirm_procedure",
    "admin": "change_settings get_usage invite_person create_service_account change_rights invite_again "
    "deactivate_person revoke_token create_ai_system list_events stream_events list_webhooks "
    "add_webhook get_webhook edit_webhook remove_webhook rotate_secret redeliver list_deliveries",
}


def least_rank(name):
    default = "viewer" if ROUTES[name][0] == "GET" else "editor"
    return next((rank for rank, names in LEAST.items() if name in names.split()), default)


def valid_request(world, name):
    """Something of each kind exists, so that a refusal is about the caller and nothing else."""
    method, path = ROUTES[name]
    world.add_test()
    run = world.request()
    world.perform_only(run)
    world.enforce(run)
    world.owner.post("/sources", {"name": "uploads", "kind": "upload"})
    world.owner.call("PUT", "/sources/uploads/files/a.md", "Text")
    colleague, newcomer = world.member("viewer"), world.member(None)
    ids = {
        "system": world.owner.base.split("/")[-1],
        "code": "R-1" if "/requirements" in path else "C-1" if "/controls" in path else "AT-1",
        "test": "AT-1",
        "name": "uploads" if "/files" in path else "tickets",
        "path": "a.md",
        "number": 1,
        "run": run,
        "person": colleague.id,
        "token": colleague.post("~/tokens")["id"],
        "review": world.owner.post("/controls/C-1/reviews")["id"],
        "webhook": world.admin.post("/webhooks", {"url": "http://127.0.0.1:1/"})["id"],
    }
    bodies = {
        "invite_person": {"email": "new@example.com"},
        "add_member": {"person": newcomer.id, "role": "viewer"},
        "change_role": {"role": "editor"},
        "add_source": {"name": "more", "kind": "folder", "path": str(world.tickets)},
        "apply_manifest": {"ai_system": "Credit scoring"},
        "adopt_procedure": {"run": run},
        "upload_zip": b"PK\x05\x06" + bytes(18),
        "add_webhook": {"url": "http://127.0.0.1:1/"},
        **dict.fromkeys(["create_agent_test", "run_draft"], WORDS),
        **{f"create_{kind}": {"name": "New"} for kind in ("service_account", "ai_system", "control", "requirement")},
    }
    route = "~" + re.sub(r"{(\w+)}", lambda found: str(ids[found[1]]), path) + "?follow=false"
    return method, route, None if method in ("GET", "DELETE") else bodies.get(name, {})


@pytest.mark.parametrize("name", ROUTES)
def test_a_route_admits_only_those_who_may_use_it(open_world, name):
    world = open_world(private_hosts=["127.0.0.1"])
    method, route, body = valid_request(world, name)
    people = {rank: world.member(None if rank == "outsider" else rank) for rank in RANKS[:-1]} | {"admin": world.admin}
    stranger, before = world.new_organization(), world.events()

    assert world.http.request(method, f"/api/v1{route[1:]}", json={}).status_code == 401
    answer = stranger.send(method, route, body)
    if "{" in ROUTES[name][1]:
        assert answer.status_code == 404
    assert world.admin.id not in answer.text
    needed = RANKS.index(least_rank(name))
    for rank in RANKS[:needed]:
        hidden = name == "revoke_token" or (rank == "outsider" and (least_rank(name) != "admin"))
        assert people[rank].send(method, route, body).status_code == (404 if hidden else 403), rank
    assert world.events() == before
    for rank in RANKS[needed:]:
        status = people[rank].send(method, route, body).status_code
        # Only its requester withdraws a Review; and what an earlier role did may stand in a later one's way.
        assert status < 500 and (status not in (401, 403, 422) or name == "withdraw_review"), rank
        assert rank != RANKS[needed] or status < 300 or name in ("request_review", "withdraw_review", "get_transcript")
