"""The timeline, all runs, the state on a past day, the time in each status, and the auditor's report."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from markupsafe import Markup

from api.web.audit.kinds import KIND_OPTIONS, KINDS, OBSERVATION_WORDS, kind_of
from api.web.audit.sentences.sentence import sentence
from api.web.audit.sentences.wording import person_name
from api.web.shared.listing import Key, Listing, T, listing_of
from api.web.shared.page import SYSTEM, Values, page
from api.web.shared.request import PageRequest
from application.audit import period_report, search
from application.audit.schemas import TimelineSearch
from application.audit.scope import Scope
from application.controls import as_of as control_as_of
from application.controls import status_history
from application.controls.schemas import ControlSummary, RequirementSummary, StatusHistory
from application.identity import queries as identity_queries
from application.inspections import as_of as test_as_of
from application.inspections.schemas import TestSummary
from application.shared.inputs import validate
from domain.audit.observation import Observation
from domain.controls.requirement import RequirementStatus
from domain.controls.status import ControlStatus
from domain.runs.verdict import Verdict
from domain.shared.errors import Invalid
from domain.shared.event import SYSTEM as TIEOUT
from domain.shared.period import Period
from domain.shared.window import EVERYTHING

AUDIT = SYSTEM + "/audit"
_ANY_PERSON = "people"
_AS_OF: dict[str, tuple[str, str, str, Sequence[str]]] = {
    "controls": ("Control", "Status then", "status", list(ControlStatus)),
    "requirements": ("Requirement", "Status then", "status", list(RequirementStatus)),
    "tests": ("Test", "Latest verdict then", "standing", list(Verdict)),
}
"""For each list: its two headings, and the field of the second with its values."""


def _whole(
    request: PageRequest, rows: Iterable[T], find: Key[T], sorts: Mapping[str, Key[T]], first: str
) -> Listing[T]:
    """A document has all its rows on one page, so that however it is printed, none is left out."""
    return listing_of(rows, request.asked("find") or "", find, sorts, request.order(sorts, first), EVERYTHING)


def require_one_way(tested: str | None, days: Values) -> None:
    if tested and any(days.values()):
        raise Invalid("Give either the period tested or the two days, not both.", "period")


@page(AUDIT, "audit_timeline")
def audit_timeline(request: PageRequest) -> Values:
    if not request.has("read_log"):
        return {"entries": None}
    kind, actor, order = request.asked("kind"), request.asked("actor"), request.order(["When"], "-When")
    wanted = request.period | {
        "kinds": KINDS[kind].parts if kind in KINDS else (kind,) if kind else (),
        "actor": None if actor == _ANY_PERSON else actor,
        "by_people": actor == _ANY_PERSON,
        "code": request.asked("code"),
        "words": request.asked("find") or "",
        "newest_first": order.is_descending,
    }
    found = request.query_here(
        search.find_entries, validate(TimelineSearch, wanted), request.window, log=request.services.log
    )
    people = request.query(identity_queries.list_people, EVERYTHING).items
    named = sorted(((one.id, person_name(request, one.id)) for one in people), key=lambda one: one[1].casefold())
    return {
        "entries": Listing(found.items, found.next, found.total, order),
        "sentence": partial(sentence, request),
        "kind_of": kind_of,
        "kinds": KIND_OPTIONS,
        "actors": [(_ANY_PERSON, "Anyone but Tieout"), (TIEOUT, "Tieout"), *named],
    }


@page(AUDIT + "/runs", "audit_runs")
def audit_runs(request: PageRequest) -> Values:
    order = request.order(["Test", "Result", "Period", "Date"], "-Date")
    wanted = search.RunSearch(
        tested=validate(Scope, {"period": request.asked("period")}).period,
        result=request.asked("result"),
        words=request.asked("find") or "",
        order=order.by.lower(),
        is_descending=order.is_descending,
    )
    found = request.query_here(search.find_runs, wanted, request.window)
    return {"runs": Listing(found.items, found.next, found.total, order, request.window.offset)}


@page(AUDIT + "/as-of", "audit_as_of")
def audit_as_of(request: PageRequest) -> Values:
    today = request.now.astimezone(request.zone).date()
    end = request.instant("day", request.asked("day")) or request.now
    if end.astimezone(request.zone).date() > today:
        raise Invalid("That day has not come yet. Choose today or an earlier day.", "day")
    moment = min(end, request.now)
    lists: dict[str, Sequence[ControlSummary | RequirementSummary | TestSummary]] = {
        "controls": request.query_here(control_as_of.list_controls, None, EVERYTHING, moment).items,
        "requirements": request.query_here(control_as_of.list_requirements, EVERYTHING, moment).items,
        "tests": request.query_here(test_as_of.list_tests, None, False, EVERYTHING, moment).items,
    }
    section = next((one for one in lists if one == request.asked("show")), "controls")
    name, heading, field, statuses = _AS_OF[section]
    status = request.choice("status", statuses)
    rows = (one for one in lists[section] if status in (None, getattr(one, field)))
    histories = request.query_here(status_history.list_status_histories, Period(until=moment), EVERYTHING).items
    return lists | {
        "today": today,
        "moment": moment,
        "section": section,
        "statuses": statuses,
        "rows": _whole(request, rows, "code name", {name: "code", heading: field}, name),
        "last_spells": {one.code: one.spells[-1] for one in histories if one.spells},
    }


def _share_executed(history: StatusHistory) -> float | None:
    """Of the time in which it was in scope."""
    executed, not_executed = (history.seconds[one] for one in (ControlStatus.EXECUTED, ControlStatus.NOT_EXECUTED))
    return executed / (executed + not_executed) if executed + not_executed else None


@page(AUDIT + "/statuses", "audit_statuses")
def audit_statuses(request: PageRequest) -> Values:
    period, was = validate(Period, request.period), request.asked("was")
    found = request.query_here(status_history.list_status_histories, period, EVERYTHING).items
    histories = request.listed(
        (one for one in found if any(was in (None, spell.status) for spell in one.spells)),
        find="code name",
        sorts={
            "Control": "code",
            "Executed": _share_executed,
            "Not executed": lambda one: one.seconds[ControlStatus.NOT_EXECUTED],
        },
        default="Control",
    )
    return {"histories": histories, "share_executed": _share_executed, "span": period}


@dataclass(frozen=True)
class _ReportRow:
    observation: Observation
    kind: str
    told: Markup | None
    """In the place of the message, where that would not say who or whom."""
    by: str | None


@page(AUDIT + "/report", "audit_report")
def audit_report(request: PageRequest) -> Values:
    require_one_way(request.asked("period"), request.period)
    scope = validate(Scope, request.period | {"period": request.asked("period")})
    found = request.query_here(period_report.report_for_readers, scope, log=request.services.log)
    kind = request.choice("kind", OBSERVATION_WORDS)
    rows = (
        _ReportRow(
            one,
            OBSERVATION_WORDS[one.kind],
            sentence(request, entry) if entry else None,
            one.actor and person_name(request, one.actor),
        )
        for one, entry in found
        if kind in (None, one.kind)
    )

    def text_of(row: _ReportRow) -> list[str | None]:
        one = row.observation
        return [row.kind, row.told.striptags() if row.told else one.message, row.by, one.control, one.test]

    return {
        "rows": _whole(request, rows, text_of, {"When": "observation.time", "Kind": "kind", "By": "by"}, "When"),
        "in_all": len(found),
        "scope": scope,
        "kind": kind and OBSERVATION_WORDS[kind],
        "kinds": sorted(OBSERVATION_WORDS.items(), key=lambda one: one[1]),
    }
