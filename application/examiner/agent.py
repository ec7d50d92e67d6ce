"""The agent's part in an examination: its conversation, and what the report says of it."""

import json
from collections.abc import Callable
from typing import Any

from application.examiner import prompt
from application.examiner.budget import Budget
from application.examiner.evidence_checker import EvidenceChecker
from application.examiner.loop import converse
from application.examiner.toolbox import Toolbox, tool_definitions
from application.ports.models import Message, Model
from application.ports.stores import ContentStore
from application.read_context import ReadContext
from domain.runs.finding import Finding
from domain.runs.run import Run
from domain.runs.verdict import Decision, ErrorCode, RunStopped, decide

_TIME_SETTING = "TIEOUT_RUN_TIMEOUT_SECONDS"


class Agent:
    def __init__(
        self,
        ctx: ReadContext,
        run: Run,
        checker: EvidenceChecker,
        model: Model,
        budget: Budget,
        progress: Callable[[str], None],
    ) -> None:
        self._ctx = ctx
        self._run = run
        self._checker = checker
        self._model = model
        self._budget = budget
        self._progress = progress
        self._toolbox = Toolbox(checker, progress)
        self._messages: list[Message] = []

    def examine(self) -> tuple[Finding, ...]:
        model, budget = self._model, self._budget
        self._progress(f"briefing the agent ({model.name})")
        task = prompt.assignment(self._ctx, self._run, self._checker.files.snapshot, budget.turns_left)
        self._messages.append({"role": "user", "content": task})
        try:
            converse(model, prompt.standing_prompt(), tool_definitions(), self._toolbox, self._messages, budget)
        except RunStopped as stopped:
            if stopped.code is not ErrorCode.TIMED_OUT or _TIME_SETTING in stopped.cause:
                raise
            # The model adapter knows only the time that was left, so add the configured limit.
            limit = f"The limit is {self._ctx.policy.run_timeout_seconds:g} seconds ({_TIME_SETTING})."
            raise RunStopped(stopped.code, f"{stopped.cause} {limit}") from None
        return self._toolbox.submissions.findings

    def decision(self) -> Decision:
        return decide(self._toolbox.submissions.findings)

    def report_fields(self, vault: ContentStore, *, stopped: bool) -> dict[str, Any]:
        transcript = {"system": prompt.standing_prompt(), "messages": self._messages}
        return {
            "model": self._model.name,
            "effort": self._model.effort,
            "prompt_version": prompt.PROMPT_VERSION,
            "summary": "" if stopped else self._toolbox.submissions.summary,
            "instructions_seen": tuple(dict.fromkeys(self._toolbox.submissions.instructions)),
            "transcript": vault.put(self._run.organization, [json.dumps(transcript).encode()])[0],
        }
