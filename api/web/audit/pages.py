"""The timeline, the state on a past day, the auditor's report, verification and exports."""

import shutil
import tempfile
from pathlib import Path

from fastapi import Response

from api.downloads import bundle_download, export_download
from api.web.shared.forms import Form
from api.web.shared.page import SYSTEM, Done, Values, page
from api.web.shared.request import PageRequest
from application.audit import period_report, queries, self_verification, timeline
from application.audit.bundle import writer
from application.audit.schemas import TimelineFilter
from application.audit.scope import Scope, has_a_run
from application.controls import as_of as control_as_of
from application.controls import status_history
from application.exports.queries import notice_of
from application.exports.schemas import ExportOrder
from application.identity import queries as identity_queries
from application.inspections import as_of as test_as_of
from application.ports.groups import VerificationPorts
from application.runs import history
from application.shared.access import require_reader_of_all
from application.shared.inputs import validate
from domain.audit.observation import ObservationKind
from domain.shared.event import EVENT_TYPES
from domain.shared.period import Period
from domain.shared.window import EVERYTHING

_AUDIT = SYSTEM + "/audit"


@page(_AUDIT, "audit_timeline")
def audit_timeline(request: PageRequest) -> Values:
    wanted = validate(
        TimelineFilter, request.period | {name: request.asked(name) for name in ("kind", "actor", "code")}
    )
    return {
        "moments": request.query_here(timeline.read_timeline, wanted, request.window)
        if request.has("read_log")
        else None,
        "kinds": sorted({name.split(".")[1] for name in EVENT_TYPES}),
        "people": request.query(identity_queries.list_people, EVERYTHING).items,
    }


@page(_AUDIT + "/runs", "audit_runs")
def audit_runs(request: PageRequest) -> Values:
    tested = validate(Scope, {"period": request.asked("period")}).period
    return {"runs": request.query_here(history.find_runs, None, False, tested, request.window)}


@page(_AUDIT + "/as-of", "audit_as_of")
def audit_as_of(request: PageRequest) -> Values:
    moment = request.instant("day", request.asked("day")) or request.now
    return {
        "moment": moment,
        "controls": request.query_here(control_as_of.list_controls, None, EVERYTHING, moment).items,
        "requirements": request.query_here(control_as_of.list_requirements, EVERYTHING, moment).items,
        "tests": request.query_here(test_as_of.list_tests, None, False, EVERYTHING, moment).items,
    }


@page(_AUDIT + "/report", "audit_report")
def audit_report(request: PageRequest) -> Values:
    scope = validate(Scope, request.period | {"period": request.asked("period")})
    kind = next((one for one in ObservationKind if one == request.asked("kind")), None)
    return {
        "observations": request.query_here(period_report.list_observations_in, scope, kind, request.window),
        "kinds": list(ObservationKind),
    }


@page(_AUDIT + "/statuses", "audit_statuses")
def audit_statuses(request: PageRequest) -> Values:
    return {
        "histories": request.query_here(
            status_history.list_status_histories, validate(Period, request.period), request.window
        )
    }


@page(_AUDIT + "/export", "audit_export")
def audit_export(request: PageRequest) -> Values:
    return {
        "key": request.query(queries.get_keys, signer=request.services.signer).key,
        "verified": request.query(self_verification.last_verified, ports=request.services.ports(VerificationPorts))
        if request.reads_all
        else None,
    }


def _period(request: PageRequest, form: Form) -> Values:
    return {name: request.instant(name, form[name]) for name in ("since", "until")}


@audit_export.action
def export(request: PageRequest, form: Form) -> Response | Values:
    order = form.read(ExportOrder, *["format"] * (form["content"] == "oscal"), **_period(request, form))
    # A download leaves the page as it is, so the notice has to come first.
    if form["_then"] != "anyway" and (notice := request.query_here(notice_of, order)):
        return {"empty_export": notice}
    return export_download(request.services, request.actor, request["system"], order)


@audit_export.action
def export_bundle(request: PageRequest, form: Form) -> Response | Values:
    order = form.read(writer.BundleOrder, **_period(request, form))
    if form["_then"] != "anyway" and not request.query(has_a_run, order.ai_system, order):
        return {"empty_bundle": order.why_no_run}
    return bundle_download(request.services, request.actor, order)


@audit_export.action
def verify_now(request: PageRequest, form: Form) -> Done:
    request.execute(self_verification.verify_now, ports=request.services.ports(VerificationPorts))
    return Done()


@audit_export.action
def verify_bundle(request: PageRequest, form: Form) -> Values:
    request.query(require_reader_of_all)
    with tempfile.NamedTemporaryFile(dir=request.services.scratch) as copy:
        shutil.copyfileobj(form.files()[0].file, copy)
        copy.flush()
        return {
            "bundle": request.query(
                self_verification.verify_own_bundle, Path(copy.name), ports=request.services.ports(VerificationPorts)
            )
        }
