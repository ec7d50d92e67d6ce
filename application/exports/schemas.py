"""The inputs and outputs of exports."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from pydantic import Field

from application.audit.scope import Scope

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "html": "text/html; charset=utf-8",
    "json": "application/json",
}
ONLY_AS = {"report": "html", "oscal": "json"}
NEEDS_A_RUN = ("report", "population")
OF_A_RUN = (*NEEDS_A_RUN, "exceptions")
OF_RUNS = ("runs", "set_results", "oscal")


class ExportOrder(Scope):
    """Controls, Requirements and tests are given as they stood at the period's end."""

    content: Literal[
        "controls",
        "requirements",
        "tests",
        "runs",
        "control_history",
        "observations",
        "set_results",
        "report",
        "oscal",
        "exceptions",
        "population",
        "waivers",
    ]
    format: Literal["csv", "xlsx", "html", "json"] | None = Field(
        None, description="`csv` (the default) or `xlsx` for a list. A `report` is `html`, and `oscal` is `json`."
    )
    run: UUID | None = Field(
        None,
        description="For a `report`, a `population`, or `exceptions` where those of one run are wanted.",
    )

    @property
    def suffix(self) -> str:
        return self.format or ONLY_AS.get(self.content, "csv")

    @property
    def no_run_notice(self) -> str:
        # A set's run has no period, and counts for the one in which it ended.
        why = "No test set was run in that time." if self.content == "set_results" else self.why_no_run
        return f"This export holds no run. {why}"


@dataclass(frozen=True)
class Export:
    name: str
    media_type: str
    content: bytes
    notice: str | None = None
