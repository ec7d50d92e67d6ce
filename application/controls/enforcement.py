"""Applying a failed run to its Controls and Requirements, exactly once and in a single save."""

from uuid import UUID

from application.actor import Actor
from application.app import Tieout
from application.unit_of_work import UnitOfWork
from domain.controls.control import EFFECT_RULES, Control, Effect
from domain.controls.enforcement import Enforcement, EnforcementApplied
from domain.controls.requirement import Requirement
from domain.runs.run import Run, RunStatus
from projections import run_history


def enforce_pending(app: Tieout, organization: UUID) -> None:
    """Apply the organization's outstanding failed runs now, without waiting for a worker."""
    with app.views.reading() as views:
        still_open = [row for row in run_history.still_open(views) if row["organization"] == organization]
    for run in (row["id"] for row in still_open if row["status"] == RunStatus.COMPLETED):
        app.execute(Actor.because_of(app.repository.history(run)[-1]), enforce, run)


def enforce(uow: UnitOfWork, run_id: UUID) -> None:
    run = uow.find(Run, run_id)
    failure = run.failure if run else None
    if run is None or failure is None or uow.find(Enforcement, Enforcement.id_of(run.id)):
        return
    effects: dict[str, Effect] = {}
    lost: list[str] = []
    mapped = (Control.id_of(run.ai_system, code) for code in run.request.definition.controls)
    for control in uow.find_all(Control, mapped):
        effects[control.code], events = control.apply_failed_run(failure)
        uow.record(control, events)
        if not control.fells_requirements(failure):
            continue
        dependent = (Requirement.id_of(run.ai_system, code) for code in control.requirements)
        for requirement in uow.find_all(Requirement, dependent):
            if events := requirement.apply_failed_control(control.code, failure):
                uow.record(requirement, events)
                lost.append(requirement.code)
    applied = EnforcementApplied(
        run=run.id, test=failure.test, controls=effects, requirements=tuple(lost), rules=EFFECT_RULES
    )
    uow.start(Enforcement, Enforcement.id_of(run.id), applied, run.ai_system)
