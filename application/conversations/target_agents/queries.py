"""Reading agents under test."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from pydantic import TypeAdapter

from application.basis.surroundings import surroundings
from application.conversations.target_agents.schemas import AgentView, VersionView
from application.read_context import ReadContext
from application.shared.access import authorize
from application.shared.inspections import tests_of_kind
from application.shared.paging import Page, page_of_aggregates, page_of_list, shown_of
from domain.ai_systems.ai_system import AISystem
from domain.basis.parts import rests_on
from domain.conversations.agent_settings import CommonVersion, VersionSettings
from domain.conversations.set_run import SetRun
from domain.conversations.sets import TestSet
from domain.conversations.target_agent import AgentName, Chat, Saved, TargetAgent, Version
from domain.inspections.metric_test import MetricTest
from domain.shared.errors import NotFound
from domain.shared.window import Window
from projections import target_agents

SETTINGS: TypeAdapter[VersionSettings] = TypeAdapter(VersionSettings)


def find_agent(ctx: ReadContext, ai_system: UUID, name: str) -> TargetAgent | None:
    """By any name that it has had."""
    later = ctx.find(AgentName, TargetAgent.id_of(ai_system, name))
    return ctx.find(TargetAgent, TargetAgent.id_of(ai_system, later.agent if later else name))


def existing_agent(ctx: ReadContext, system: AISystem, name: str) -> TargetAgent:
    if (agent := find_agent(ctx, system.id, name)) is None:
        raise NotFound(f"The AI System {system.name} has no agent named {name}.")
    return agent


def agent_of(ctx: ReadContext, owned: TestSet | Chat | SetRun) -> TargetAgent:
    first_name = owned.request.agent if isinstance(owned, SetRun) else owned.agent
    return ctx.get(TargetAgent, TargetAgent.id_of(owned.ai_system, first_name))


def load_agents(ctx: ReadContext, sets: Sequence[TestSet]) -> None:
    ctx.load(TargetAgent.id_of(one.ai_system, one.agent) for one in sets)


def settings_of(ctx: ReadContext, version: Version) -> VersionSettings:
    return SETTINGS.validate_json(ctx.content(version.settings) or b"")


def without_credentials(settings: VersionSettings) -> dict[str, Any]:
    return settings.model_dump(mode="json", exclude=CommonVersion.CREDENTIALS)


def credentials_in(settings: VersionSettings) -> dict[str, tuple[str, ...]]:
    """The fields that are set, each with the names of its headers. No value."""
    given = {name: value for name, value in settings if name in settings.CREDENTIALS and value}
    return {name: tuple(value) if isinstance(value, dict) else () for name, value in given.items()}


def show_agent(agent: TargetAgent) -> AgentView:
    return AgentView(
        name=agent.name,
        current=agent.current,
        versions=tuple(agent.names),
        archived=agent.archived,
        version=agent.version,
    )


def show_version(ctx: ReadContext, saved: Saved) -> VersionView:
    about = {"changelog": ctx.text(saved.changelog), "saved_at": saved.at, "saved_by": saved.by}
    settings = settings_of(ctx, saved.version)
    shown = {"settings": without_credentials(settings), "credentials": credentials_in(settings)}
    return VersionView.model_validate({**dict(saved.version), **about, **shown})


def get_agent(ctx: ReadContext, ai_system: UUID, name: str) -> AgentView:
    return show_agent(existing_agent(ctx, authorize(ctx, ai_system), name))


def list_agents(ctx: ReadContext, ai_system: UUID, window: Window, archived: bool = False) -> Page[AgentView]:
    system = authorize(ctx, ai_system)
    with ctx.views() as views:
        rows = target_agents.of_system(views, system.id, archived, window)
    return page_of_aggregates(ctx, rows, TargetAgent, show_agent)


def tests_resting_on(ctx: ReadContext, ai_system: UUID, name: str) -> dict[str, tuple[str, ...]]:
    """The code of each Metric Test that reads a pass rate of this agent, with the Controls that it guards."""
    system = authorize(ctx, ai_system)
    agent, around = existing_agent(ctx, system, name), surroundings(ctx, ai_system)
    tests = (one for one in tests_of_kind(ctx, system, MetricTest) if not one.archived)
    return {one.code: one.definition.controls for one in tests if rests_on(one, agent, around)}


def list_versions(ctx: ReadContext, ai_system: UUID, name: str, window: Window) -> Page[VersionView]:
    agent = existing_agent(ctx, authorize(ctx, ai_system), name)
    versions = list(agent.versions.values())
    ctx.prefetch(one for saved in shown_of(versions, window) for one in (saved.changelog, saved.version.settings))
    return page_of_list(versions, window, lambda saved: show_version(ctx, saved))


def get_version(ctx: ReadContext, ai_system: UUID, name: str, version: str | None = None) -> VersionView:
    """By default, the current one."""
    return show_version(ctx, existing_agent(ctx, authorize(ctx, ai_system), name).saved(version))
