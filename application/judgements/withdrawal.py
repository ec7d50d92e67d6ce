"""Withdrawing all the answers that a run used."""

from uuid import UUID

from application.examiner.each.kept import answer_names
from application.examiner.each.recorded import judged_items
from application.examiner.stored_reports import examination_of
from application.judgements.checks import judged_checks
from application.ports.stores import KeptAnswers
from application.unit_of_work import UnitOfWork
from domain.judgements.settlement import Settlement
from domain.runs.run import Run


def withdraw_answers(uow: UnitOfWork, run: Run, dispute: UUID, *, answers: KeptAnswers) -> None:
    """The judge's answers go at once, before the save. Call this last, when nothing can refuse the command any more."""
    names, settled = set[str](), set[UUID]()
    for number, trial in enumerate(run.trials, 1):
        if not (trial.judge and (report := examination_of(uow, run, number))):
            continue
        for check in judged_checks(report):
            items = judged_items(uow.contents, check.result) or check.result.examples
            for one in items:
                names.update(answer_names(run, check.result, trial.judge.model, trial.judge.prompt_version, one.item))
            settled.update(one.settlement for one in items if one.settlement)
    for settlement in uow.find_all(Settlement, sorted(settled)):
        uow.record(settlement, settlement.withdraw_for(dispute, run.ended_seq))
    answers.withdraw(run.organization, names)
