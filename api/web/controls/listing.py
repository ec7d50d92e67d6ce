"""The list of Controls: its rows, filters, groups and figures."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from api.web.controls.labels import asked_labels, label_choices
from api.web.shared.listing import Key, listing_of
from api.web.shared.page import Values
from api.web.shared.request import PageRequest
from application.controls import causes, queries
from application.controls.causes import Cause
from application.controls.schemas import ControlSummary
from application.inspections.queries import list_tests
from application.inspections.schemas import TestSummary
from domain.controls.families import Family, families_of
from domain.controls.label_filter import Grouping
from domain.controls.labels import label_key, spellings
from domain.controls.status import ControlStatus
from domain.runs.verdict import Verdict
from domain.shared.errors import Invalid
from domain.shared.searching import natural
from domain.shared.text import shorten
from domain.shared.window import EVERYTHING

_STANDINGS = (Cause.FAILED_TEST, Cause.REVIEW, Cause.NEVER_EXECUTED, *ControlStatus)
_VERDICTS = (Verdict.FAILED, Verdict.ERROR, None, Verdict.PASSED)
_BY_FAMILY, _UNGROUPED = "family", "none"


@dataclass(frozen=True)
class Group:
    title: str
    only: str | None
    """The address of the list with this group alone."""
    standings: Counter[str]
    """Of all its Controls, also those that a filter leaves out."""


@dataclass(frozen=True)
class Row:
    control: ControlSummary
    family: Family
    standing: str
    """Its status, or for one that is Not executed, the cause."""
    tests: Sequence[TestSummary]
    """The worst verdict comes first."""
    in_review: bool
    group: Group | None = None

    @property
    def verdicts(self) -> list[Verdict | None]:
        return [test.standing for test in self.tests]


Filters = Mapping[str, tuple[str, Callable[[Row], bool]]]

_BY_STATUS: Filters = {
    "executed": ("Executed", lambda row: row.standing == "executed"),
    "not_executed": ("Not executed, for any cause", lambda row: row.control.status == "not_executed"),
    Cause.FAILED_TEST: ("Taken out by a test", lambda row: row.standing == Cause.FAILED_TEST),
    Cause.REVIEW: ("Taken out by a Review", lambda row: row.standing == Cause.REVIEW),
    Cause.NEVER_EXECUTED: ("Never executed", lambda row: row.standing == Cause.NEVER_EXECUTED),
    "out_of_scope": ("Out of scope", lambda row: row.standing == "out_of_scope"),
    "archived": ("Archived", lambda row: row.standing == "archived"),
    "in_review": ("In Review", lambda row: row.in_review),
    "review_overdue": ("Review overdue", lambda row: row.control.review_overdue),
    "stale": ("Stale", lambda row: row.control.stale),
}
_BY_TESTS: Filters = {
    "failed": ("One failed", lambda row: Verdict.FAILED in row.verdicts),
    "passed": ("All passed", lambda row: set(row.verdicts) == {Verdict.PASSED}),
    "no_verdict": ("One in error or not run", lambda row: not {Verdict.ERROR, None}.isdisjoint(row.verdicts)),
    "none": ("No test", lambda row: not row.tests),
}


def control_rows(request: PageRequest) -> list[Row]:
    """All Controls of the AI System, the oldest first."""
    controls = request.query_here(queries.list_controls, None, EVERYTHING).items
    tests = {one.code: one for one in request.query_here(list_tests, None, False, EVERYTHING).items}
    guarding, in_review = request.query_here(causes.guarding_tests), request.query_here(causes.in_review)
    families = families_of(controls)

    def row(one: ControlSummary) -> Row:
        why = request.not_executed.get(one.code) if one.status is ControlStatus.NOT_EXECUTED else None
        own = (tests[code] for code in guarding.get(one.code, ()) if code in tests)
        worst_first = sorted(own, key=lambda test: _VERDICTS.index(test.standing))
        return Row(one, families[one.code], why.cause if why else one.status, worst_first, one.code in in_review)

    return [row(one) for one in controls]


def by_code(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: natural(row.control.code))


def control_list(request: PageRequest) -> Values:
    rows = control_rows(request)
    families = sorted({row.family for row in rows if row.family.key}, key=lambda family: natural(family.key))
    usual = _BY_FAMILY if families else _UNGROUPED
    by, labels = request.asked("group_by") or usual, label_choices(request)
    sorts: dict[str, Key[Row]] = {
        "Control": "control.code",
        "Status": lambda row: _STANDINGS.index(row.standing),
        "Tests": lambda row: _VERDICTS.index(row.verdicts[0]) if row.tests else None,
        "Assignee": lambda row: request.name_of(row.control.assignee),
    }
    order, words = request.order(sorts, "Control"), request.asked("find") or ""
    found = listing_of(by_code(_filtered(request, rows)), words, _searched, sorts, order, EVERYTHING).items
    places = found if by == _UNGROUPED else _in_groups(request, found, rows, by)
    groupings = [(_BY_FAMILY, "Family")] * bool(families) + labels.pop("groupings") + [(_UNGROUPED, "Nothing")]
    return labels | {
        "rows": replace(listing_of(places, "", "", {}, request.order(()), request.window), order=order),
        # A Control is listed under each of its frameworks.
        "noun": "Control" if len(places) == len(found) else "row",
        "everything": rows,
        "families": [(family.key, shorten(family.title, 50)) for family in families],
        "standings": Counter(row.standing for row in rows),
        "status_choices": [(key, name) for key, (name, _) in _BY_STATUS.items()],
        "test_choices": [(key, name) for key, (name, _) in _BY_TESTS.items()],
        "assignees": sorted({(row.control.assignee, request.name_of(row.control.assignee)) for row in rows}, key=_name),
        "groupings": [("" if key == usual else key, name) for key, name in groupings],
    }


def _name(choice: tuple[object, str]) -> str:
    return choice[1].casefold()


def _searched(row: Row) -> list[str]:
    return [row.control.code, row.control.name, row.family.title, *(test.code for test in row.tests)]


def _filtered(request: PageRequest, rows: list[Row]) -> list[Row]:
    for parameter, filters in (("status", _BY_STATUS), ("tests", _BY_TESTS)):
        if asked := request.asked(parameter):
            if asked not in filters:
                raise Invalid("The list has no such filter.", parameter)
            rows = list(filter(filters[asked][1], rows))
    labels, assignee, family = asked_labels(request), request.asked("assignee"), request.asked("family")
    return [
        row
        for row in rows
        if labels.takes(row.control.frameworks, row.control.attributes)
        and assignee in (None, str(row.control.assignee))
        and (not family or label_key(family) == label_key(row.family.key))
    ]


def _in_groups(request: PageRequest, found: Sequence[Row], rows: Sequence[Row], by: str) -> list[Row]:
    """Each row once for each of its groups. Those that have none come last."""
    grouping = None if by == _BY_FAMILY else Grouping(by)
    what = (grouping.attribute or "framework") if grouping else "family"
    parameter = f"attribute.{what}" if grouping and grouping.attribute else what
    titles = {} if grouping else {row.family.key: row.family.title for row in rows}

    def names_of(row: Row) -> Sequence[str]:
        return grouping.groups_of(row.control.frameworks, row.control.attributes) if grouping else [row.family.key]

    groups = {}
    for key, name in spellings(name for row in rows for name in names_of(row)).items():
        only = request.again(**{parameter: name}, cursor=None) if 0 < len(name) <= 200 else None
        groups[key] = Group(shorten(titles.get(name, name), 200) or f"No {what}", only, Counter())
    for row in rows:
        for name in names_of(row):
            groups[label_key(name)].standings[row.standing] += 1
    places = [(label_key(name), row) for row in found for name in names_of(row)]
    places.sort(key=lambda place: (not place[0], natural(place[0])))
    return [replace(row, group=groups[key]) for key, row in places]
