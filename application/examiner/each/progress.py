"""What an `each` check expects to cost, and how far it has come."""

import json
import threading
import time
from collections.abc import Callable, Sequence
from datetime import timedelta
from uuid import UUID

from application.examiner.each import judge_call
from application.examiner.each.population import Item
from application.ports.stores import Notes
from application.read_context import ReadContext
from application.usage.queries import cost_of
from domain.inspections.evidence_checks import Each
from domain.judgements.judgement import Judging
from domain.shared.text import count
from domain.usage.usage import Usage

_CHARACTERS_A_TOKEN = 4
_TOKENS_AN_ANSWER = 70
_SECONDS_BETWEEN = 2


def expected_usage(check: Each, items: Sequence[Item], calls: int) -> Usage:
    """Leaves out the model's thinking, and items that are asked again."""
    each_call = len(judge_call.standing_prompt() + json.dumps(judge_call.tool_definitions()) + check.question)
    characters = calls * each_call + sum(len(item.text) for item in items)
    answers = len(items) + (calls * min(2, len(check.known)) if check.rows else len(check.known))
    return Usage(calls=calls, input_tokens=characters // _CHARACTERS_A_TOKEN, output_tokens=answers * _TOKENS_AN_ANSWER)


def judging_of(run: UUID, notes: Notes) -> Judging | None:
    noted = notes.recall(_name(run))
    return Judging.model_validate_json(noted) if noted else None


class JudgingProgress:
    """Tells the command line, and leaves a note for the pages and the API, which may be in another process."""

    def __init__(self, ctx: ReadContext, run: UUID, start: Judging, say: Callable[[str], None], notes: Notes) -> None:
        self._start = start
        self._say = say
        self._notes = notes
        self._name = _name(run)
        self._until = ctx.now + timedelta(seconds=ctx.policy.run_timeout_seconds)
        self._told_at = time.monotonic()
        self._telling = threading.Lock()
        cost = cost_of(ctx.policy, start.model, start.expected)
        others = f" ({start.reused:,} items need no call)" if start.reused else ""
        what = count(start.items, "item") if start.items else "only the known answers"
        say(
            f"judging {what} with {start.model}{others}: expect "
            f"about {count(start.expected.calls, 'call')} and {start.expected.tokens:,} tokens"
            + ("" if cost is None else f", {cost:.2f} {ctx.policy.currency}")
        )
        notes.remember(self._name, start.model_dump_json().encode(), self._until)

    def reached(self, done: int) -> None:
        with self._telling:
            if not done or time.monotonic() - self._told_at < _SECONDS_BETWEEN:
                return
            self._told_at = time.monotonic()
        self._say(f"judged {done:,} of {count(self._start.items, 'item')}")
        noted = self._start.model_copy(update={"done": done})
        self._notes.remember(self._name, noted.model_dump_json().encode(), self._until)

    def end(self) -> None:
        self._notes.remember(self._name, b"", self._until)


def _name(run: UUID) -> str:
    return f"judging {run}"
