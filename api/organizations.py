from typing import Annotated

from fastapi import APIRouter, Query

from api.caller import Caller, IfMatch
from application import organizations
from application.organizations import OrganizationView, SettingsEdit, UsageView

router = APIRouter(prefix="/organization", tags=["Organization"])


@router.get("")
def get_organization(call: Caller) -> OrganizationView:
    return call(organizations.get_organization)


@router.patch("")
def change_settings(call: Caller, edit: SettingsEdit, expected: IfMatch) -> OrganizationView:
    return call(organizations.change_settings, edit, expected)


@router.get("/usage")
def get_usage(
    call: Caller, month: Annotated[str | None, Query(pattern=r"^[0-9]{4}-(0[1-9]|1[0-2])$")] = None
) -> UsageView:
    return call(organizations.get_usage, month)
