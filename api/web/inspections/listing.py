"""The list of tests."""

from collections import Counter

from api.web.bulk import choices
from api.web.bulk.actions import act_on_tests
from api.web.shared.listing import Key
from api.web.shared.page import SYSTEM, Values, page
from api.web.shared.request import PageRequest
from application.inspections import queries
from application.inspections.schemas import TestSummary
from application.runs.of_test import last_verdicts
from domain.shared.window import EVERYTHING

_STRIP = 10
_WORST_FIRST = ("failed", "error", "disputed", "not_run", "passed")


def _verdict(request: PageRequest, test: TestSummary) -> str:
    """As on the Overview, a disputed pass is not counted as passing."""
    if test.standing == "passed" and test.latest_run in request.disputed:
        return "disputed"
    return test.standing or "not_run"


def _is_wanted(request: PageRequest, test: TestSummary) -> bool:
    facts = {"verdict": _verdict(request, test), "type": test.type, "owner": str(test.owner)}
    return all(request.asked(name) in (None, value) for name, value in facts.items())


@page(SYSTEM + "/tests", "tests")
def list_tests(request: PageRequest) -> Values:
    every = request.query_here(queries.list_tests, None, bool(request.asked("archived")), EVERYTHING).items
    sorts: dict[str, Key[TestSummary]] = {
        "Test": "code",
        "Kind": "type",
        "Latest verdict": lambda one: _WORST_FIRST.index(_verdict(request, one)),
        "Last run": "latest_run_at",
        "Owner": lambda one: request.name_of(one.owner),
    }
    tests = request.listed((one for one in every if _is_wanted(request, one)), "code name", sorts)
    owners = {str(one.owner): request.name_of(one.owner) for one in every}
    return {
        "tests": tests,
        "counts": Counter(_verdict(request, one) for one in every),
        "owners": sorted(owners.items(), key=lambda owner: owner[1].casefold()),
        "strips": request.query_here(last_verdicts, [one.code for one in tests.items], _STRIP),
        "choices": choices.for_tests(request),
    }


list_tests.action(act_on_tests)
