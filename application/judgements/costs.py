"""The cost of a run whose judge has a model of its own."""

from decimal import Decimal

from application.policy import Policy
from application.usage.queries import cost_of
from domain.usage.usage import JudgeUse, Usage


def cost_with_judge(policy: Policy, model: str | None, usage: Usage, judge: JudgeUse | None) -> Decimal | None:
    """`usage` includes the judge's. None where a model that was called has no price."""
    parts = [(model, usage - judge.usage), (judge.model, judge.usage)] if judge else [(model, usage)]
    costs = [cost_of(policy, name or "", part) for name, part in parts if part.calls]
    return None if None in costs else sum(filter(None, costs), Decimal())
