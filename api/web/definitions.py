"""The dialogs in which tests are written."""

from api.web.forms import Form
from api.web.page import SYSTEM, Done, Values, page
from api.web.tests import TEST, procedure_text, the_test
from api.web.visit import Visit
from application import agent_tests, controls, members, metric_tests, requirements, runs, sources, tests
from application.definitions import DefinitionEdit, NewDefinition
from application.tests import TestView
from domain.ai_system import Role
from domain.control import ControlStatus
from domain.source_settings import METRIC_KINDS
from projections.projection import EVERYTHING


def _dialog(visit: Visit, kind: str | None, test: TestView | None) -> Values:
    mappable = (ControlStatus.EXECUTED, ControlStatus.NOT_EXECUTED)
    of_system = visit.here(controls.list_controls, None, EVERYTHING).items
    usable = [
        source
        for source in visit.here(sources.list_sources, EVERYTHING).items
        if (source.kind in METRIC_KINDS) == (kind == "metric")
    ]
    mentions = [
        *((one.code, one.name) for one in of_system),
        *((one.code, one.name) for one in visit.here(requirements.list_requirements, EVERYTHING).items),
        *((one.code, one.name) for one in visit.here(tests.list_tests, None, False, EVERYTHING).items),
        *((one.name, "Source") for one in usable),
    ]
    return {
        "kind": kind,
        "test": test,
        "procedure": procedure_text(test) if test else "",
        "members": visit.here(members.list_members, EVERYTHING).items,
        "sources": usable,
        "controls": [one for one in of_system if one.status in mappable or (test and one.code in test.controls)],
        "mentions": mentions,
        "has_model": visit.services.model is not None,
    }


def _procedure(form: Form, before: str) -> Values:
    """One that was not touched is not sent, since sending it would confirm it."""
    is_changed = "procedure[yaml]" in form and form["procedure[yaml]"] != before
    return {"procedure": form.values()["procedure"] or []} if is_changed else {}


@page(SYSTEM + "/new-test", "test_dialog", Role.EDITOR)
def new_test(visit: Visit) -> Values:
    kinds = ("agent", "metric") if visit.organization.agent_tests else ("metric",)
    return _dialog(visit, visit.asked("kind") if visit.asked("kind") in kinds else None, None)


@new_test.action
def create(visit: Visit, form: Form) -> Done:
    if form["_then"] == "draft":
        draft = form.read(NewDefinition, "procedure", **_procedure(form, ""))
        return Done(to=visit.url("runs", visit.here(runs.request_draft, draft, runs.RunOptions()).id))
    new = (
        form.read(metric_tests.NewMetricTest)
        if visit.asked("kind") == "metric"
        else form.read(agent_tests.NewAgentTest, "procedure", **_procedure(form, ""))
    )
    code = visit.here(runs.create_and_run, new, form["_then"] == "run").code
    return Done(f"{code} is created.", visit.url("tests", code) if form["_then"] == "run" else visit.url("tests"))


@page(TEST + "/edit", "test_dialog", Role.EDITOR)
def edit_test(visit: Visit) -> Values:
    return _dialog(visit, (test := the_test(visit)).type, test)


@edit_test.action
def save(visit: Visit, form: Form) -> Done:
    test = the_test(visit)
    procedure = _procedure(form, procedure_text(test))
    if form["_then"] == "draft":
        draft = form.read(DefinitionEdit, "procedure", **procedure)
        return Done(
            to=visit.url("runs", visit.here(runs.request_draft_of_test, test.code, draft, runs.RunOptions()).id)
        )
    if test.type == "metric":
        test = visit.here(
            metric_tests.edit_metric_test, test.code, form.read(metric_tests.MetricTestEdit), form.expected
        )
    else:
        edit = form.read(agent_tests.AgentTestEdit, "procedure", **procedure)
        test = visit.here(agent_tests.edit_agent_test, test.code, edit, form.expected)
    return Done("" if test.pending_change else "The test is saved.", visit.url("tests", test.code))
