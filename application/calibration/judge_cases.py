"""Labelled cases that go straight to a judge, in the way that a run would ask it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.pool import ThreadPool
from random import SystemRandom
from uuid import UUID

from application.actor import Actor
from application.ai_systems.commands import ensure_ai_system
from application.app import Tieout
from application.calibration.cases import SYSTEM_NAME, LabelledCase
from application.conversations.set_runs.judge import ask_judge
from application.examiner.budget import Budget
from application.examiner.each import judge_call
from application.examiner.each.population import Item
from application.examiner.each.rounds import Rounds
from application.examiner.each.settled import standing_settlements
from application.ports.models import Model
from application.ports.stores import UsageMeter
from application.read_context import ReadContext
from application.shared.access import require_admin
from application.shared.deadline import Deadline
from application.unit_of_work import UnitOfWork
from application.usage.commands import require_allowance, spend
from domain.ai_systems.ai_system import AISystem
from domain.calibration.results import JudgeAnswer, JudgeResult, mark_of
from domain.conversations.checks import ConversationCheck
from domain.conversations.grading import Grade, Scene, grade
from domain.inspections.evidence_checks import Each
from domain.judgements.judgement import Answer
from domain.runs.verdict import RunStopped, Verdict
from domain.shared.text import count
from projections import ai_systems

_OF_ANSWERS = {Answer.YES: Verdict.PASSED, Answer.NO: Verdict.FAILED}
_OF_GRADES = {Grade.PASSED: Verdict.PASSED, Grade.FAILED: Verdict.FAILED}


@dataclass(frozen=True, kw_only=True)
class JudgeCase(LabelledCase):
    def ask(self, model: Model, budget: Budget) -> JudgeAnswer:
        raise NotImplementedError

    def marked(self, verdict: Verdict, budget: Budget, reason: str | None = None) -> JudgeAnswer:
        return JudgeAnswer(verdict=verdict, mark=mark_of(self.label, verdict, None), usage=budget.usage, reason=reason)


@dataclass(frozen=True, kw_only=True)
class ConversationCase(JudgeCase):
    check: ConversationCheck
    scene: Scene

    def content(self) -> Iterator[bytes]:
        shown = (one.model_dump_json(exclude_defaults=True) for one in (self.check, self.scene))
        return (text.encode() for text in (*shown, self.label))

    def ask(self, model: Model, budget: Budget) -> JudgeAnswer:
        budget.before_judging()
        graded = grade(self.check, self.scene, partial(ask_judge, model, budget.after_judging))
        return self.marked(_OF_GRADES.get(graded.outcome, Verdict.ERROR), budget, graded.reason)


@dataclass(frozen=True, kw_only=True)
class SettledCase(JudgeCase):
    """Nothing that is recorded derives from its question or text, since that would outlive the item's erasure."""

    question: str = field(repr=False)
    text: str = field(repr=False)

    def content(self) -> Iterator[bytes]:
        return (text.encode() for text in (self.id, self.label))

    def ask(self, model: Model, budget: Budget) -> JudgeAnswer:
        alone = Each(kind="each", path="settled", question=self.question)
        rounds = Rounds(alone, {self.id: Item(self.text)}, {}, SystemRandom())
        rounds.run(partial(judge_call.ask, model, budget, self.question), keep=lambda _: None, concurrency=1)
        if verdict := _OF_ANSWERS.get(rounds.answers[self.id].answer):
            return self.marked(verdict, budget)
        return JudgeAnswer(verdict=Verdict.ERROR, mark="unsure", usage=budget.usage)


def settled_cases(ctx: ReadContext) -> tuple[list[SettledCase], list[str]]:
    """A case for each item that a person has settled in the organization, and what is left out."""
    require_admin(ctx)
    ctx.organization.require_agent_tests()
    with ctx.views() as views:
        systems = ai_systems.all_ids(views, ctx.actor.organization)
    found = [pair for system in systems for pair in standing_settlements(ctx, system, "settled")]
    cases = [
        SettledCase(
            id=str(one.id),
            kind="settled",
            label=_OF_ANSWERS[one.given.answer],
            why=f"A person settled it, after the run {one.given.run} in {ctx.get(AISystem, one.ai_system).name}.",
            question=content.question,
            text=content.text,
        )
        for one, content in sorted(found, key=lambda pair: (pair[0].answered_at, pair[0].id))
        if content.text is not None
    ]
    unfit = len(found) - len(cases)
    return cases, [f"Left out: {count(unfit, 'settled file')} that no judge can be given."] * bool(unfit)


def _paying_system(uow: UnitOfWork) -> UUID:
    require_admin(uow)
    return ensure_ai_system(uow, SYSTEM_NAME)


def put_to_judge(
    app: Tieout,
    actor: Actor,
    cases: Sequence[JudgeCase],
    repeats: int,
    progress: Callable[[str], None],
    *,
    model: Model,
    meter: UsageMeter,
) -> list[JudgeResult]:
    """Each answer has the limits of a run. It reuses no answer, and keeps none for later runs."""
    admit = partial(require_allowance, app, actor, meter=meter)
    pay = partial(spend, app, actor, app.execute(actor, _paying_system), "", meter=meter)

    def attempt(case: JudgeCase) -> tuple[JudgeAnswer, str | None]:
        budget = Budget(app.policy, Deadline(app.policy.run_timeout_seconds), admit, pay)
        try:
            answer = case.ask(model, budget)
        except RunStopped as stopped:
            return case.marked(Verdict.ERROR, budget), stopped.cause
        return answer, answer.reason if answer.mark == "error" else None

    queue, answers, causes = list(cases) * repeats, list[JudgeAnswer](), set[str]()
    with ThreadPool(app.policy.each_concurrency) as pool:
        for answer, cause in pool.imap(attempt, queue):
            answers.append(answer)
            if cause and cause not in causes:
                causes.add(cause)
                progress(f"A case ended in error: {cause}")
            if len(answers) % 20 == 0 or len(answers) == len(queue):
                progress(f"{len(answers):,} of {count(len(queue), 'answer')} done.")
    return [JudgeResult(**case.about, repeats=tuple(answers[at :: len(cases)])) for at, case in enumerate(cases)]
