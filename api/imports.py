from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Request
from fastapi.concurrency import run_in_threadpool

from api.caller import BINARY_BODY, Caller, Poster
from application.access import enter
from application.imports import importing
from application.imports.listing import Content
from domain.ai_system import Role

router = APIRouter(tags=["Imports"])


def _may_import(call: Caller, system: UUID) -> None:
    """It comes before the body is read, so that nobody else can make the server hold so much."""
    call(enter, system, Role.EDITOR)


@router.post("/ai-systems/{system}/imports", dependencies=[Depends(_may_import)], openapi_extra=BINARY_BODY)
async def import_file(
    call: Poster,
    request: Request,
    system: UUID,
    file: Annotated[str, Query(description="The file's name, whose ending gives its format.")],
    content: Content = "controls",
    sheet: str | None = None,
    map: Annotated[list[str], Query(description="FIELD=COLUMN. With no column, the field is left out.")] = [],  # noqa: B006
    dry_run: Annotated[bool, Query(description="A preview, with the errors by row.")] = False,
) -> importing.Imported:
    """The body is a CSV, an XLSX or an OSCAL catalog in JSON."""
    options = importing.options_of(file, content, sheet, map)
    return await run_in_threadpool(call, importing.import_file, system, options, await request.body(), dry_run)
