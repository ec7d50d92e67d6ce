"""What became of each labelled case, and the figures over many."""

import math
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, stdev
from typing import Literal, Self
from uuid import UUID

from pydantic import Field

from domain.runs.verdict import ErrorCode, Verdict
from domain.shared.event import Frozen
from domain.statistics.rates import CONFIDENCE, share_in_words, wilson
from domain.usage.usage import Usage

Mark = Literal["right", "false_pass", "false_fail", "error"]


def mark_of(label: Verdict, verdict: Verdict, error_code: ErrorCode | None) -> Mark:
    """An error is right only if the case is labelled so and the run was undetermined, not if the agent failed."""
    if verdict is Verdict.ERROR:
        return "right" if label is Verdict.ERROR and error_code is ErrorCode.UNDETERMINED else "error"
    return "right" if verdict is label else "false_pass" if verdict is Verdict.PASSED else "false_fail"


class Attempt(Frozen):
    verdict: Verdict
    mark: Mark | Literal["unsure"]
    usage: Usage

    @property
    def turns(self) -> int:
        return self.usage.calls


class Repeat(Attempt):
    """One run of the examiner."""

    run: UUID
    error_code: ErrorCode | None
    mark: Mark
    judge_usage: Usage = Field(Usage(), description="The part of `usage` that went on judging items.")
    review_usage: Usage = Field(Usage(), description="The part of `usage` that went on the second examiner.")
    review: Literal["agreed", "objected"] | None = Field(
        None, description="What the second examiner said to the first findings that would have passed."
    )

    @property
    def turns(self) -> int:
        return self.usage.calls - self.judge_usage.calls - self.review_usage.calls


class JudgeAnswer(Attempt):
    """`passed` stands for yes, `failed` for no, and `error` for anything else."""

    reason: str | None = Field(None, description="The judge's. Never kept for a settled item, which it may quote.")


class Labelled(Frozen):
    id: str
    kind: str
    label: Verdict
    why: str
    repeats: tuple[Attempt, ...]

    def has(self, mark: Mark | Literal["unsure"]) -> bool:
        return any(repeat.mark == mark for repeat in self.repeats)

    @property
    def is_answered(self) -> bool:
        return any(repeat.mark != "error" for repeat in self.repeats)


class CaseResult(Labelled):
    repeats: tuple[Repeat, ...]


class JudgeResult(Labelled):
    repeats: tuple[JudgeAnswer, ...]


def only_repeats(cases: Iterable[CaseResult], wanted: Callable[[Repeat], object]) -> list[CaseResult]:
    """The cases that have such repeats, with no others."""
    found = ((case, tuple(filter(wanted, case.repeats))) for case in cases)
    return [case.model_copy(update={"repeats": repeats}) for case, repeats in found if repeats]


class Share(Frozen):
    count: int
    of: int
    interval: tuple[float, float] | None = Field(description="Wilson's, at 95%.")

    @classmethod
    def among(cls, flags: Sequence[bool]) -> Self:
        return cls(count=sum(flags), of=len(flags), interval=wilson(sum(flags), len(flags)) if flags else None)

    def __str__(self) -> str:
        return share_in_words(self.count, self.of) if self.of else "no such case"


class Mean(Frozen):
    mean: float
    interval: tuple[float, float] | None = Field(description="Student's, at 95%, over the cases.")

    @classmethod
    def per_run(cls, cases: Sequence[Labelled], measure: Callable[[Attempt], float]) -> Self | None:
        """Runs that made no model call are left out, since they would lower the mean."""
        from scipy.special import stdtrit

        measured = ([measure(repeat) for repeat in case.repeats if repeat.usage.calls] for case in cases)
        values = [fmean(of_case) for of_case in measured if of_case]
        if len(values) < 2:
            return cls(mean=values[0], interval=None) if values else None
        mean, half = (
            fmean(values),
            stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2) * stdev(values) / math.sqrt(len(values)),
        )
        return cls(mean=mean, interval=(max(0.0, mean - half), mean + half))


class Rates(Frozen):
    """Repeats of a case are not independent, so each share is of cases, and a case counts if any repeat does.

    A case that only ever ended in error could not go wrong, and is left out of the first two shares.
    """

    false_passes: Share = Field(description="Of the cases that should not pass.")
    false_fails: Share = Field(description="Of the cases that should not fail.")
    errors: Share
    agreement: Share = Field(description="Cases whose repeats all gave one verdict, of those that were repeated.")

    @classmethod
    def of_cases(cls, cases: Sequence[Labelled]) -> Self:
        answered = [case for case in cases if case.is_answered]
        return cls(
            false_passes=Share.among([one.has("false_pass") for one in answered if one.label is not Verdict.PASSED]),
            false_fails=Share.among([one.has("false_fail") for one in answered if one.label is not Verdict.FAILED]),
            errors=Share.among([case.has("error") for case in cases]),
            agreement=Share.among(
                [len({repeat.verdict for repeat in one.repeats}) == 1 for one in answered if len(one.repeats) > 1]
            ),
        )


class ReviewRates(Frozen):
    """Each share is of cases in which the second examiner finished a look, and a case counts if any repeat does."""

    caught: Share = Field(description="Of those that should not pass: it objected, and the run did not pass.")
    missed: Share = Field(description="Of those that should not pass: it agreed to the pass, at once or in the end.")
    wrongly_stopped: Share = Field(description="Of those that should pass: it objected, and the run did not pass.")

    @classmethod
    def of_cases(cls, cases: Sequence[CaseResult]) -> Self:
        def stopped(case: CaseResult) -> bool:
            return any(one.review == "objected" and one.verdict is not Verdict.PASSED for one in case.repeats)

        reviewed = only_repeats(cases, lambda repeat: repeat.review)
        bad = [case for case in reviewed if case.label is not Verdict.PASSED]
        return cls(
            caught=Share.among(list(map(stopped, bad))),
            missed=Share.among([case.has("false_pass") for case in bad]),
            wrongly_stopped=Share.among([stopped(case) for case in reviewed if case.label is Verdict.PASSED]),
        )
