"""Ending a run from outside its worker. A failure that its trials have made certain stands."""

from uuid import UUID

from application.examiner.stored_reports import examination_of
from application.unit_of_work import UnitOfWork
from domain.runs.run import Run
from domain.runs.trial import deciding
from domain.runs.verdict import ErrorCode, Verdict


def cut_short(
    uow: UnitOfWork, run: Run, code: ErrorCode, cause: str | None = None, cancelled_by: UUID | None = None
) -> Run:
    stored = uow.store_text(cause) if cause else None
    if run.end or not run.has_certainly_failed:
        ending = run.cancel(cancelled_by, uow.now) if cancelled_by else run.give_up(code, stored, uow.now)
        return uow.record(run, ending)
    # These bring in most of the examiner, which is slow to import.
    from application.exceptions.following import carry_exceptions_over
    from application.exceptions.notices import people_to_tell

    trial = deciding(run.trials, Verdict.FAILED)
    report = examination_of(uow, run, run.trials.index(trial) + 1)
    exceptions = None if run.request.draft else carry_exceptions_over(uow, run, report)
    to_tell = people_to_tell(uow, run, Verdict.FAILED, trial, exceptions)
    return uow.record(run, run.fail_early(code, stored, uow.now, exceptions, to_tell, cancelled_by))
