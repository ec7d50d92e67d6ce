"""The inputs and outputs of tests."""

import operator
from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import Field

from application.basis.schemas import PendingPart
from domain.inspections.base import PendingChange, TestType
from domain.inspections.definition import Definition
from domain.inspections.evidence_checks import Op, Procedure
from domain.inspections.metric import Lookback, Threshold
from domain.runs.audit_period import AuditPeriod
from domain.runs.verdict import Verdict
from domain.shared.event import Frozen, Input
from domain.shared.text import Code, Name, Prose, SourceName
from domain.statistics.trials import Trials

BLANK = Definition(name="", objective="", pass_criteria="")
Strict = Annotated[bool | None, Field(description="A caution counts as a doubt, so the verdict is an error.")]


class TestView(Definition):
    code: str
    type: TestType
    owner: UUID
    archived: bool
    definition_version: int
    pending_change: PendingChange | None = Field(description="It is not in force until a second person approves it.")
    pending_part: PendingPart | None = Field(
        None,
        exclude_if=operator.not_,
        description="In the list of changes, where `pending_change` is to something else that the test rests on.",
    )
    version: int
    warnings: tuple[str, ...] = Field((), description="Where its procedure quotes a value that looks personal.")


class OpenFailure(Frozen):
    """No later pass has cleared it."""

    run: UUID
    period: AuditPeriod | None

    @property
    def words(self) -> str:
        return f"for {self.period.words}" if self.period else "with no period"


class TestSummary(Frozen):
    code: str
    type: TestType
    name: str
    owner: UUID
    archived: bool
    latest_verdict: Verdict | None
    latest_caution_count: int = 0
    latest_accepted_exceptions: int = 0
    latest_run: UUID | None
    latest_run_at: datetime | None
    active_run: UUID | None
    still_failing: tuple[OpenFailure, ...] = Field(
        (), description="Open failures before a latest run that did not fail: the newest of each period, newest first."
    )

    @property
    def standing(self) -> Verdict | None:
        """What lists count it as."""
        return Verdict.FAILED if self.still_failing and self.latest_verdict is Verdict.PASSED else self.latest_verdict


class DefinitionVersion(Definition):
    definition_version: int
    time: datetime
    actor: str


class DefinitionEdit(Input):
    """What is left out stays as it is."""

    name: Name | None = None
    objective: Prose | None = Field(None, description="Which facts to collect. It never sets the verdict.")
    pass_criteria: Prose | None = Field(None, description="These alone set the verdict.")
    sources: tuple[SourceName, ...] | None = Field(None, max_length=100, description="None selected means all.")
    controls: tuple[Code, ...] | None = Field(None, max_length=200)
    procedure: Procedure | None = Field(None, description="Giving it confirms it. An empty list removes it.")
    agent_fallback: bool | None = Field(None, description="The agent takes over when the procedure no longer fits.")
    strict: Strict = None
    trials: Trials | None = Field(None, description="For the agent's runs. Null: once.")
    allowed_days: int | None = Field(None, ge=0, le=3650, description="Until a new exception is due. By default 30.")


class AgentTestEdit(DefinitionEdit):
    owner: Name | None = Field(None, description="A member's id or e-mail address.")


class NewDefinition(DefinitionEdit):
    name: Name
    objective: Prose
    pass_criteria: Prose


class NewAgentTest(NewDefinition):
    owner: Name | None = Field(None, description="A member's id or e-mail address. By default, the creator.")


class MetricTestEdit(Input):
    """What is left out stays as it is."""

    name: Name | None = None
    source: SourceName | None = None
    metric: Name | None = None
    op: Op | None = None
    threshold: Threshold | None = Field(None, description="A number; with `eq` or `ne`, also text.")
    lookback: Lookback | None = Field(None, description="Such as 90m, 24h or 7d. By default 24h.")
    strict: Strict = None
    controls: tuple[Code, ...] | None = Field(None, max_length=200)
    owner: Name | None = Field(None, description="A member's id or e-mail address. By default, the creator.")


class NewMetricTest(MetricTestEdit):
    name: Name
    source: SourceName
    metric: Name
    op: Op
    threshold: Threshold
