"""The period that a Job's runs test."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, WithJsonSchema

from domain.runs.audit_period import AuditPeriod
from domain.shared.text import fold


class JobPeriod(StrEnum):
    PREVIOUS_MONTH = "previous_month"
    PREVIOUS_QUARTER = "previous_quarter"
    PREVIOUS_YEAR = "previous_year"

    def before(self, moment: datetime, timezone: str) -> AuditPeriod:
        """The one before that in which the moment lies, by the zone's calendar."""
        local, length = moment.astimezone(ZoneInfo(timezone)), _MONTHS[self]
        return AuditPeriod.of_months(local.year, local.month - (local.month - 1) % length - length, length)


_MONTHS = {JobPeriod.PREVIOUS_MONTH: 1, JobPeriod.PREVIOUS_QUARTER: 3, JobPeriod.PREVIOUS_YEAR: 12}


def _read(given: Any) -> JobPeriod | None:
    name = "_".join(fold(given).replace("-", " ").split()).removeprefix("the_") if isinstance(given, str) else given
    if name in (None, "none", "null", ""):
        return None
    if name not in list(JobPeriod):
        raise ValueError(f"give {', '.join(JobPeriod)} or none")
    return JobPeriod(name)


_SCHEMA = {
    "anyOf": [{"type": "string", "examples": list(JobPeriod)}, {"type": "null"}],
    "description": "`previous_month`, `previous_quarter` or `previous_year`, also written as `the previous month`. "
    "Null or `none` takes the period away.",
}
GivenJobPeriod = Annotated[JobPeriod | None, BeforeValidator(_read), WithJsonSchema(_SCHEMA)]
