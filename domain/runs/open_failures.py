"""Which failures of a test no later pass has cleared."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from domain.runs.audit_period import AuditPeriod
from domain.runs.verdict import Method, Verdict


@dataclass(frozen=True)
class Outcome:
    """Of a run that passed or failed."""

    run: UUID
    failed: bool
    at: datetime
    period: AuditPeriod | None = None
    is_limited: bool = False
    """It may have looked at nothing outside its period."""


def counts_as(verdict: Verdict, upheld: Verdict | None) -> Verdict:
    """An upheld dispute can make a failure, or take a pass away. It makes no pass, and takes no failure away."""
    return verdict if verdict == Verdict.FAILED or upheld is None or upheld == Verdict.PASSED else upheld


def is_limited(method: Method, uses_period: bool) -> bool:
    """The agent is told the period, so only a procedure can be known to ignore it."""
    return method != Method.PROCEDURE or uses_period


def open_failures(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Of outcomes that are given oldest first, the newest open failure of each period. The newest comes first."""
    passes: list[Outcome] = []
    found: dict[AuditPeriod | None, Outcome] = {}
    for one in reversed(outcomes):
        if not one.failed:
            passes.append(one)
        elif one.period not in found and not is_cleared(one, passes):
            found[one.period] = one
    return list(found.values())


def is_cleared(failure: Outcome, passes: Sequence[Outcome]) -> bool:
    """By these later passes."""
    if any(one.period is None for one in passes):
        return True
    if failure.period:
        tested = (one.period.up_to(one.at) for one in passes if one.period)
        return failure.period.up_to(failure.at).is_covered_by(tested)
    # A run with no period tested its own moment. A test that has since come to need a period can still test that.
    return any(not one.is_limited or (one.period and one.period.span.holds(failure.at)) for one in passes)
