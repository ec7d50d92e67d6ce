"""Ordering an export, which is recorded as an event."""

from uuid import UUID, uuid4

from application.exports.schemas import NEEDS_A_RUN, OF_A_RUN, ONLY_AS, ExportOrder
from application.shared.access import authorize, visible_run
from application.unit_of_work import UnitOfWork
from domain.audit.audit_record import AuditRecord, Exported
from domain.shared.errors import Invalid, at


def order_export(uow: UnitOfWork, ai_system: UUID, order: ExportOrder) -> None:
    system = authorize(uow, ai_system)
    formats = [ONLY_AS[order.content]] if order.content in ONLY_AS else ["csv", "xlsx"]
    if order.suffix not in formats:
        raise Invalid(f"The export {order.content} comes as {' or '.join(formats)}.", "format")
    with at("run"):
        is_own = order.run and order.content in OF_A_RUN and visible_run(uow, order.run).ai_system == system.id
        if not is_own and (order.run or order.content in NEEDS_A_RUN):
            raise Invalid(
                "Name a run of this AI System for a report, a population or one run's exceptions, and for nothing else."
            )
    if order.period and order.run:
        raise Invalid(f"The export {order.content} is of one run, which has its own period.", "period")
    exported = Exported(**order.model_dump(exclude={"format"}), format=order.suffix)
    uow.start(AuditRecord, uuid4(), exported, system.id)
