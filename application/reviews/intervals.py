"""Telling a Control's assignee, once, that its review interval has passed."""

from uuid import UUID

from sqlalchemy import RowMapping

from application.app import Tieout
from application.controls.queries import summary_of
from application.unit_of_work import UnitOfWork
from domain.controls.control import Control
from projections import controls_list


def newly_overdue(app: Tieout) -> list[RowMapping]:
    with app.views.reading() as views:
        rows = controls_list.with_a_running_interval(views)
    now = app.clock()
    return [row for row in rows if summary_of(row, now).review_overdue]


def flag_overdue_review(uow: UnitOfWork, control_id: UUID) -> None:
    control = uow.get(Control, control_id)
    uow.record(control, control.flag_overdue_review(uow.now))
