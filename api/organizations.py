from fastapi import APIRouter

from api.caller import Caller, IfMatch
from application import organizations
from application.organizations import OrganizationView, SettingsEdit

router = APIRouter(prefix="/organization", tags=["Organization"])


@router.get("")
def get_organization(call: Caller) -> OrganizationView:
    return call(organizations.get_organization)


@router.patch("")
def change_settings(call: Caller, edit: SettingsEdit, expected: IfMatch) -> OrganizationView:
    return call(organizations.change_settings, edit, expected)
