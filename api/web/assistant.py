"""The assistant, and what it or another agent has proposed."""

from api.web.forms import Form
from api.web.page import SYSTEM, Done, Values, page
from api.web.visit import Visit
from application.assistant import asking, proposals, threads
from domain.control import ReviewState
from projections.projection import EVERYTHING


@page(SYSTEM + "/ask", "ask")
def assistant(visit: Visit) -> Values:
    return {
        "exchanges": [],
        "threads": visit.here(threads.list_threads, EVERYTHING).items,
        "proposals": visit.here(proposals.list_proposals, ReviewState.OPEN, visit.window),
    }


@page(SYSTEM + "/ask/{thread:uuid}", "ask")
def thread(visit: Visit) -> Values:
    exchanges = visit.here(threads.read_thread, visit["thread"], EVERYTHING).items
    return {"exchanges": exchanges, "is_full": len(exchanges) >= asking.MOST_EXCHANGES}


@page(SYSTEM + "/proposals/{proposal:uuid}", "proposal")
def proposal(visit: Visit) -> Values:
    return {"proposal": visit.here(proposals.get_proposal, visit["proposal"])}


@assistant.action
@thread.action
def ask(visit: Visit, form: Form) -> Done:
    found = visit.here(asking.ask, form.read(asking.Question, thread=visit.request.path_params.get("thread")))
    return Done(to=f"{visit.url('ask', found.thread)}#latest")


@thread.action
@proposal.action
def decide_proposal(visit: Visit, form: Form) -> Done:
    found = visit.here(proposals.decide_proposal, form.on, form["_then"] == "approve")
    return Done(f"The proposal is {found.state}. {found.outcome}")
