from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import JsonValue

from api.caller import Caller, Paging
from application.organizations import read_events
from application.paging import Page

router = APIRouter(prefix="/events", tags=["Events"])

After = Annotated[int, Query(ge=0, lt=10**18, description="The last `seq` that the caller has.")]


@router.get("", response_model=Page[dict[str, JsonValue]])
def list_events(call: Caller, window: Paging, after: After = 0) -> Response:
    """The organization's events in order, each byte for byte as it is stored."""
    page = call(read_events, window.cursor or after, window.limit)
    following = b"null" if page.next is None else b'"%d"' % page.next
    return Response(b'{"items":[%s],"next":%s}' % (b",".join(page.lines), following), media_type="application/json")
