"""Model usage and its cost, and the warning thresholds of the monthly limit."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Self
from uuid import UUID

from pydantic import Field

from domain.shared.event import Aggregate, Event, Frozen, Input, Recorded

WARNED_AT = (100, 80)

Rate = Annotated[Decimal, Field(ge=0, lt=10**6)]


class Usage(Frozen):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_write_tokens: int = 0
    cache_read_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens + self.cache_write_tokens + self.cache_read_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: value + getattr(other, name) for name, value in self})

    def __sub__(self, other: "Usage") -> "Usage":
        return Usage(**{name: value - getattr(other, name) for name, value in self})


class JudgeUse(Frozen):
    """The model that judged a run's items."""

    model: str
    effort: str | None
    prompt_version: str
    usage: Usage = Field(description="Its part of the run's usage.")


class Price(Input):
    """For a million tokens."""

    input: Rate
    output: Rate
    cache_write: Rate | None = None
    cache_read: Rate | None = None

    def of(self, usage: Usage) -> Decimal | None:
        """The cost, or None if a kind of token that was used has no price."""
        used = [(tokens, rate) for kind, rate in self if (tokens := getattr(usage, f"{kind}_tokens"))]
        if any(rate is None for _, rate in used):
            return None
        return sum((tokens * rate for tokens, rate in used), Decimal()) / 10**6


class UsageReached(Event, name="organization.usage_reached"):
    """A month's AI usage has reached 80 or 100 percent of the limit."""

    month: str
    percent: int
    limit: int
    admins: tuple[UUID, ...]


@dataclass(frozen=True, kw_only=True)
class UsageMark(Aggregate, started_by=UsageReached):
    @classmethod
    def start(cls, event: UsageReached, recorded: Recorded) -> Self:
        return cls(**recorded.identity())
