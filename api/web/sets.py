"""A test set: its results, history, reliability and settings."""

from contextlib import suppress

from api.web.forms import Form
from api.web.page import SYSTEM, Done, Values, page
from api.web.visit import Visit
from application import reliability
from application.conversations import comparing, results, sets
from application.inputs import validate
from domain.ai_system import Role
from domain.errors import Conflict
from projections.projection import EVERYTHING, Window

SET = SYSTEM + "/sets/{code}"
LAST_SET = "tieout_set"
_FILTERS: tuple[comparing.Filter, ...] = ("regressed", "improved", "same", "failing")


def about_set(visit: Visit) -> Values:
    found = visit.here(comparing.get_set, visit["code"])
    visit.cookies[LAST_SET] = visit.url("sets", found.code)
    return {"set": found}


def comparison_of(visit: Visit, window: Window, test: int | None = None) -> comparing.Comparison | None:
    only = next((one for one in _FILTERS if one == visit.asked("filter")), None)
    with suppress(Conflict):  # There is nothing to compare yet.
        return visit.here(
            comparing.compare, visit["code"], visit.asked("baseline"), visit.asked("candidate"), only, window, test
        )
    return None


@page(SET, "set")
def test_set(visit: Visit) -> Values:
    values, comparison = about_set(visit), comparison_of(visit, visit.window)
    latest = values["set"].latest
    return values | {
        "comparison": comparison,
        "filters": _FILTERS,
        "runs": visit.here(results.list_set_runs, visit["code"], Window(limit=20)).items,
        "results": visit(results.list_results, latest.id, visit.window) if latest and not comparison else None,
    }


@page(SET + "/history", "set_history")
def set_history(visit: Visit) -> Values:
    return about_set(visit) | {"versions": visit.here(comparing.list_history, visit["code"], EVERYTHING).items}


@page(SET + "/runs", "set_runs")
def set_runs(visit: Visit) -> Values:
    return about_set(visit) | {"runs": visit.here(results.list_set_runs, visit["code"], visit.window)}


@page(SET + "/reliability", "set_reliability")
def set_reliability(visit: Visit) -> Values:
    budget = validate(reliability.Budget, {name: visit.asked(name) for name in reliability.Budget.model_fields})
    return about_set(visit) | {"found": visit.here(reliability.of_set, visit["code"], budget)}


@page(SET + "/settings", "set_settings", Role.EDITOR)
def set_settings(visit: Visit) -> Values:
    return about_set(visit)


@set_settings.action
def edit_set(visit: Visit, form: Form) -> Done:
    visit.here(sets.edit_set, visit["code"], form.read(sets.SetEdit), form.expected)
    return Done("The set is saved.")
