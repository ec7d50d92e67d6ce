"""What a failed run does to Controls and Requirements: once, and in one save."""

from uuid import UUID

from application.work import Work
from domain.control import Control, Effect
from domain.enforcement import Enforcement, EnforcementApplied
from domain.requirement import Requirement
from domain.run import Run


def enforce(work: Work, run_id: UUID) -> None:
    run = work.find(Run, run_id)
    failure = run.failure if run else None
    if run is None or failure is None or work.find(Enforcement, Enforcement.id_of(run.id)):
        return
    effects: dict[str, Effect] = {}
    lost: list[str] = []
    mapped = (Control.id_of(run.ai_system, code) for code in run.request.definition.controls)
    for control in work.find_all(Control, mapped):
        effects[control.code], events = control.suffer(failure)
        work.record(control, events)
        if effects[control.code] is not Effect.CHANGED:
            continue
        resting = (Requirement.id_of(run.ai_system, code) for code in control.requirements)
        for requirement in work.find_all(Requirement, resting):
            if events := requirement.lose(control.code, failure):
                work.record(requirement, events)
                lost.append(requirement.code)
    applied = EnforcementApplied(run=run.id, test=failure.test, controls=effects, requirements=tuple(lost))
    work.start(Enforcement, Enforcement.id_of(run.id), applied, run.ai_system)
