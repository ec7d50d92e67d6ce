"""The inputs and outputs of the portfolio."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import Field

from domain.controls.labels import MAX_ATTRIBUTES
from domain.controls.status import ControlStatus
from domain.shared.event import Frozen, Input
from domain.shared.text import Remark


class PortfolioOrder(Input):
    format: Literal["csv", "xlsx"] = "csv"
    attributes: tuple[Remark, ...] = Field(
        (), max_length=MAX_ATTRIBUTES, description="Only AI Systems with all of these, each as NAME=VALUE."
    )


class ControlFigures(Frozen):
    """All but `controls` count only Controls that are Executed or Not executed. One may be in several figures."""

    controls: dict[ControlStatus, int]
    passing_controls: int = Field(description="Their tests all passed, none is failing or disputed; and not stale.")
    failing_controls: int = Field(description="One of their tests is among `failing_tests`.")
    untested_controls: int = Field(description="They have no test, or none that has given a verdict.")
    stale_controls: int = Field(description="A scheduled test of theirs has given no verdict in time.")
    overdue_reviews: int = Field(description="Controls whose review interval has passed.")

    @property
    def in_scope(self) -> int:
        return self.controls[ControlStatus.EXECUTED] + self.controls[ControlStatus.NOT_EXECUTED]

    @property
    def share_executed(self) -> float | None:
        return self.controls[ControlStatus.EXECUTED] / self.in_scope if self.in_scope else None


class Figures(ControlFigures):
    tests: int
    failing_tests: int = Field(description="Their latest run failed, or passed and left a failure open.")
    tests_in_error: int = Field(description="Their latest run gave no verdict.")
    tests_failed_before_error: int = Field(description="Those in error with a failure that no pass has cleared.")
    disputed_tests: int = Field(description="Their latest run has an open or upheld dispute.")
    open_exceptions: int = Field(description="Without those that a waiver covers.")
    overdue_exceptions: int = Field(description="Open ones that are past their due date.")
    accepted_exceptions: int = Field(description="A waiver covers them.")

    @property
    def not_passed_since_failing(self) -> int:
        return self.failing_tests + self.tests_failed_before_error


class SystemFigures(Figures):
    id: UUID
    name: str
    archived: bool
    attributes: dict[str, str]
    last_verdict_at: datetime | None
    failing_test_names: tuple[str, ...] = Field(description="Of the first three.")
    frameworks: dict[str, ControlFigures] = Field(description="By name. Controls with none are under the empty name.")


class FrameworkFigures(ControlFigures):
    name: str = Field(description="Empty for the Controls that have no framework.")
    ai_systems: int


class Portfolio(Frozen):
    items: list[SystemFigures] = Field(description="All the AI Systems in use, oldest first.")
    next: None = Field(None, description="There is never a further page.")
    totals: Figures = Field(description="Of `items`.")
    frameworks: list[FrameworkFigures] = Field(description="Of `items`. A Control counts in each of its frameworks.")
    archived: list[SystemFigures]
    attributes: dict[str, list[str]] = Field(description="The values that there are to filter by.")
    as_of: datetime
