"""The limits of one run: time, turns and tokens."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from application.policy import Policy
from application.shared.deadline import Deadline
from domain.runs.verdict import ErrorCode, RunStopped
from domain.usage.usage import Usage

REVIEW_TURNS = 15
"""For each look of the second examiner."""


class Budget:
    """Enforces a run's limits. Each is checked before a call, so only the calls under way can exceed it."""

    def __init__(
        self, policy: Policy, deadline: Deadline, admit: Callable[[], None], meter: Callable[[str, Usage], None]
    ) -> None:
        self.deadline = deadline
        self.usage = Usage()
        self.judge_usage = Usage()
        """The part of `usage` that went on judging items. Those calls are not turns, and several run at once."""
        self.review_usage = Usage()
        """The part of `usage` that went on the second examiner, which has turns of its own."""
        self._review_ends_at: int | None = None
        self._counting = threading.Lock()
        self._policy = policy
        self._admit = admit
        self._meter = meter

    @property
    def turns_left(self) -> int:
        if self._review_ends_at is not None:
            return self._review_ends_at - self.review_usage.calls
        return self._policy.run_max_turns - self.usage.calls + self.judge_usage.calls + self.review_usage.calls

    @contextmanager
    def reviewing(self) -> Iterator[None]:
        """Meanwhile the calls are the second examiner's."""
        self._review_ends_at = self.review_usage.calls + REVIEW_TURNS
        try:
            yield
        finally:
            self._review_ends_at = None

    def before_call(self) -> float:
        """The seconds that the next call may take."""
        if self.turns_left <= 0 and self._review_ends_at is not None:
            raise RunStopped(ErrorCode.BUDGET_EXCEEDED, f"It used all of its {REVIEW_TURNS} turns.")
        if self.turns_left <= 0:
            cause = f"The agent used all {self._policy.run_max_turns} turns (TIEOUT_RUN_MAX_TURNS) without finishing."
            raise RunStopped(ErrorCode.BUDGET_EXCEEDED, cause)
        return self.before_judging()

    def before_judging(self) -> float:
        self._require_tokens(1)
        self._admit()
        return self.deadline.remaining()

    def after_call(self, model: str, usage: Usage) -> None:
        self.usage += usage
        if self._review_ends_at is not None:
            self.review_usage += usage
        self._meter(model, usage)
        self._require_tokens(0)

    def after_judging(self, model: str, usage: Usage) -> None:
        with self._counting:
            self.usage += usage
            self.judge_usage += usage
        self._meter(model, usage)

    def _require_tokens(self, more: int) -> None:
        if self.usage.tokens + more > (limit := self._policy.run_max_tokens):
            cause = f"The run used {self.usage.tokens:,} tokens, and its limit is {limit:,} (TIEOUT_RUN_MAX_TOKENS)."
            raise RunStopped(ErrorCode.BUDGET_EXCEEDED, cause)
