"""Reading the reliability of tests and sets."""

from collections import defaultdict
from uuid import UUID

from application.conversations.set_runs.queries import last_effort, listed_runs, results_of_runs
from application.conversations.sets.queries import existing_set
from application.conversations.target_agents.queries import existing_agent
from application.examiner.stored_reports import evidence_digests
from application.inspections.qualification import recent_runs, steady_trials
from application.inspections.queries import existing_test
from application.judgements.costs import cost_with_judge
from application.read_context import ReadContext
from application.shared.access import authorize, require_grant
from application.statistics.schemas import Budget, Price, SetReliability, TestReliability, Unsteady
from domain.identity.organization import Grant
from domain.runs.verdict import Method
from domain.statistics.rates import Tally, TrialSummary, tally_of
from domain.statistics.regression import alarm_chances, chance_of_any
from domain.statistics.trials import ONCE
from projections import set_run_history

_RUNS_LOOKED_AT = 50
_CADENCES = {"hourly": 744, "daily": 31, "weekdays": 23, "weekly": 5, "monthly": 1}


def _price(ctx: ReadContext, trials: int, tokens: float | None, cost: float | None, budget: Budget) -> Price:
    if budget.monthly_budget:
        require_grant(ctx, Grant.SEE_COST)
    limits = [(budget.monthly_budget, cost), (budget.monthly_tokens, tokens)]
    is_known = all(each is not None for limit, each in limits if limit)
    runs = min(
        (int(limit / (each * trials) + 1e-9) for limit, each in limits if limit and each and is_known), default=None
    )
    return Price(
        trials=trials,
        tokens=tokens and tokens * trials,
        cost=cost and cost * trials,
        runs_a_month=runs,
        cadence=next((name for name, needed in _CADENCES.items() if runs and runs >= needed), None),
    )


def of_set(ctx: ReadContext, ai_system: UUID, code: str, budget: Budget) -> SetReliability:
    """Trials that confirm or bisect are left out, since a test was picked for them because it had failed."""
    system = authorize(ctx, ai_system)
    test_set = existing_set(ctx, system, code)
    version = existing_agent(ctx, system, test_set.agent).current
    with ctx.views() as views:
        rows = [
            row for row in set_run_history.completed(views, test_set.id, ("set", "tests")) if row["version"] == version
        ]
    tallies: dict[int, Tally] = defaultdict(Tally)
    for results in results_of_runs(ctx, listed_runs(ctx, (row["id"] for row in rows[:_RUNS_LOOKED_AT]))).values():
        for number, result in results.items():
            if number in test_set.tests and test_set.tests[number].script == result.test.script:
                tallies[number] += result.tally
    chances, tests = alarm_chances(tallies), list(test_set.tests.values())
    effort, trials = (
        last_effort(ctx, test_set, tests),
        sum((t.trials or test_set.settings.trials or ONCE).most for t in tests),
    )
    return SetReliability(
        version=version,
        false_alarm_chance=chance_of_any(list(chances.values())) if chances else None,
        tests_measured=len(chances),
        tests_unmeasured=len(tests) - len(chances),
        unsteady=tuple(
            Unsteady(
                number=n,
                name=test_set.tests[n].name,
                trials=TrialSummary.of_trials(tallies[n]),
                false_alarm_chance=chance,
            )
            for n, chance in sorted(chances.items(), key=lambda pair: -pair[1])
            if chance
        ),
        price=_price(ctx, trials, effort.tokens, effort.cost, budget),
    )


def of_test(ctx: ReadContext, ai_system: UUID, code: str, budget: Budget) -> TestReliability:
    """Only the agent's trials count. On the same evidence, a procedure's verdict changes only with the date."""
    test = existing_test(ctx, authorize(ctx, ai_system), code)
    runs = recent_runs(ctx, test.id, test.definition)
    digests = evidence_digests(ctx, [run for run in runs if any(trial.method is Method.AGENT for trial in run.trials)])
    groups: dict[object, Tally] = defaultdict(Tally)
    for run in runs:
        if judged := [trial.verdict for trial in run.trials if trial.method is Method.AGENT]:
            for key in filter(None, (run.snapshot, digests.get(run.id))):
                groups[key, run.request.period] += tally_of(judged)
    mixed = max(
        (tally for tally in groups.values() if tally.passed and tally.failed), key=lambda one: one.trials, default=None
    )
    unsteady = (
        [
            Unsteady(
                name=test.name, trials=TrialSummary.of_trials(mixed), false_alarm_chance=alarm_chances({0: mixed})[0]
            )
        ]
        if mixed
        else []
    )
    last = next((run.trials[0] for run in runs if run.trials and not run.trials[0].error_code), None)
    cost = cost_with_judge(ctx.policy, last.model, last.usage, last.judge) if last else None
    seen = float(cost) if cost is not None and ctx.me.has(Grant.SEE_COST) else None
    price = _price(ctx, (test.definition.trials or ONCE).most, last.usage.tokens if last else None, seen, budget)
    return TestReliability(unsteady=tuple(unsteady), price=price, steady_trials=steady_trials(runs))
