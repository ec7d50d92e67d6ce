"""Verifying that each failed run had the required effect, and that Controls changed only as the rules allow."""

from uuid import UUID

from application.audit.verification.requirement_rules import RequirementRules
from application.audit.verification.result import Verification, run_in_words
from domain.controls.control import Control, ControlStatusChanged
from domain.controls.enforcement import EnforcementApplied
from domain.controls.requirement import Requirement, RequirementStatus, RequirementStatusChanged
from domain.controls.review import ReviewClosed, ReviewState
from domain.controls.status import ControlStatus
from domain.runs.run import Run
from domain.shared.event import AGGREGATE_TYPES, Aggregate, Event, Recorded, Tells, fold_event


def _as_decided(event: Event) -> Event:
    """Who is told is added when an event is recorded, and is no part of the rule's effect."""
    return event.model_copy(update={"to_tell": (), "about": ""}) if isinstance(event, Tells) else event


def _is_allowed_effect(claimed: Recorded, mapped: set[UUID]) -> bool:
    if isinstance(claimed.data, RequirementStatusChanged):
        return claimed.data.to is RequirementStatus.NOT_FULFILLED
    return claimed.subject in mapped


def _fell_without_cause(claimed: Recorded, felling: list[Control], since_changed: list[Control]) -> bool:
    if not isinstance(fall := claimed.data, RequirementStatusChanged):
        return False
    causes = [*(control for control in felling if fall.requirement in control.requirements), *since_changed]
    return all(control.code != fall.control for control in causes)


class Effects:
    """Replays Controls and Requirements to check their changes. Pass the events to `see` in log order."""

    def __init__(self, result: Verification) -> None:
        self.awaited: dict[UUID, Run] = {}
        self._result = result
        self._states: dict[UUID, Aggregate] = {}
        self._last: dict[UUID, Recorded] = {}
        self._requirement_rules = RequirementRules(self._states, result)
        self._claimed: dict[UUID, list[Recorded]] = {}
        """Per failed run, the events that name it as their cause. Its Enforcement follows them in the same save."""

    def see(self, recorded: Recorded) -> None:
        event = recorded.data
        if isinstance(event, EnforcementApplied):
            self._check_enforcement(recorded, event)
        elif (
            isinstance(event, ControlStatusChanged | ReviewClosed | RequirementStatusChanged)
            and event.run in self.awaited
        ):
            self._claimed.setdefault(event.run, []).append(recorded)
        elif recorded.subject in self._states or AGGREGATE_TYPES.get(event.event_type) in (Control, Requirement):
            if isinstance(event, ControlStatusChanged):
                self._require_valid_cause(recorded, event)
            self._fold(recorded)

    def finish(self) -> None:
        self._requirement_rules.finish()
        for run, claimed in self._claimed.items():
            said = f"It names the failed run {run} as its cause, and that run was never applied."
            self._result.fail("tampered", f"event {claimed[0].seq}", said)

    def _fold(self, recorded: Recorded) -> None:
        self._requirement_rules.see(recorded)
        self._states[recorded.subject] = fold_event(self._states.get(recorded.subject), recorded)
        self._last[recorded.subject] = recorded

    def _require_valid_cause(self, recorded: Recorded, change: ControlStatusChanged) -> None:
        control = self._states[recorded.subject]
        assert isinstance(control, Control)
        before = self._last[control.id].data
        just_approved = isinstance(before, ReviewClosed) and before.state is ReviewState.APPROVED and control.approved
        reviewed = just_approved and (just_approved.id, just_approved.status) == (change.review, change.to)
        # A partial bundle includes the effects of runs outside its period, but not those runs.
        fell = not self._result.complete and change.run and change.to is ControlStatus.NOT_EXECUTED
        if not (reviewed or fell):
            self._result.fail(
                "tampered", f"event {recorded.seq}", f"Control {control.code} changed without a Review or a failed run."
            )

    def _check_enforcement(self, recorded: Recorded, applied: EnforcementApplied) -> None:
        run, claimed = self.awaited.pop(applied.run, None), self._claimed.pop(applied.run, [])
        where = f"event {recorded.seq}"
        if run is None or run.failure is None:
            self._result.fail("tampered", where, f"The run {applied.run} did not fail, or has had its effect already.")
            return
        mapped = (self._states.get(Control.id_of(run.ai_system, code)) for code in run.request.definition.controls)
        controls = [control for control in mapped if isinstance(control, Control)]
        due = {control.code: control.apply_failed_run(run.failure) for control in controls}
        felling = [control for control in controls if control.fells_requirements(run.failure, applied.rules)]
        # A Control that the Enforcement left as it was may have changed between its reading and its save.
        since_changed = [control for control in controls if self._last[control.id].seq > run.ended_seq]
        for one in claimed:
            self._fold(one)
        wrong = [
            f"Control {control.code}"
            for control in controls
            if due[control.code][1] != [_as_decided(one.data) for one in claimed if one.subject == control.id]
        ]
        wrong += [
            f"event {one.seq}" for one in claimed if not _is_allowed_effect(one, {control.id for control in controls})
        ]
        if applied.rules > 1:
            wrong += [f"event {one.seq}" for one in claimed if _fell_without_cause(one, felling, since_changed)]
        for code in {code: None for control in felling for code in control.requirements}:
            requirement = self._states[Requirement.id_of(run.ai_system, code)]
            # An Owner's change may be stored after the Enforcement read the Requirement, and before it was saved.
            untouched = self._last[requirement.id].seq < run.ended_seq
            if untouched and isinstance(requirement, Requirement) and requirement.status is RequirementStatus.FULFILLED:
                wrong.append(f"Requirement {code}")
        if wrong:
            said = f"The failed run {run.id} {run_in_words(run)} did not have its due effect on {', '.join(wrong)}."
            self._result.fail("effect_missing", where, said)
        else:
            self._result.effects += 1
