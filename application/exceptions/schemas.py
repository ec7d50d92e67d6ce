"""The inputs and outputs of exceptions and waivers."""

from datetime import date, datetime
from enum import StrEnum
from typing import Annotated, Self
from uuid import UUID

from pydantic import Field, JsonValue, StringConstraints, model_validator

from domain.exceptions.exception_list import ExceptionChange
from domain.exceptions.handling import MAX_AT_ONCE
from domain.exceptions.keys import key_in_words
from domain.exceptions.waiver import Lapse, WaiverState
from domain.runs.audit_period import AuditPeriod
from domain.shared.event import Frozen, Input
from domain.shared.period import Until
from domain.shared.text import CLEANED, Code, Name, Prose, Remark

Link = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000), CLEANED]
KeyOrErased = Annotated[dict[str, JsonValue] | None, Field(description="Null once its evidence has been erased.")]


class ExceptionState(StrEnum):
    OPEN = "open"
    ACCEPTED = "accepted"
    FIXED = "fixed"


class ExceptionFilter(Input):
    state: ExceptionState | None = None
    test: Code | None = Field(None, description="By default, all tests that are not archived.")
    owner: Name | None = Field(None, description="A member's id or e-mail address.")
    overdue: bool = Field(False, description="Only the open ones that are past their due date.")


class WaiverView(Frozen):
    id: UUID
    test: str
    exception: UUID
    exception_code: str
    criterion: str | None
    key: KeyOrErased
    reason: str | None
    until: datetime
    state: WaiverState
    lapse: Lapse | None = Field(description="Why it lapsed.")
    requested_by: UUID
    requested_at: datetime
    approved_by: UUID | None
    approved_at: datetime | None
    closed_by: str | None
    closed_at: datetime | None
    comment: str | None
    account: str = Field(description="Who asked for it and decided it, and what became of it, in words.")

    @property
    def name(self) -> str:
        return key_in_words(self.key) if self.key else "erased"


class ExceptionView(Frozen):
    id: UUID
    code: str = Field(description="Such as AT-1-E17. It may be given in the place of the id.")
    test: str
    criterion: str
    key: KeyOrErased
    state: ExceptionState = Field(description="`fixed` stands for every closed one; `change` says how it was closed.")
    change: ExceptionChange = Field(description="What the last run that passed or failed made of it.")
    first_seen: datetime
    open_since: datetime = Field(description="Later than `first_seen` if it came back after a fix.")
    closed_at: datetime | None
    owner: UUID = Field(description="By default, the test's.")
    due: date
    overdue: bool
    link: str | None
    last_seen_by: UUID = Field(description="The last run that had it as an exception.")
    row: dict[str, JsonValue] | None = Field(description="Up to 20 of its cells, as it was last seen.")
    file: str | None
    row_number: int | None
    period: AuditPeriod | None = Field(description="Where its check is limited to a period, that of its last run.")
    waiver: UUID | None = Field(description="The one in force, or else one that awaits a decision.")
    waiver_state: WaiverState | None
    waived_until: datetime | None

    @property
    def name(self) -> str:
        return key_in_words(self.key) if self.key else "erased"

    @property
    def standing(self) -> str:
        if self.state is ExceptionState.ACCEPTED:
            return f"Accepted until {self.waived_until:%Y-%m-%d}"
        return {
            ExceptionChange.NEW: "New",
            ExceptionChange.BACK_AGAIN: "Back again",
            ExceptionChange.STILL_OPEN: f"Still open since {self.open_since:%Y-%m-%d}",
            ExceptionChange.FIXED: "Fixed",
            ExceptionChange.LEFT_POPULATION: "Left the population",
            ExceptionChange.CHECK_CHANGED: "Closed by a change of its check",
        }[self.change]


class WholeException(ExceptionView):
    waivers: tuple[WaiverView, ...] = Field(description="All that it has had, newest first.")
    cannot_be_waived: str | None = Field(description="Why not, if that is so.")


class ExceptionTotals(Frozen):
    test: str
    name: str
    open: int = 0
    overdue: int = Field(0, description="Of the open ones.")
    accepted: int = 0
    fixed: int = 0


class ExceptionEdit(Input):
    """What is left out stays as it is. Null puts back the default."""

    owner: Name | None = Field(None, description="A member's id or e-mail address.")
    due: date | None = None
    link: Link | None = Field(None, description="The address or number of its ticket.")


class ExceptionsEdit(ExceptionEdit):
    exceptions: tuple[Code, ...] = Field((), max_length=MAX_AT_ONCE, description="Their ids or codes.")
    test: Code | None = Field(None, description="In the place of `exceptions`: all of this test's that are not closed.")

    @model_validator(mode="after")
    def _names_some(self) -> Self:
        if bool(self.exceptions) == bool(self.test):
            raise ValueError("Give either `exceptions` or `test`.")
        return self


class Edited(Frozen):
    count: int = Field(description="How many exceptions were changed.")


class NewComment(Input):
    text: Prose


class CommentView(Frozen):
    id: UUID
    author: str
    time: datetime
    text: str


class NewWaiver(Input):
    reason: Prose
    until: Until = Field(description="The last day on which it holds.")


class WaiverDecision(Input):
    comment: Remark | None = None
