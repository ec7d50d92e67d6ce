"""Who is told of new and overdue exceptions. Nobody is told twice of the same ones."""

from collections import Counter, defaultdict
from datetime import date
from uuid import UUID

from application.exceptions.following import before
from application.exceptions.listing import SystemExceptions
from application.exceptions.schemas import ExceptionFilter
from application.read_context import ReadContext
from application.unit_of_work import UnitOfWork
from domain.ai_systems.ai_system import AISystem
from domain.controls.control import Control
from domain.controls.status import ControlStatus
from domain.exceptions.handling import ExceptionsOverdue, OverdueNotices, Told
from domain.inspections.base import Test
from domain.runs.exception_counts import FollowedExceptions
from domain.runs.run import Run
from domain.runs.trial import Trial
from domain.runs.verdict import Method, Verdict


def people_to_tell(
    ctx: ReadContext, run: Run, verdict: Verdict, trial: Trial, found: FollowedExceptions | None
) -> tuple[UUID, ...]:
    """The test's owner and its Controls' assignees, if the run that is ending has news for them."""
    has_new = bool(found and (found.new or found.back_again))
    if run.request.draft or not (has_new or (verdict is Verdict.FAILED and _is_a_new_failure(ctx, run, trial, found))):
        return ()
    test = ctx.get(Test, Test.id_of(run.ai_system, run.request.test or ""))
    controls = ctx.find_all(Control, (Control.id_of(run.ai_system, code) for code in run.request.definition.controls))
    fallen = {control.assignee for control in controls if control.status is ControlStatus.NOT_EXECUTED}
    falling = {control.assignee for control in controls if control.status is ControlStatus.EXECUTED}
    # A Control that falls tells its assignee, which is notice enough of a failure with no new exception.
    return tuple(sorted({test.owner, *fallen, *falling} if has_new or not falling else fallen - falling))


def _is_a_new_failure(ctx: ReadContext, run: Run, trial: Trial, found: FollowedExceptions | None) -> bool:
    """Of exceptions with no key, and of the agent's conditions, only the number can be compared."""
    previous = ctx.find(Run, run.request.previous) if run.request.previous else None
    if not (previous and previous.failure and (last := previous.deciding_trial)):
        return True
    if found and found.not_followed > (before(ctx, run) or FollowedExceptions()).not_followed:
        return True
    if trial.method is last.method is Method.PROCEDURE and last.failing:
        return not set(trial.failing) <= set(last.failing)
    return len(trial.failing) > len(last.failing) > 0


def tell_of_overdue(uow: UnitOfWork, test_id: UUID) -> None:
    test = uow.get(Test, test_id)
    notices = uow.find(OverdueNotices, OverdueNotices.none_of(test).id) or OverdueNotices.none_of(test)
    content = uow.content(notices.told) if notices.told else None
    told = (Told.model_validate_json(content) if content else Told()).by_due
    known = {(due, number) for due, numbers in told.items() for number in numbers}
    overdue, news = defaultdict[date, list[int]](list), Counter[UUID]()
    found = SystemExceptions(uow, uow.get(AISystem, test.ai_system))
    for one in found.matching(ExceptionFilter(test=test.code, overdue=True)):
        overdue[one.due].append(one.entry.number)
        news[one.owner] += (one.due, one.entry.number) not in known
    if news := +news:
        about = {"test": test.code, "name": test.name}
        about_all = {"told": uow.store_text(Told.model_validate({"by_due": overdue}).model_dump_json())}
        for owner, number in news.items():
            people = {"owner": owner, "count": number, "to_tell": sorted({owner, test.owner})}
            notices = uow.record(notices, [ExceptionsOverdue.model_validate(about | about_all | people)])
