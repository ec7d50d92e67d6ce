"""The AI Systems, and where one stands."""

from collections import Counter

from fastapi import Response
from fastapi.responses import RedirectResponse

from api.web.forms import Form
from api.web.page import SYSTEM, Done, Values, page
from api.web.visit import Visit
from application import ai_systems, controls, disputes, reviews, sources, tests, trends
from application.assistant import proposals
from application.conversations import comparing
from domain.control import ControlStatus, ReviewState
from domain.dispute import DisputeState
from projections.projection import EVERYTHING

_DAYS = 30


@page("/", "systems")
def home(visit: Visit) -> Response:
    found = visit(ai_systems.list_ai_systems, visit.window).items
    return RedirectResponse(f"/systems/{found[0].id}" if len(found) == 1 else "/systems", 303)


@page("/systems", "systems")
def systems(visit: Visit) -> Values:
    return {"systems": visit(ai_systems.list_ai_systems, visit.window)}


@systems.action
def create_system(visit: Visit, form: Form) -> Done:
    return Done(to=f"/systems/{visit(ai_systems.create_ai_system, form.read(ai_systems.NewAISystem)).id}")


def waiting(visit: Visit) -> Values:
    """All that waits for someone's decision."""
    return {
        "reviews": visit.here(reviews.list_reviews, None, ReviewState.OPEN, EVERYTHING).items,
        "disputes": visit.here(disputes.list_disputes, DisputeState.OPEN, EVERYTHING).items,
        "changes": visit.here(tests.list_pending_changes, EVERYTHING).items,
        "proposals": visit.here(proposals.list_proposals, ReviewState.OPEN, EVERYTHING).items,
    }


@page(SYSTEM, "overview")
def overview(visit: Visit) -> Values:
    listed = visit.here(controls.list_controls, None, EVERYTHING).items
    counts = Counter(control.status for control in listed)
    return waiting(visit) | {
        "controls": listed,
        "by_status": {status: counts[status] for status in ControlStatus},
        "tests": visit.here(tests.list_tests, None, False, EVERYTHING).items,
        "sets": visit.here(comparing.list_sets, visit.window).items,
        "has_sources": bool(visit.here(sources.list_sources, visit.window).items),
        "days": visit.here(trends.verdicts_by_day, _DAYS, visit.zone),
    }
