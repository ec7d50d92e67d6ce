"""A trial of a run, and the verdict that a run's trials give."""

from collections.abc import Sequence

from domain.runs.accounting import RowCounts
from domain.runs.verdict import ErrorCode, Method, Verdict
from domain.shared.event import Frozen, Reference
from domain.statistics.rates import TrialSummary, tally_of
from domain.statistics.trials import Trials
from domain.usage.usage import JudgeUse, Usage


class Trial(Frozen):
    """One examination of the run's snapshot."""

    verdict: Verdict
    method: Method
    error_code: ErrorCode | None = None
    report: Reference
    model: str | None = None
    effort: str | None = None
    prompt_version: str | None = None
    usage: Usage = Usage()
    judge: JudgeUse | None = None
    caution_count: int = 0
    doubt_count: int = 0
    unsure_count: int = 0
    accepted_exceptions: int = 0
    failing: tuple[int, ...] = ()
    """The places of the findings that fail it, from 0."""
    row_counts: RowCounts | None = None
    """The sums of its checks' reconciliations."""


def settle(rule: Trials, trials: Sequence[Trial]) -> tuple[Verdict, ErrorCode | None] | None:
    """The run's overall verdict and error code, or None if another trial is needed."""
    last = trials[-1]
    # Without a model, another trial would repeat the first. If the model could not be called, it would fail again.
    could_not_ask = last.error_code is ErrorCode.USAGE_LIMIT_REACHED or (last.error_code and not last.usage.calls)
    tally = tally_of(trial.verdict for trial in trials)
    if could_not_ask and rule.is_certain_to_fail(tally):
        return Verdict.FAILED, None
    if rule.most == 1 or could_not_ask or (len(trials) == 1 and last.method is not Method.AGENT and not last.judge):
        return last.verdict, last.error_code
    if (decided := rule.decide(tally)) is None:
        return None
    return (Verdict.ERROR, ErrorCode.INCONCLUSIVE) if decided == "inconclusive" else (Verdict(decided), None)


def deciding(trials: Sequence[Trial], verdict: Verdict) -> Trial:
    """The first trial with the same verdict as the run, or else the last trial."""
    return next((trial for trial in trials if trial.verdict is verdict), trials[-1])


def trials_in_words(rule: Trials, trials: Sequence[Trial]) -> str:
    summary = TrialSummary.of_trials(tally_of(trial.verdict for trial in trials))
    return f"Trials passed: {summary}. In error: {summary.errors}. The rule: {rule.words}."
