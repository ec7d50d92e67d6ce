"""The period that a run tests."""

from datetime import datetime

from domain.shared.event import Frozen


class AuditPeriod(Frozen):
    """The end is exclusive."""

    start: datetime
    end: datetime

    def covers(self, other: "AuditPeriod") -> bool:
        return self.start <= other.start and other.end <= self.end

    @property
    def words(self) -> str:
        return f"{self.start:%Y-%m-%d} up to {self.end:%Y-%m-%d}"


GivenPeriod = AuditPeriod
