"""Finding an AI System's tests by their numbers, also for the features that `inspections` itself imports."""

from typing import TypeVar
from uuid import UUID

from application.numbering import Series
from application.read_context import ReadContext
from domain.ai_systems.ai_system import AISystem
from domain.inspections.base import Test
from projections import tests_list

T = TypeVar("T", bound=Test)


def series_of(ai_system: UUID, kind: type[T]) -> Series[T]:
    return Series(kind, ai_system, kind.PREFIX)


def last_listed_number(ctx: ReadContext, ai_system: UUID, kind: type[Test]) -> int:
    """A hint, since the views may lag."""
    with ctx.views(fresh=False) as views:
        return tests_list.newest_number(views, ai_system, kind.TYPE)


def tests_of_kind(ctx: ReadContext, system: AISystem, kind: type[T]) -> list[T]:
    return series_of(system.id, kind).all(ctx, last_listed_number(ctx, system.id, kind))
