"""Requesting runs. Everything that a run will go by is fixed here."""

from uuid import UUID, uuid4

from pydantic import Field, TypeAdapter

from application.access import enter
from application.agent_tests import AgentTestView, NewAgentTest, create_agent_test, existing_test
from application.codes import next_number
from application.definitions import BLANK, DefinitionEdit, NewDefinition, revise
from application.mentions import Mentioned, resolve_mentions
from application.reports import RunView, show_run
from application.work import Work
from domain.agent_test import AgentTest, Definition
from domain.ai_system import AISystem, Role
from domain.event import Input
from domain.run import Run, RunRequested, ScopedSource, Trigger
from domain.source import Source
from domain.verdict import Method
from projections import tests

MENTIONS = TypeAdapter(list[Mentioned])


class RunOptions(Input):
    agent: bool = Field(False, description="Have the agent do the test, even if it has a procedure.")


class CreatedAgentTest(AgentTestView):
    run: RunView | None


def latest_run(work: Work, test: AgentTest) -> Run | None:
    with work.services.views.reading(fresh=False) as views:
        known = tests.run_count(views, test.id)
    number = next_number(work, Run, lambda number: Run.id_of(test.id, number), known) - 1
    return work.find(Run, Run.id_of(test.id, number))


def request_run(work: Work, ai_system: UUID, code: str, options: RunOptions) -> RunView:
    system = enter(work, ai_system, Role.EDITOR)
    test = existing_test(work, system, code)
    test.require_active()
    latest = latest_run(work, test)
    if latest:
        latest.require_ended()
    number = (latest.request.number or 0) + 1 if latest else 1
    request = _request(work, system, test.code, test.definition, options).model_copy(
        update={
            "draft": False,
            "number": number,
            "definition_version": test.definition_version,
            "previous": latest.latest_settled if latest else None,
        }
    )
    return show_run(work, work.start(Run, Run.id_of(test.id, number), request, system.id))


def create_and_run(work: Work, ai_system: UUID, new: NewAgentTest, run: bool) -> CreatedAgentTest:
    test = create_agent_test(work, ai_system, new)
    return CreatedAgentTest(**dict(test), run=request_run(work, ai_system, test.code, RunOptions()) if run else None)


def request_draft(work: Work, ai_system: UUID, new: NewDefinition, options: RunOptions) -> RunView:
    system = enter(work, ai_system, Role.EDITOR)
    request = _request(work, system, None, revise(work, system, BLANK, new), options)
    return show_run(work, work.start(Run, uuid4(), request, system.id))


def request_draft_of_test(work: Work, ai_system: UUID, code: str, edit: DefinitionEdit, options: RunOptions) -> RunView:
    """Try a test as it would be after an edit, without saving the edit."""
    system = enter(work, ai_system, Role.EDITOR)
    test = existing_test(work, system, code)
    definition = revise(work, system, test.definition, edit).succeeding(test.definition)
    return show_run(work, work.start(Run, uuid4(), _request(work, system, test.code, definition, options), system.id))


def _request(
    work: Work, system: AISystem, code: str | None, definition: Definition, options: RunOptions
) -> RunRequested:
    """A request for a draft run."""
    work.organization.require_agent_tests()
    mentions = resolve_mentions(work, system, definition)
    selected = {*definition.sources, *(thing.code for thing in mentions if thing.kind == "Source")}
    names = [name for name in system.sources if name in selected or not definition.sources]
    return RunRequested(
        test=code,
        draft=True,
        number=None,
        trigger=Trigger(person=work.me.id),
        method=Method.PROCEDURE if definition.procedure_in_force and not options.agent else Method.AGENT,
        definition=definition,
        definition_version=None,
        sources=tuple(
            ScopedSource(
                name=source.name,
                settings=source.settings,
                trusted=source.trusted,
                enabled=source.enabled,
                selected=source.name in selected,
            )
            for source in work.find_all(Source, (Source.id_of(system.id, name) for name in names))
        ),
        mentions=work.keep(MENTIONS.dump_json(mentions).decode()) if mentions else None,
    )
