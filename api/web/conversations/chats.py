"""Past chats, and creating a test from a reply."""

from uuid import UUID

from api.web.conversations.sets import LAST_SET
from api.web.conversations.target_agents import AGENT, about_agent, sets_of
from api.web.shared.forms import Form, number_in
from api.web.shared.listing import Listing
from api.web.shared.page import SYSTEM, Done, Values, page
from api.web.shared.request import PageRequest
from application.conversations.chats import commands, queries
from application.conversations.chats.schemas import Rating, TestOfReply
from application.conversations.sets import commands as set_commands
from application.conversations.sets.queries import present_sets
from application.conversations.sets.schemas import NewSet
from application.conversations.target_agents.queries import agent_of
from application.shared.access import authorize
from application.shared.inputs import validate
from application.shared.names import by_name
from application.unit_of_work import UnitOfWork
from domain.shared.errors import Conflict, Invalid
from domain.shared.text import count


@page(AGENT + "/chats", "chats")
def list_chats(request: PageRequest) -> Values:
    thumb = validate(Rating, {"thumb": request.asked("thumb")}).thumb
    name, words, order = request["name"], request.asked("find"), request.order(["Imported"], "-Imported")
    found = request.query_here(queries.list_chats, name, thumb, request.window, words, newest_first=order.is_descending)
    # A search reads the chats themselves, so they are not read again for a total that its one page shows.
    is_whole = words and not (found.next or request.window.cursor)
    total = len(found.items) if is_whole else request.query_here(queries.count_chats, name, thumb, words)
    return about_agent(request) | {"chats": Listing(found.items, found.next, total, order)}


@list_chats.action
def import_chats(request: PageRequest, form: Form) -> Done:
    done = request.execute_here(
        commands.import_chats, request["name"], form.files()[0].file.read(), readers=request.services.readers
    )
    return Done(f"The file has {count(len(done.chats), 'chat')}, {done.new:,} of them new.")


@page(SYSTEM + "/chats/{chat:uuid}", "chat")
def chat(request: PageRequest) -> Values:
    found = request.query_here(queries.get_chat, request["chat"])
    of_agent = sets_of(request, found.agent)
    last = next((one.code for one in of_agent if request.url("sets", one.code) == request.cookie(LAST_SET)), "")
    return {"chat": found, "sets": of_agent, "last": last}


@chat.action
def rate(request: PageRequest, form: Form) -> Done:
    request.execute_here(
        commands.rate_reply,
        request["chat"],
        number_in(form["_on"]),
        validate(Rating, {"thumb": form["thumb"] or None}),
    )
    return Done(to=f"{request.again()}#reply-{form['_on']}")


def _set_named(uow: UnitOfWork, system: UUID, agent: str, name: str) -> str:
    """The code of the agent's set of this name, which is made if there is none."""
    found = by_name(present_sets(uow, authorize(uow, system)), name)
    if found and agent_of(uow, found).name == agent:
        return found.code
    try:
        return set_commands.create_set(uow, system, validate(NewSet, {"name": name, "agent": agent})).code
    except (Conflict, Invalid) as refusal:
        raise type(refusal)(refusal.message, "_new_set") from None


@chat.action
def test_reply(request: PageRequest, form: Form) -> Done:
    def make(uow: UnitOfWork) -> str:
        system, code = request["system"], form["set"]
        if form["_new_set"] or not code:
            agent = queries.get_chat(uow, system, request["chat"]).agent
            code = _set_named(uow, system, agent, form["_new_set"] or "From past chats")
        made = commands.test_reply(
            uow, system, request["chat"], number_in(form["_on"]), form.read(TestOfReply, set=code)
        )
        return request.url("sets", code, "tests", made.number)

    return Done("The test is made. Now add its checks.", request.execute(make))
