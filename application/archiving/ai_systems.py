"""Editing an AI System, which may archive or restore it."""

from uuid import UUID

from application.ai_systems.commands import rename, set_attributes
from application.ai_systems.queries import show_ai_system
from application.ai_systems.schemas import AISystemEdit, AISystemView
from application.inspections.still_failing import still_failing_tests
from application.jobs.staleness import flag_stale_controls
from application.shared.access import authorize, require_version
from application.unit_of_work import UnitOfWork
from domain.ai_systems.ai_system import Role
from projections import portfolio


def edit_ai_system(
    uow: UnitOfWork, ai_system: UUID, edit: AISystemEdit, expected: frozenset[int] | None = None
) -> AISystemView:
    """It is restored first and archived last, so that one request can also change it."""
    system = authorize(uow, ai_system)
    system.require_role(uow.me.id, Role.EDITOR)
    require_version(system, expected)
    if edit.name not in (None, system.name) or edit.archived not in (None, system.archived):
        system.require_role(uow.me.id, Role.OWNER, "rename, archive or restore it")
    if edit.archived is False and system.archived:
        system = uow.record(system, system.restore())
        flag_stale_controls(uow, system.id)  # The scheduler has not looked at it since it was archived.
    system = set_attributes(uow, rename(uow, system, edit.name) if edit.name else system, edit.attributes)
    if edit.archived:
        with uow.views() as views:
            still = list(still_failing_tests(views, [system.id]))
            failing = portfolio.not_passed_since_failing(views, system.id, still)
        system = uow.record(system, system.archive(tuple(failing)))
    return show_ai_system(uow, system)
