"""Parsing the instants and periods that users enter."""

import re
from datetime import UTC, date, datetime, time
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from domain.shared.event import Input

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_EXPECTED = "give a day, as 2026-03-31, or a time with its zone, as 2026-03-31T17:00:00Z, between 1970 and 2999"


def instant_of(given: Any, time_of_day: time) -> datetime:
    """A day stands for that time of it, in UTC."""
    try:
        if isinstance(given, str) and _DAY.fullmatch(given):
            given = datetime.combine(date.fromisoformat(given), time_of_day, UTC)
        elif isinstance(given, str):
            # In a query, the plus of an offset arrives as a space.
            given = datetime.fromisoformat(re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", given).upper())
    except ValueError:
        raise ValueError(_EXPECTED) from None
    if not isinstance(given, datetime) or given.tzinfo is None or not 1970 < given.year < 2999:
        raise ValueError(_EXPECTED)
    return given.astimezone(UTC)


def _reader(time_of_day: time) -> BeforeValidator:
    return BeforeValidator(lambda given: instant_of(given, time_of_day))


def _described(which: str) -> WithJsonSchema:
    words = f"A time with its zone; or a day, which stands for its {which} in UTC."
    return WithJsonSchema({"type": "string", "description": words, "examples": ["2026-03-31"]})


Since = Annotated[datetime, _reader(time.min), _described("start")]
Until = Annotated[datetime, _reader(time.max), _described("end")]


class Period(Input):
    since: Since | None = Field(None, description="By default, from the beginning.")
    until: Until | None = Field(None, description="By default, up to now.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("`since` is later than `until`")
        return self

    def has_begun_by(self, moment: datetime) -> bool:
        return self.since is None or self.since <= moment

    def is_over_by(self, moment: datetime) -> bool:
        return self.until is not None and self.until < moment

    def holds(self, moment: datetime) -> bool:
        return self.has_begun_by(moment) and not self.is_over_by(moment)
