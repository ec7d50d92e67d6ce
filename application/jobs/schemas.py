"""The inputs and outputs of Jobs."""

from datetime import datetime
from uuid import UUID

from pydantic import Field

from domain.jobs.job import Plan
from domain.jobs.job_period import GivenJobPeriod
from domain.jobs.schedule import Schedule, TimeZone
from domain.runs.audit_period import AuditPeriod, GivenPeriod
from domain.shared.event import Frozen, Input
from domain.shared.text import Name


class JobEdit(Input):
    """What is left out stays as it is."""

    name: Name | None = None
    tests: tuple[Name, ...] | None = Field(None, min_length=1, max_length=500, description="By code or name.")
    schedule: Schedule | None = Field(None, description="Cron, or a preset such as `daily at 07:30`.")
    timezone: TimeZone | None = Field(None, description="By default UTC.")
    paused: bool | None = None
    period: GivenJobPeriod = None


class NewJob(JobEdit):
    name: Name
    tests: tuple[Name, ...] = Field(min_length=1, max_length=500, description="By code or name.")
    schedule: Schedule


class FiringOptions(Input):
    period: GivenPeriod | None = Field(None, description="The period to test, in the place of the Job's own.")


class JobView(Plan):
    code: str
    cron: str
    next_times: tuple[datetime, ...] = Field(description="In the Job's time zone. None while it is paused.")
    next_period: AuditPeriod | None = Field(None, description="The period that it will test the next time.")
    removed: bool
    version: int


class FiringView(Frozen):
    job: str
    number: int
    time: datetime
    actor: str
    slot: datetime | None = Field(description="Null where it was run by hand.")
    period: AuditPeriod | None = Field(None, description="The period that it asked its tests for.")
    runs: dict[str, UUID]
    skipped: dict[str, str] = Field(description="Why each of these tests was not run.")
    missed: int
    missed_slots: tuple[datetime, ...] = Field(description="The last 100 of those missed.")
