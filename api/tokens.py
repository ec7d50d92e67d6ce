from uuid import UUID

from fastapi import APIRouter

from api.caller import Caller, Paging, Poster, Wired
from application import people, tokens
from application.paging import Page
from application.tokens import IssuedToken, NewToken, TokenView
from application.work import execute
from domain.event import Frozen
from domain.token import Purpose

router = APIRouter(tags=["Tokens"])


class OpenInvitation(Frozen):
    person: people.PersonView
    how_to_accept: str = "Send a POST to this address, as with `curl -X POST`. The answer holds your API token."


@router.get("/tokens")
def list_tokens(call: Caller, window: Paging, person: UUID | None = None) -> Page[TokenView]:
    return call(tokens.list_tokens, person, window)


@router.post("/tokens", status_code=201)
def create_token(call: Poster, new: NewToken = NewToken()) -> IssuedToken:
    return call(tokens.create_token, new)


@router.delete("/tokens/{token}", status_code=204)
def revoke_token(call: Caller, token: UUID) -> None:
    call(tokens.revoke_token, token)


@router.get("/invitations/{code}")
def get_invitation(services: Wired, code: str) -> OpenInvitation:
    """Looking does not use the link up, since mail scanners open links too."""
    return OpenInvitation(
        person=execute(services, tokens.authenticate(services, code, Purpose.INVITATION), people.get_me)
    )


@router.post("/invitations/{code}", status_code=201)
def accept_invitation(services: Wired, code: str) -> IssuedToken:
    return execute(services, tokens.authenticate(services, code, Purpose.INVITATION), tokens.accept_invitation, code)
