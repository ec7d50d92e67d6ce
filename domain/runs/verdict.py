"""From findings to a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from domain.runs.finding import FAILING, Finding, Outcome, State, accepted_by
from domain.runs.review import SecondReview
from domain.shared.text import count


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"


class Method(StrEnum):
    AGENT = "agent"
    PROCEDURE = "procedure"
    METRIC = "metric"


class ErrorCode(StrEnum):
    SOURCE_UNREADABLE = "source_unreadable"
    BUDGET_EXCEEDED = "budget_exceeded"
    TIMED_OUT = "timed_out"
    USAGE_LIMIT_REACHED = "usage_limit_reached"
    AGENT_FAILED = "agent_failed"
    UNDETERMINED = "undetermined"
    INCONCLUSIVE = "inconclusive"
    CANCELLED = "cancelled"

    @property
    def sentence(self) -> str:
        return _SENTENCES[self]


_SENTENCES = {
    ErrorCode.SOURCE_UNREADABLE: "A source of this test could not be read.",
    ErrorCode.BUDGET_EXCEEDED: "The run reached its budget ceiling.",
    ErrorCode.TIMED_OUT: "The run did not finish in time.",
    ErrorCode.USAGE_LIMIT_REACHED: "The organization has reached its AI usage limit for this month.",
    ErrorCode.AGENT_FAILED: "The agent could not complete this run.",
    ErrorCode.UNDETERMINED: "The evidence does not settle the Pass Criteria.",
    ErrorCode.INCONCLUSIVE: "The trials did not settle whether the test passes.",
    ErrorCode.CANCELLED: "The run was cancelled.",
}


class RunStopped(Exception):
    """Ends a run with the status error, wherever it is raised."""

    def __init__(self, code: ErrorCode, cause: str) -> None:
        super().__init__(cause)
        self.code = code
        self.cause = cause


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    why: str


def decide(findings: Sequence[Finding], review: SecondReview | None = None) -> Decision:
    """The first rule that applies decides."""
    conditions = [finding for finding in findings if not finding.guard]
    if not conditions:
        raise RunStopped(ErrorCode.AGENT_FAILED, "There are no valid findings.")
    if unfit := [finding for finding in findings if finding.guard and finding.outcome is not Outcome.MET]:
        return Decision(Verdict.ERROR, _because("A guard does not hold, so the procedure no longer fits", unfit))
    if against := [finding for finding in conditions if finding.outcome in FAILING]:
        return Decision(Verdict.FAILED, _because("Not met", against))
    if unsettled := [finding for finding in conditions if finding.outcome is not Outcome.MET]:
        return Decision(Verdict.ERROR, _because("Undetermined", unsettled))
    if review and not review.agreed:
        objections = (f"{one.criterion.rstrip('.')}: {one.objection}" for one in review.standing)
        return Decision(Verdict.ERROR, " ".join(["Undetermined:", review.words, *objections]))
    accepted = len(accepted_by(findings))
    but_for = f", but for {count(accepted, 'accepted exception')}" * bool(accepted)
    return Decision(Verdict.PASSED, f"Every condition of the Pass Criteria is met{but_for}.")


def _because(lead: str, findings: Sequence[Finding]) -> str:
    def reason(finding: Finding) -> str:
        details = [result.detail for result in finding.evidence if result.state is not State.HOLDS]
        return f"{finding.criterion.rstrip('.')}. {' '.join(details) or finding.explanation}".strip()

    return f"{lead}: " + " ".join(map(reason, findings))
