from uuid import UUID

from fastapi import APIRouter
from pydantic import JsonValue

from api.caller import Caller, IfMatch, Paging, Poster
from application import sources
from application.paging import Page
from application.sources import SourceEntry, SourceView

router = APIRouter(prefix="/ai-systems/{system}/sources", tags=["Sources"])


@router.get("")
def list_sources(call: Caller, system: UUID, window: Paging) -> Page[SourceView]:
    return call(sources.list_sources, system, window)


@router.post("", status_code=201)
def add_source(call: Poster, system: UUID, entry: SourceEntry) -> SourceView:
    return call(sources.add_source, system, entry)


@router.get("/{name}")
def get_source(call: Caller, system: UUID, name: str) -> SourceView:
    return call(sources.get_source, system, name)


@router.patch("/{name}")
def edit_source(call: Caller, system: UUID, name: str, changes: dict[str, JsonValue], expected: IfMatch) -> SourceView:
    """Any of the fields with which a Source of its kind is added, or `enabled`."""
    return call(sources.edit_source, system, name, changes, expected)
