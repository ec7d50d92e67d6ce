"""What the sidebar shows. Every page reads it, so what costs more than a look at an index is kept."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID

from application.exceptions.listing import SystemExceptions
from application.inspections.queries import list_tests
from application.notifications.inbox import count_unread
from application.portfolio.counting import Valid
from application.portfolio.kept import KeptFigures
from application.ports.stores import Positions, Views
from application.queue import finders
from application.read_context import ReadContext
from application.shared.access import authorize
from domain.ai_systems.ai_system import AISystem
from domain.basis.pending import PendingChanges
from domain.notifications.notification import Preferences
from domain.runs.verdict import Verdict
from domain.shared.window import EVERYTHING
from projections import ai_systems, sidebar


@dataclass(frozen=True)
class NamedSystem:
    id: UUID
    name: str


@dataclass(frozen=True)
class Sidebar:
    systems: Sequence[NamedSystem] = ()
    """Those in use that the reader can open, by name."""
    unread: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    """Of the current AI System: failing `tests`, open `exceptions`, all `controls`, and waiting `reviews`."""


@dataclass(frozen=True)
class _Costly(Valid):
    failing_tests: int
    exceptions: int
    answers: int
    procedures: int


def _count_costly(ctx: ReadContext, ids: Sequence[UUID]) -> dict[UUID, _Costly]:
    return {system.id: _costly_of(ctx, system) for system in ctx.find_all(AISystem, ids)}


def _costly_of(ctx: ReadContext, system: AISystem) -> _Costly:
    found, only = SystemExceptions(ctx, system), {system.id: system}
    tests = found.in_use()
    listed = list_tests(ctx, system.id, None, False, EVERYTHING).items
    waivers_end = (waiver.request.until for of in tests for waiver in of.waivers.standing(ctx.now))
    return _Costly(
        since=ctx.now,
        until=min(waivers_end, default=ctx.now + timedelta(days=1)),
        failing_tests=sum(one.standing is Verdict.FAILED for one in listed),
        exceptions=sum(one.open for one in found.totals(tests)),
        answers=len([*finders.settlements(ctx, only), *finders.unsure_items(ctx, only)]),
        procedures=len(list(finders.unconfirmed(ctx, only))),
    )


_costly = KeptFigures(_count_costly)


def get_sidebar(ctx: ReadContext, ai_system: UUID | None, *, views: Views, positions: Positions) -> Sidebar:
    organization = ctx.actor.organization
    of_system = (ai_system, PendingChanges.id_of(ai_system)) if ai_system else ()
    assert ctx.actor.person, "only people open pages"
    ctx.load([organization, Preferences.of(organization, ctx.actor.person).id, *of_system])
    me, system = ctx.me, authorize(ctx, ai_system) if ai_system else None
    with ctx.views() as connection:
        rows = ai_systems.visible(connection, organization, me.id, me.reads_all, False, EVERYTHING).items
        cheap = sidebar.counts(connection, system.id, ctx.now) if system else None
    unread = count_unread(ctx, positions=positions)
    systems = sorted((NamedSystem(row["id"], row["name"]) for row in rows), key=lambda one: one.name.casefold())
    if system is None or cheap is None:
        return Sidebar(systems, unread)
    held = ctx.find(PendingChanges, PendingChanges.id_of(system.id))
    decisions, failing, exceptions = cheap["decisions"] + (len(held.open) if held else 0), cheap["failing_tests"], 0
    if cheap["to_look_into"]:
        [more] = _costly(ctx, [system.id], views=views)
        decisions += more.answers + more.procedures * ctx.organization.settings.agent_tests
        failing, exceptions = more.failing_tests, more.exceptions
    counts = {"tests": failing, "exceptions": exceptions, "controls": cheap["controls"]}
    return Sidebar(systems, unread, counts=counts | {"reviews": decisions})
