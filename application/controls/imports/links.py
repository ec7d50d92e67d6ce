"""Linking the Controls of an import to the Requirements that their rows name."""

from application.basis.approval import protected_changes
from application.controls.requirements import edit_requirement
from application.controls.schemas import RequirementEdit, RequirementView
from application.unit_of_work import UnitOfWork
from domain.controls.requirement import Requirement


class Links:
    """A proposal makes the one before it stale, so the links that need a second person are proposed together."""

    def __init__(self, uow: UnitOfWork) -> None:
        self._uow = uow
        self._free: set[str] = set()
        self._held: dict[str, tuple[Requirement, list[str]]] = {}

    def add(self, requirement: Requirement, control: str) -> RequirementView | None:
        """None if the link has to wait for `propose_held`."""
        if requirement.code in self._held or self._needs_approval(requirement, control):
            self._held.setdefault(requirement.code, (requirement, []))[1].append(control)
            return None
        self._free.add(requirement.code)
        return self._edit(requirement, [control])

    def propose_held(self) -> set[str]:
        """Returns the Controls of the proposals that were not open already."""
        proposed: set[str] = set()
        for requirement, controls in self._held.values():
            before = len(self._uow.events)
            self._edit(requirement, controls)
            proposed.update(controls if len(self._uow.events) > before else ())
        return proposed

    def _needs_approval(self, requirement: Requirement, control: str) -> bool:
        if requirement.code in self._free:
            return False
        events = requirement.edit(requirement.name, requirement.description, (*requirement.controls, control))
        return bool(protected_changes(self._uow, requirement, self._uow.preview(requirement, events)))

    def _edit(self, requirement: Requirement, controls: list[str]) -> RequirementView:
        edit = RequirementEdit(controls=(*requirement.controls, *dict.fromkeys(controls)))
        return edit_requirement(self._uow, requirement.ai_system, requirement.code, edit)
