from uuid import UUID

from fastapi import APIRouter

from api.rest.dependencies import Caller, Paging
from application.calibration import queries
from application.calibration.schemas import CalibrationSummary, CalibrationView
from application.shared.paging import Page

router = APIRouter(prefix="/calibrations", tags=["Calibrations"])


@router.get("")
def list_calibrations(
    call: Caller, window: Paging, model: str | None = None, prompt_version: str | None = None
) -> Page[CalibrationSummary]:
    """Newest first."""
    return call.query(queries.list_calibrations, model, prompt_version, window)


@router.get("/{calibration}")
def get_calibration(call: Caller, calibration: UUID) -> CalibrationView:
    """With each case, and its runs or the judge's answers. For Admins and Auditors."""
    return call.query(queries.get_calibration, calibration)
