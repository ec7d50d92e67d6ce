"""The organization's own agents, and their versions."""

from typing import cast

from api.web.fields import fields_of, model_of
from api.web.forms import Form
from api.web.page import SYSTEM, Done, Values, page
from api.web.visit import Visit
from application import sources
from application.conversations import agents, chats, comparing, sets
from application.inputs import validate
from domain.agent_settings import Tool
from domain.ai_system import Role
from domain.errors import Invalid
from domain.source_settings import METRIC_KINDS
from domain.text import fold
from projections.projection import EVERYTHING, Window

AGENT = SYSTEM + "/agents/{name}"


def sets_of(visit: Visit, agent: str) -> list[comparing.SetSummary]:
    return [one for one in visit.here(comparing.list_sets, EVERYTHING).items if fold(one.agent) == fold(agent)]


def about_agent(visit: Visit) -> Values:
    of_agent = sets_of(visit, (found := visit.here(agents.get_agent, visit["name"])).name)
    has_chats = visit.here(chats.list_chats, found.name, None, Window(limit=1)).items
    lacks_tests = has_chats and visit.may("editor") and not any(one.tests for one in of_agent)
    return {"agent": found, "sets": of_agent, "lacks_tests": lacks_tests}


@page(SYSTEM + "/agents", "agents")
def list_agents(visit: Visit) -> Values:
    return {
        "agents": visit.here(agents.list_agents, visit.window),
        "sets": visit.here(comparing.list_sets, EVERYTHING).items,
    }


@page(AGENT, "agent")
def agent(visit: Visit) -> Values:
    return about_agent(visit)


@agent.action
def create_set(visit: Visit, form: Form) -> Done:
    code = visit.here(sets.create_set, form.read(sets.NewSet, agent=visit["name"])).code
    return Done(f"{code} is created.", visit.url("sets", code, "tests"))


@agent.action
@list_agents.action
def delete_set(visit: Visit, form: Form) -> Done:
    visit.here(sets.delete_set, form["_on"])
    return Done("The set is deleted. Its runs stay in the log.")


@page(AGENT + "/versions", "versions")
def versions(visit: Visit) -> Values:
    found = visit.here(agents.get_agent, visit["name"])
    return {"agent": found, "versions": visit.here(agents.list_versions, found.name, EVERYTHING).items[::-1]}


@versions.action
def make_current(visit: Visit, form: Form) -> Done:
    visit.here(agents.edit_agent, visit["name"], validate(agents.AgentEdit, {"current": form["_on"]}))
    return Done(f"{form['_on']} is the current version.")


def _current(visit: Visit) -> agents.VersionView | None:
    if (name := visit.asked("agent")) is None:
        return None
    current = visit.here(agents.get_agent, name).current
    return next(one for one in visit.here(agents.list_versions, name, EVERYTHING).items if one.name == current)


@page(SYSTEM + "/new-version", "version_new", Role.EDITOR)
def new_version(visit: Visit) -> Values:
    """Of the `agent` that is asked for, starting from its current one; or of a new agent."""
    current = _current(visit)
    kind = visit.asked("kind") or (current.kind if current else None)
    bases = [one.name for one in visit.here(sources.list_sources, EVERYTHING).items if one.kind not in METRIC_KINDS]
    before: Values = dict(current.settings) if current else {"name": "v1"}
    if current:
        tools = (Tool.model_validate(one) for one in cast(list[Values], before["tools"]))
        before |= {"tools": [one.name if one.is_only_named else one.model_dump(exclude_defaults=True) for one in tools]}
    fields = list(fields_of(model_of(agents.VersionEntry, kind), before, knowledge_bases=bases)) if kind else []
    return {"kind": kind, "fields": fields}


@new_version.action
def save_version(visit: Visit, form: Form) -> Done:
    entry = form.read(model_of(agents.VersionEntry, form["kind"]))
    if name := visit.asked("agent"):
        visit.here(agents.save_version, name, entry, True)  # type: ignore[arg-type]
        return Done("The version is saved.", visit.url("agents", name, "versions"))
    try:
        new = validate(agents.NewAgent, {"name": form["_agent"], "versions": [entry]})
    except Invalid as refusal:
        raise Invalid(refusal.message, "_agent") from None
    return Done(f"{new.name} is added.", visit.url("agents", visit.here(agents.create_agent, new).name))
