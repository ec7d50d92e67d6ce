"""One test."""

from functools import partial

from api.web.inspections import history
from api.web.inspections.changes import decide_change
from api.web.inspections.wording import compared, in_words, options_in_words, procedure_text
from api.web.shared.forms import Form
from api.web.shared.page import SYSTEM, Done, Values, page
from api.web.shared.request import PageRequest
from application.ai_systems import queries as system_queries
from application.controls import queries as control_queries
from application.controls.schemas import ControlFilter
from application.inspections import agent_tests, commands, metric_tests, queries
from application.inspections.schemas import AgentTestEdit, MetricTestEdit, TestView
from application.jobs import queries as job_queries
from application.pending_changes.queries import list_pending_changes
from application.runs import adoption
from application.runs import commands as run_commands
from application.runs import queries as run_queries
from application.runs.of_test import last_verdicts
from application.runs.schemas import RunOptions
from application.statistics import queries as statistics_queries
from application.statistics.schemas import Budget
from domain.inspections.definition import Definition
from domain.shared.errors import Conflict
from domain.shared.window import EVERYTHING, Window

TEST = SYSTEM + "/tests/{code}"
_TABS = ("results", "drafts", "history")
_STRIP = 20


def the_test(request: PageRequest) -> TestView:
    return request.query_here(queries.get_test, request["code"])


def _written_for(request: PageRequest, test: TestView) -> Definition | None:
    """The version that an unconfirmed procedure was last confirmed for, or else built with."""
    if not test.awaits_confirmation:
        return None
    versions = request.query_here(queries.list_versions, test.code, EVERYTHING).items
    return next((one for one in reversed(versions) if one.procedure_confirmed), versions[0])


def _at_a_glance(request: PageRequest, test: TestView) -> Values:
    ended = request.query_here(last_verdicts, [test.code], _STRIP)[test.code]
    mapped = request.query_here(control_queries.find_controls, ControlFilter(codes=test.controls), EVERYTHING).items
    jobs = request.query_here(job_queries.list_jobs, EVERYTHING).items
    return {
        "ended": ended,
        "last": request.query(run_queries.get_report, ended[-1].id) if ended else None,
        "still_failing": request.query_here(queries.get_still_failing, test.code),
        "mapped": sorted(mapped, key=lambda control: test.controls.index(control.code)),
        "jobs": [job for job in jobs if test.code in job.tests],
        "written_for": _written_for(request, test),
        "reliability": request.query_here(statistics_queries.of_test, test.code, Budget()),
    }


@page(TEST, "test")
def test(request: PageRequest) -> Values:
    found, tab = the_test(request), next((tab for tab in _TABS if tab == request.asked("tab")), "test")
    latest = request.query_here(run_queries.list_runs, found.code, False, Window(limit=1)).items
    changes = request.query_here(list_pending_changes, EVERYTHING).items
    values: Values = {
        "test": found,
        "tab": tab,
        "active": next((run for run in latest if run.verdict is None), None),
        "members": request.query_here(system_queries.list_members, EVERYTHING).items,
        "in_words": partial(in_words, request),
        "options_in_words": options_in_words,
        "compared": compared,
        "procedure_text": procedure_text,
        "other_changes": [one for one in changes if one.pending_part and found.code in one.pending_part.tests],
    }
    if tab == "history":
        return values | history.changes_of(request, found.code)
    if tab != "test":
        return values | history.runs_of(request, found.code, tab == "drafts")
    return values | _at_a_glance(request, found)


@test.action
def run_now(request: PageRequest, form: Form) -> Done:
    request.execute_here(run_commands.request_run, request["code"], RunOptions())
    return Done()


@test.action
def run_for_period(request: PageRequest, form: Form) -> Done:
    run = request.execute_here(run_commands.request_run, request["code"], form.read(RunOptions, "agent"))
    return Done(f"It runs for {run.period.words}." if run.period else "It runs on the latest value, for no period.")


@test.action
def change_owner(request: PageRequest, form: Form) -> Done:
    before, sql = the_test(request), request.services.sql
    if before.type == "agent":
        after = request.execute_here(agent_tests.edit_agent_test, before.code, form.read(AgentTestEdit), sql=sql)
    else:
        after = request.execute_here(metric_tests.edit_metric_test, before.code, form.read(MetricTestEdit))
    return Done(f"{request.name_of(after.owner)} {'already' if after.owner == before.owner else 'now'} owns it.")


@test.action
def archive(request: PageRequest, form: Form) -> Done:
    archived = request.execute_here(commands.archive_test, request["code"], the_test(request).type).archived
    return Done("The test is archived." if archived else "Archiving it awaits a second person's approval.")


@test.action
def confirm_procedure(request: PageRequest, form: Form) -> Done:
    found = request.execute_here(adoption.confirm_procedure, request["code"], form.expected, sql=request.services.sql)
    return Done("" if found.awaits_confirmation else "The procedure is confirmed.")


@test.action
def restore_wording(request: PageRequest, form: Form) -> Done:
    found = the_test(request)
    if not ((before := _written_for(request, found)) and before.procedure_confirmed):
        raise Conflict(f"{found.code} has no new wording that waits for an Owner.")
    edit = AgentTestEdit(objective=before.objective, pass_criteria=before.pass_criteria, procedure=found.procedure)
    found = request.execute_here(agent_tests.edit_agent_test, found.code, edit, form.expected, sql=request.services.sql)
    return Done("" if found.awaits_confirmation else "The earlier wording is back, and the procedure is in force.")


test.action(decide_change)
