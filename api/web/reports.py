"""The Run Report, and what it opens."""

from fastapi import Response
from fastapi.responses import RedirectResponse

from api.web.fields import as_yaml
from api.web.forms import Form
from api.web.page import SYSTEM, Done, Values, page
from api.web.visit import Visit
from application import adoption, disputes, excerpts, reports, usage
from application.reviews import ReviewDecision
from domain.ai_system import Role
from domain.dispute import DisputeState
from domain.errors import NotFound

_RUN = SYSTEM + "/runs/{run:uuid}"


def _the_run(visit: Visit) -> reports.RunView:
    if (run := visit(reports.get_run, visit["run"])).ai_system != visit["system"]:
        raise NotFound("There is no such run.")
    return run


@page("/runs/{run:uuid}", "report")
def find_run(visit: Visit) -> Response:
    return RedirectResponse(f"/systems/{visit(reports.get_run, visit['run']).ai_system}/runs/{visit['run']}", 303)


@page(_RUN, "report")
def report(visit: Visit) -> Values:
    found = visit(reports.get_report, _the_run(visit).id, visit.number("trial"))
    cost = usage.cost_of(visit.services.policy, found.model, found.usage) if found.model else None
    return {"report": found, "cost": cost if visit.has("see_cost") else None}


@report.action
def dispute(visit: Visit, form: Form) -> Done:
    visit(disputes.dispute_verdict, visit["run"], form.read(disputes.NewDispute))
    return Done("The verdict is disputed. A second person decides.")


@report.action
def close_dispute(visit: Visit, form: Form) -> Done:
    state = {"uphold": DisputeState.UPHELD, "reject": DisputeState.REJECTED}.get(form["_then"], DisputeState.WITHDRAWN)
    visit(disputes.close_dispute, visit["run"], form.on, state, form.read(ReviewDecision))
    return Done(f"The dispute is {state}.")


@page(_RUN + "/file", "excerpt")
def excerpt(visit: Visit) -> Values:
    run, numbers = _the_run(visit), map(visit.number, ("line", "finding", "trial"))
    return {
        "run": run,
        "excerpt": visit(excerpts.get_excerpt, run.id, visit.asked("path") or "", *numbers),
        "step": excerpts.LINES,
    }


@page(_RUN + "/transcript", "transcript")
def transcript(visit: Visit) -> Values:
    return {"run": (run := _the_run(visit)), "transcript": visit(reports.get_transcript, run.id, visit.number("trial"))}


@page(_RUN + "/adopt", "adopt", Role.OWNER)
def adopting(visit: Visit) -> Values:
    proposal = visit(adoption.propose_procedure, (run := _the_run(visit)).id).model_dump(
        mode="json", exclude_defaults=True
    )
    return {"run": run, **{name: as_yaml(proposal.get(name)) for name in ("conditions", "guards")}}


@adopting.action
def adopt(visit: Visit, form: Form) -> Done:
    run = _the_run(visit)
    test = visit.here(adoption.adopt_procedure, run.test or "", form.read(adoption.Adoption, run=run.id))
    return Done("" if test.pending_change else "The test now runs by this procedure.", visit.url("tests", test.code))
