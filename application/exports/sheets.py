"""The lists of an AI System, as rows. Each is a header, and then its records."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from application.audit.period_report import observations_in
from application.audit.scope import Scope, runs_in
from application.controls import status_history
from application.controls.queries import all_controls, all_requirements
from application.conversations.set_runs.queries import results_of, show_results
from application.conversations.sets.queries import sets_ever_made
from application.exports.control_sheet import control_rows, disputes_by_run
from application.exports.exception_sheets import exception_rows, waiver_rows
from application.identity.queries import name_of
from application.inspections import as_of as test_as_of
from application.inspections.queries import all_tests
from application.ports.files import Cell
from application.read_context import ReadContext
from application.shared import as_of as shared_as_of
from domain.ai_systems.ai_system import AISystem
from domain.conversations.set_run import SetRun
from domain.runs.audit_period import AuditPeriod
from projections import set_run_history

Rows = Iterator[Sequence[Cell]]

LIST_SEPARATOR = "\n"
"""Separates the codes in one cell. A code may contain a comma, but never a newline."""


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _requirements(ctx: ReadContext, system: AISystem, scope: Scope) -> Rows:
    yield "code", "name", "description", "status", "controls"
    requirements = shared_as_of.all_as_of(ctx, all_requirements(ctx, system), scope.span.until or ctx.now)
    ctx.prefetch(one.description for one in requirements)
    for one in requirements:
        yield one.code, one.name, ctx.text(one.description), one.status, LIST_SEPARATOR.join(one.controls)


def _tests(ctx: ReadContext, system: AISystem, scope: Scope) -> Rows:
    yield (
        "code type name objective pass_criteria controls owner archived latest_verdict latest_run_at cautions "
        "accepted_exceptions dispute still_failing"
    ).split()
    tests, name = (
        shared_as_of.all_as_of(ctx, all_tests(ctx, system), moment := scope.span.until or ctx.now),
        cache(partial(name_of, ctx)),
    )
    disputes = disputes_by_run(ctx, system)
    for test, summary in zip(tests, test_as_of.summaries_of(ctx, tests, moment), strict=True):
        definition = test.definition
        words = (definition.objective, definition.pass_criteria, LIST_SEPARATOR.join(definition.controls))
        standing = (name(str(test.owner)), "yes" if test.archived else "no")
        latest = (summary.latest_verdict, summary.latest_run_at, summary.latest_caution_count)
        caveats = (summary.latest_accepted_exceptions, disputes.get(summary.latest_run))
        failing = LIST_SEPARATOR.join(one.words for one in summary.still_failing)
        yield test.code, summary.type, test.name, *words, *standing, *latest, *caveats, failing


def _runs(ctx: ReadContext, system: AISystem, scope: Scope) -> Rows:
    yield (
        "run test name requested_at triggered_by trigger status verdict error_code method seconds dispute cautions "
        "period period_start period_end accepted_exceptions"
    ).split()
    name, disputed = cache(partial(name_of, ctx)), disputes_by_run(ctx, system)
    for row in runs_in(ctx, system, scope):
        what = (str(row["id"]), row["test"], row["name"], row["requested_at"], name(str(row["triggered_by"])))
        outcome = (
            row[column] for column in ("trigger_label", "status", "verdict", "error_code", "method", "duration_seconds")
        )
        period = (row["period"] and AuditPeriod(**row["period"]).words, row["period_start"], row["period_end"])
        yield *what, *outcome, disputed.get(row["id"]), row["caution_count"], *period, row["accepted_exceptions"]


def _control_history(ctx: ReadContext, system: AISystem, scope: Scope) -> Rows:
    yield "control name status since until days cause reason by seq run review".split()
    name = cache(partial(name_of, ctx))
    for control in status_history.status_histories(ctx, (one.id for one in all_controls(ctx, system)), scope.span):
        for spell in control.spells:
            when = (spell.since, spell.until, round(spell.seconds / 86_400, 4))
            why = (spell.cause, spell.reason, name(spell.actor), spell.seq, _text(spell.run), _text(spell.review))
            yield control.code, control.name, spell.status, *when, *why


def _observations(ctx: ReadContext, system: AISystem, scope: Scope) -> Rows:
    yield "time kind message by person control test run seq approved_by".split()
    name = cache(partial(name_of, ctx))
    for one in observations_in(ctx, system, scope):
        people = (one.actor and name(one.actor), name(str(one.person)) if one.person else None)
        links = (one.control, one.test, _text(one.run), one.seq)
        yield one.time, one.kind, one.message, *people, *links, one.approved_by and name(one.approved_by)


def _set_results(ctx: ReadContext, system: AISystem, scope: Scope) -> Rows:
    outcome_columns = "outcome reason passed_trials failed_trials"
    yield f"set version run ended_at test {outcome_columns} seconds tokens cost currency".split()
    for test_set in sets_ever_made(ctx, system):  # Deleting a set does not take back its results.
        with ctx.views() as views:
            rows = set_run_history.completed(views, test_set.id, until=scope.span.until)
        for run in ctx.find_all(SetRun, (row["id"] for row in reversed(rows))):
            results = list(results_of(ctx, run).values()) if run.ended_at and scope.span.holds(run.ended_at) else []
            about = (test_set.name, run.request.version, str(run.id), run.ended_at)
            for result, one in zip(results, show_results(ctx, results), strict=True):
                outcome = (one.outcome, one.reason, result.tally.passed, result.tally.failed)
                yield *about, one.name, *outcome, one.seconds, one.tokens, one.cost, one.currency


SHEETS: dict[str, Callable[[ReadContext, AISystem, Scope], Rows]] = {
    "controls": control_rows,
    "requirements": _requirements,
    "tests": _tests,
    "runs": _runs,
    "control_history": _control_history,
    "observations": _observations,
    "set_results": _set_results,
    "exceptions": exception_rows,
    "waivers": waiver_rows,
}
