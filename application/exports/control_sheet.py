"""The list of Controls, which can be imported again."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache, partial
from uuid import UUID

from application.audit.scope import Scope
from application.controls.imports.label_cells import WORKED_OUT, frameworks_cell, header_of
from application.controls.queries import all_controls, attributes_of
from application.identity.queries import get_person
from application.inspections.as_of import summaries_of
from application.inspections.queries import all_tests
from application.inspections.schemas import TestSummary
from application.ports.files import Cell
from application.read_context import ReadContext
from application.shared.as_of import all_as_of
from domain.ai_systems.ai_system import AISystem
from domain.controls.labels import label_key, spellings
from domain.runs.dispute import DisputeState
from domain.runs.verdict import Verdict
from projections import run_disputes

_WORST_FIRST = (Verdict.FAILED, Verdict.ERROR, None, Verdict.PASSED)


def disputes_by_run(ctx: ReadContext, system: AISystem) -> dict[UUID | None, str]:
    """The state of each run's latest dispute, as it stands now."""
    with ctx.views() as views:
        return {row["run"]: row["state"] for row in run_disputes.latest(views, system.id)}


def control_rows(ctx: ReadContext, system: AISystem, scope: Scope) -> Iterator[Sequence[Cell]]:
    moment, person = scope.span.until or ctx.now, cache(partial(get_person, ctx))
    controls, tests = all_as_of(ctx, all_controls(ctx, system), moment), _tests_by_control(ctx, system, moment)
    ctx.prefetch(stored for control in controls for stored in (control.description, control.attributes))
    attributes = [attributes_of(ctx, control.attributes) for control in controls]
    disputes = disputes_by_run(ctx, system)
    names = spellings(name for own in attributes for name in own)
    header = "code", "name", "description", "status", "assignee", "requirements", *WORKED_OUT, "frameworks"
    yield *header, *map(header_of, names.values())
    for control, own in zip(controls, attributes, strict=True):
        assignee = person(control.assignee).email or str(control.assignee)
        words = control.code, control.name, ctx.text(control.description)
        values = {label_key(name): value for name, value in own.items()}
        labels = frameworks_cell(control.frameworks), *map(values.get, names)
        guards = tests.get(control.code, [])
        latest = *_latest(guards, disputes), "\n".join(test.code for test in guards if test.still_failing)
        yield *words, control.status, assignee, "\n".join(control.requirements), *latest, *labels


def _tests_by_control(ctx: ReadContext, system: AISystem, moment: datetime) -> dict[str, list[TestSummary]]:
    tests = [test for test in all_as_of(ctx, all_tests(ctx, system), moment) if not test.archived]
    found: dict[str, list[TestSummary]] = {}
    for test, summary in zip(tests, summaries_of(ctx, tests, moment), strict=True):
        for code in test.definition.controls:
            found.setdefault(code, []).append(summary)
    return found


def _latest(tests: Sequence[TestSummary], disputes: Mapping[UUID | None, str]) -> tuple[str | None, datetime | None]:
    """The worst of its tests' latest verdicts, so that a pass hides no failure, missing run or dispute."""
    ended = [(test.latest_verdict, test.latest_run_at) for test in tests if test.latest_run_at]
    if not ended:
        return None, None
    worst = min((test.latest_verdict for test in tests), key=_WORST_FIRST.index)
    newest = max(time for verdict, time in ended if worst in (None, verdict))
    is_disputed = any(disputes.get(test.latest_run) in (DisputeState.OPEN, DisputeState.UPHELD) for test in tests)
    return "disputed" if worst == Verdict.PASSED and is_disputed else worst or "incomplete", newest
