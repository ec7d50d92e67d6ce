from uuid import UUID

from fastapi import APIRouter

from api.caller import Caller, Paging
from application.calibration import results
from application.calibration.results import CalibrationSummary, CalibrationView
from application.paging import Page

router = APIRouter(prefix="/calibrations", tags=["Calibrations"])


@router.get("")
def list_calibrations(
    call: Caller, window: Paging, model: str | None = None, prompt_version: str | None = None
) -> Page[CalibrationSummary]:
    """Newest first."""
    return call(results.list_calibrations, model, prompt_version, window)


@router.get("/{calibration}")
def get_calibration(call: Caller, calibration: UUID) -> CalibrationView:
    """With each case and its runs. For Admins and Auditors."""
    return call(results.get_calibration, calibration)
