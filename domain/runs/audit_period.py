"""The period that a run tests. Its days are those of UTC, as a table's dates and zone-less times are."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, PlainSerializer, WithJsonSchema

from domain.shared.errors import Invalid
from domain.shared.event import Frozen
from domain.shared.period import Period, instant_of

_DAY = timedelta(days=1)
_MONTHS = re.compile(r"(?P<year>[0-9]{4})(?:[- ]?Q(?P<quarter>[1-4])|-(?P<month>0[1-9]|1[0-2]))?", re.IGNORECASE)
_FORMS = "a year, a quarter, a month or days, as 2026, 2026-Q3, 2026-07 or 2026-07-01..2026-09-30"


class AuditPeriod(Frozen):
    """The end is exclusive."""

    start: datetime
    end: datetime

    @classmethod
    def of_months(cls, year: int, month: int, length: int) -> Self:
        """A month outside 1 to 12 counts on into the years around."""
        start, end = (datetime(year + n // 12, n % 12 + 1, 1, tzinfo=UTC) for n in (month - 1, month - 1 + length))
        return cls(start=start, end=end)

    def overlaps(self, other: "AuditPeriod") -> bool:
        return self.start < other.end and other.start < self.end

    def is_covered_by(self, parts: Iterable["AuditPeriod"]) -> bool:
        reached = self.start
        for part in sorted(parts, key=lambda one: one.start):
            if part.start <= reached:
                reached = max(reached, part.end)
        return reached >= self.end

    def without(self, other: "AuditPeriod") -> list["AuditPeriod"]:
        ends = (self.start, min(self.end, other.start)), (max(self.start, other.end), self.end)
        return [AuditPeriod(start=start, end=end) for start, end in ends if start < end]

    def joined_to(self, parts: Sequence["AuditPeriod"]) -> tuple["AuditPeriod", ...]:
        """Of parts that do not touch each other, those that touch this period become one with it."""
        apart = [one for one in parts if one.end < self.start or self.end < one.start]
        touching = [self, *(one for one in parts if one not in apart)]
        return (*apart, AuditPeriod(start=min(one.start for one in touching), end=max(one.end for one in touching)))

    def up_to(self, moment: datetime) -> "AuditPeriod":
        return AuditPeriod(start=self.start, end=min(self.end, moment))

    def require_begun(self, now: datetime) -> None:
        if now <= self.start:
            raise Invalid(f"The period {self.words} has not begun, so there is nothing to test yet.", "period")

    @property
    def span(self) -> Period:
        """For selecting what happened during it."""
        return Period.model_construct(since=self.start, until=self.end - timedelta.resolution)

    @property
    def is_whole_days(self) -> bool:
        return all(one.astimezone(UTC).time() == time.min for one in (self.start, self.end))

    @property
    def words(self) -> str:
        """The shortest text that gives this period."""
        start, end = self.start.astimezone(UTC), self.end.astimezone(UTC)
        if not self.is_whole_days:
            return f"{start.isoformat()}..{end.isoformat()}".replace("+00:00", "Z")
        for length, name in ((12, f"{start:%Y}"), (3, f"{start:%Y}-Q{start.month // 3 + 1}"), (1, f"{start:%Y-%m}")):
            if (start.month - 1) % length == 0 and self == self.of_months(start.year, start.month, length):
                return name
        return "..".join(dict.fromkeys(f"{day:%Y-%m-%d}" for day in (start, end - _DAY)))


def _bound(given: Any, *, is_last: bool = False) -> datetime:
    """The last day of a range is included, so its end is the next day's start."""
    is_a_day = isinstance(given, str) and len(given) == len(date.min.isoformat())
    return instant_of(given, time.min) + _DAY * (is_last and is_a_day)


def _of_text(text: str) -> tuple[datetime, datetime]:
    if not (named := _MONTHS.fullmatch(text)):
        first, dots, last = (part.strip() for part in text.partition(".."))
        return _bound(first), _bound(last if dots else first, is_last=True)
    month, length = (3 * int(named["quarter"]) - 2, 3) if named["quarter"] else (int(named["month"] or 1), 12)
    period = AuditPeriod.of_months(int(named["year"]), month, 1 if named["month"] else length)
    return _bound(period.start), _bound(period.end)


def _read(given: Any) -> AuditPeriod:
    if isinstance(given, str):
        try:
            start, end = _of_text(given.strip())
        except ValueError:
            raise ValueError(f"give {_FORMS}, with days that exist, between 1970 and 2999") from None
    elif isinstance(given, dict | AuditPeriod) and (bounds := dict(given)).keys() == {"start", "end"}:
        start, end = _bound(bounds["start"]), _bound(bounds["end"])
    else:
        raise ValueError(f"give a text with {_FORMS}; or `start` and `end`, and nothing else")
    if end <= start:
        raise ValueError("the period has to end after it starts")
    return AuditPeriod(start=start, end=end)


_AS_TEXT = {
    "type": "string",
    "description": f"In UTC: {_FORMS}. The last day is included.",
    "examples": ["2026-Q3"],
}
_BOUND = {"type": "string", "description": "A time with its zone; or a day, which stands for its start in UTC."}
_AS_BOUNDS = {
    "type": "object",
    "description": "As a run gives it. The end is exclusive.",
    "properties": {"start": _BOUND, "end": _BOUND},
    "required": ["start", "end"],
    "additionalProperties": False,
}

GivenPeriod = Annotated[
    AuditPeriod,
    BeforeValidator(_read),
    PlainSerializer(lambda period: period.model_dump(mode="json")),
    WithJsonSchema({"anyOf": [_AS_TEXT, _AS_BOUNDS]}),
]
PeriodAsText = Annotated[Any, BeforeValidator(_read), WithJsonSchema(_AS_TEXT)]
"""For a query string. It gives an AuditPeriod, but FastAPI would take a parameter of that type for a body."""
