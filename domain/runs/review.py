"""The second examiner's review of an agent's pass. It can hold a pass back, and can make no verdict itself."""

from collections.abc import Sequence

from pydantic import Field

from domain.runs.finding import Finding, Outcome
from domain.shared.event import Frozen
from domain.usage.usage import Usage

MAX_ROUNDS = 2


class Objection(Frozen):
    criterion: str
    objection: str


class ReviewRound(Frozen):
    """One look at one submission."""

    objections: tuple[Objection, ...] = Field(description="With none, the second examiner agreed.")
    summary: str = Field("", description="Of the submission that it objected to.")
    findings: tuple[Finding, ...] = Field((), description="The submission that it objected to.")
    answered: bool = Field(False, description="The first examiner then submitted its findings again.")


class SecondReview(Frozen):
    prompt_version: str
    rounds: tuple[ReviewRound, ...] = Field(description="The looks that were finished, in order.")
    usage: Usage = Field(Usage(), description="Its part of the run's usage.")

    @property
    def agreed(self) -> bool:
        return bool(self.rounds) and not self.rounds[-1].objections

    @property
    def objected(self) -> bool:
        """Whether it objected to the first submission that would have passed."""
        return bool(self.rounds and self.rounds[0].objections)

    @property
    def standing(self) -> tuple[Objection, ...]:
        """The objections that remained. Those that the first examiner answered are not among them."""
        return self.rounds[-1].objections if self.rounds and not self.rounds[-1].answered else ()

    @property
    def words(self) -> str:
        if self.agreed:
            answered = "objected, the first examiner answered, and then it " * self.objected
            return f"The second examiner {answered}agreed."
        if self.standing:
            return "The second examiner objected, and its objection remains."
        if self.objected:
            return "The second examiner objected, the first examiner submitted again, and the run did not pass."
        return "The second examiner did not finish its review."


def met_after_a_failure(findings: Sequence[Finding]) -> bool:
    return any(finding.outcome is Outcome.MET and finding.replaced for finding in findings)
