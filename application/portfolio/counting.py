"""Counting the figures of any number of AI Systems, with a constant number of reads."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from functools import cache
from typing import Any
from uuid import UUID

from sqlalchemy import RowMapping

from application.ai_systems.queries import attributes_of
from application.exceptions.listing import ExceptionsOfSystems
from application.inspections.still_failing import still_failing_tests
from application.portfolio.schemas import ControlFigures, Figures, SystemFigures
from application.read_context import ReadContext
from domain.ai_systems.ai_system import AISystem
from domain.controls.labels import label_key
from domain.controls.review import review_due_at
from domain.controls.status import ControlStatus
from projections import portfolio

Counts = dict[str, int]
"""By the name of a figure."""

BY_STATUS = {status: f"{status}_controls" for status in ControlStatus}
OF_CONTROLS = (*BY_STATUS.values(), *(name for name in ControlFigures.model_fields if name != "controls"))
OF_SYSTEMS = (*BY_STATUS.values(), *(name for name in Figures.model_fields if name != "controls"))
_NAMED_TESTS = 3


def as_fields(counts: Counts) -> dict[str, Any]:
    return {**counts, "controls": {status: counts[name] for status, name in BY_STATUS.items()}}


@dataclass(frozen=True)
class Valid:
    """Figures of one AI System hold until its next event, or until the clock changes one."""

    since: datetime
    until: datetime


@dataclass(frozen=True)
class Counted(Valid):
    shown: SystemFigures
    counts: Counts
    frameworks: Mapping[str, tuple[str, Counts]]
    """The name and the counts of each, by its `label_key`."""
    attributes: Mapping[tuple[str, str], tuple[str, str]]
    """Each name with its value, by their `label_key`s."""


@dataclass
class _Tally:
    until: datetime
    counts: Counts = field(default_factory=lambda: dict.fromkeys(OF_SYSTEMS, 0))
    frameworks: dict[str, tuple[str, Counts]] = field(default_factory=dict)
    failing: list[str] = field(default_factory=list)
    last_verdict_at: datetime | None = None


def count_systems(ctx: ReadContext, ids: Sequence[UUID]) -> dict[UUID, Counted]:
    """The caller has checked that they may be read."""
    if not (systems := ctx.find_all(AISystem, ids)):
        return {}
    ctx.prefetch(system.attributes for system in systems)
    # Exceptions fall due by the day.
    midnight = datetime.combine(ctx.now.astimezone(UTC).date() + timedelta(days=1), time.min, UTC)
    tallies = defaultdict[UUID, _Tally](lambda: _Tally(midnight))
    with ctx.views() as views:
        still = list(still_failing_tests(views, ids))
        controls, tests = portfolio.control_counts(views, ids, still), portfolio.test_counts(views, ids, still)
        failing = portfolio.failing_tests(views, ids, still, _NAMED_TESTS)
    frameworks_in = cache(lambda text: [(label_key(name), name) for name in json.loads(text) or [""]])
    for row in controls:
        _add_controls(tallies[row["ai_system"]], row, frameworks_in(row["frameworks"]), ctx.now)
    for row in tests:
        tally = tallies[row["ai_system"]]
        tally.counts |= {name: number for name, number in row.items() if name in OF_SYSTEMS}
        tally.last_verdict_at = row["last_verdict_at"]
    for row in failing:
        tallies[row["ai_system"]].failing.append(row["name"])
    _add_exceptions(ctx, systems, tallies)
    return {system.id: _counted(ctx, system, tallies[system.id]) for system in systems}


def _add_controls(tally: _Tally, row: RowMapping, frameworks: Sequence[tuple[str, str]], now: datetime) -> None:
    if (due := review_due(row)) and due > now:
        tally.until = min(tally.until, due)
    figures = figures_of(row, now)
    own = (tally.frameworks.setdefault(key, (name, dict.fromkeys(OF_CONTROLS, 0)))[1] for key, name in frameworks)
    for counts in (tally.counts, *own):
        for figure in figures:
            counts[figure] += row["number"]


def review_due(row: RowMapping) -> datetime | None:
    return review_due_at(ControlStatus(row["status"]), row["reviewed_at"], row["review_interval_days"])


def figures_of(row: RowMapping, now: datetime) -> list[str]:
    """The names of the figures that a Control counts in."""
    status, due = ControlStatus(row["status"]), review_due(row)
    holds = {
        "passing_controls": row["is_tested"] and row["all_passed"] and not row["stale"],
        "failing_controls": row["is_failing"],
        "untested_controls": not row["is_tested"],
        "stale_controls": row["stale"],
        "overdue_reviews": due and due <= now,
    }
    return [BY_STATUS[status], *(figure for figure, is_so in holds.items() if is_so and status.is_in_scope)]


def _add_exceptions(ctx: ReadContext, systems: Sequence[AISystem], tallies: Mapping[UUID, _Tally]) -> None:
    found = ExceptionsOfSystems(ctx, systems)
    for of, totals in zip(tests := found.in_use(), found.totals(tests), strict=True):
        tally = tallies[of.test.ai_system]
        for state in ("open", "overdue", "accepted"):
            tally.counts[f"{state}_exceptions"] += getattr(totals, state)
        tally.until = min([tally.until, *(waiver.request.until for waiver in of.waivers.standing(ctx.now))])


def _counted(ctx: ReadContext, system: AISystem, tally: _Tally) -> Counted:
    attributes, frameworks = attributes_of(ctx, system), dict(sorted(tally.frameworks.items()))
    shown = SystemFigures(
        **as_fields(tally.counts),
        id=system.id,
        name=system.name,
        archived=system.archived,
        attributes=attributes,
        last_verdict_at=tally.last_verdict_at,
        failing_test_names=tuple(tally.failing),
        frameworks={name: ControlFigures(**as_fields(counts)) for name, counts in frameworks.values()},
    )
    keyed = {(label_key(name), label_key(value)): (name, value) for name, value in attributes.items()}
    return Counted(ctx.now, tally.until, shown, tally.counts, frameworks, keyed)
