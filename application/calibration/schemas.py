"""The inputs and outputs of calibrations."""

from datetime import datetime
from uuid import UUID

from pydantic import Field

from domain.calibration.calibration import JudgeFigures, ReviewFigures, Role
from domain.calibration.results import CaseResult, JudgeResult, Mean, Rates, Share
from domain.shared.event import Frozen


class CalibrationSummary(Frozen):
    """The three counts are of cases in which that happened in any repeat."""

    id: UUID
    role: Role = Field(description="What the model was asked to be. For a judge, yes is a pass and no is a fail.")
    model: str
    effort: str | None
    prompt_version: str
    case_set: str
    cases_sha256: str = Field(description="Over the cases' words, labels and files. Equal digests can be compared.")
    recorded_at: datetime
    recorded_by: str
    cases: int
    repeats: int
    false_passes: int
    false_fails: int
    errors: int
    rates: Rates
    unsure: Share | None = Field(description="For `item_judge`: of the answered cases.")
    judge: JudgeFigures | None = Field(description="For `examiner`: the judge of items, where a run called it.")
    second_examiner: ReviewFigures | None = Field(description="For `examiner`, since the second examiner exists.")
    turns: Mean | None = Field(
        description="The examiner's own calls in one run that reached the model. For a judge, its calls for one answer."
    )
    tokens: Mean | None
    cost: Mean | None = Field(description="Null where the price is unknown, or the caller lacks the `see_cost` grant.")
    total_cost: float | None
    currency: str


class CalibrationView(CalibrationSummary):
    by_kind: dict[str, Rates]
    results: tuple[CaseResult, ...] = Field(description="For `examiner`. None once they have been erased.")
    answers: tuple[JudgeResult, ...] = Field(description="For a judge. None once they have been erased.")
