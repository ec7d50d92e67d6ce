from fastapi import APIRouter

from api.caller import Caller, Paging, Poster
from application import notifications
from application.notifications import Notification, PreferencesEdit, PreferencesView
from application.paging import Page

router = APIRouter(prefix="/notifications", tags=["Notifications"])


@router.get("")
def list_notifications(call: Caller, window: Paging) -> Page[Notification]:
    return call(notifications.list_notifications, window)


@router.post("/read", status_code=204)
def mark_notifications_read(call: Poster) -> None:
    call(notifications.mark_read)


@router.get("/preferences")
def get_preferences(call: Caller) -> PreferencesView:
    return call(notifications.get_preferences)


@router.patch("/preferences")
def change_preferences(call: Caller, edit: PreferencesEdit) -> PreferencesView:
    return call(notifications.change_preferences, edit)
