from uuid import UUID

from fastapi import APIRouter

from api.caller import Caller, IfMatch, Paging, Poster
from application import requirements
from application.paging import Page
from application.requirements import NewRequirement, RequirementEdit, RequirementSummary, RequirementView

router = APIRouter(prefix="/ai-systems/{system}/requirements", tags=["Requirements"])


@router.get("")
def list_requirements(call: Caller, system: UUID, window: Paging) -> Page[RequirementSummary]:
    return call(requirements.list_requirements, system, window)


@router.post("", status_code=201)
def create_requirement(call: Poster, system: UUID, new: NewRequirement) -> RequirementView:
    return call(requirements.create_requirement, system, new)


@router.get("/{code}")
def get_requirement(call: Caller, system: UUID, code: str) -> RequirementView:
    return call(requirements.get_requirement, system, code)


@router.patch("/{code}")
def edit_requirement(
    call: Caller, system: UUID, code: str, edit: RequirementEdit, expected: IfMatch
) -> RequirementView:
    return call(requirements.edit_requirement, system, code, edit, expected)
