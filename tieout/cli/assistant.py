"""`tieout ask` and `tieout proposals`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol
from uuid import UUID

from pydantic_core import to_json

from application.actor import Actor
from application.ai_systems import queries as system_queries
from application.ai_systems.schemas import AISystemView
from application.assistant import ask as assistant_ask
from application.assistant import commands, queries
from application.assistant.choose_system import choose
from application.assistant.schemas import ExchangeView, ProposalView, Question
from application.ports.groups import AssistantPorts
from application.services import Services
from application.shared.inputs import validate
from domain.controls.review import ReviewState
from domain.shared.errors import at
from domain.shared.window import EVERYTHING
from tieout.cli.session import acting
from tieout.cli.terminal import say, tell


class Assistant(Protocol):
    """Access to the assistant, either in this process or over the API."""

    url: str

    def ai_systems(self) -> list[AISystemView]: ...

    def ask(self, system: UUID, question: Question) -> ExchangeView: ...

    def open_proposals(self, system: UUID) -> list[ProposalView]: ...

    def decide(self, system: UUID, proposal: UUID, approved: bool) -> ProposalView: ...


class _Local:
    def __init__(self, services: Services, actor: Actor) -> None:
        self.url, self._services, self._actor = services.app.policy.public_url, services, actor

    def ai_systems(self) -> list[AISystemView]:
        return self._services.app.query(self._actor, system_queries.list_ai_systems, EVERYTHING).items

    def ask(self, system: UUID, question: Question) -> ExchangeView:
        return self._services.app.execute(
            self._actor,
            assistant_ask.ask,
            system,
            question,
            tell,
            app=self._services.app,
            ports=self._services.ports(AssistantPorts),
        )

    def open_proposals(self, system: UUID) -> list[ProposalView]:
        return self._services.app.query(self._actor, queries.list_proposals, system, ReviewState.OPEN, EVERYTHING).items

    def decide(self, system: UUID, proposal: UUID, approved: bool) -> ProposalView:
        return self._services.app.execute(
            self._actor, commands.decide_proposal, system, proposal, approved, sql=self._services.sql
        )


@contextmanager
def _connected(server: str | None, ai_system: str | None) -> Iterator[tuple[Assistant, UUID]]:
    def chosen(assistant: Assistant) -> tuple[Assistant, UUID]:
        listed = assistant.ai_systems()
        with at("--ai-system"):
            return assistant, choose(listed, ai_system)

    if server:
        from tieout.cli.remote_client import RemoteClient

        yield chosen(RemoteClient(server))
        return
    with acting() as (services, actor):
        yield chosen(_Local(services, actor))


def _print_proposal(proposal: ProposalView) -> None:
    say(f"Proposal {proposal.id}: {proposal.title}", "cyan")
    lines = [f"By {proposal.proposer.label}. {proposal.change.reason if proposal.change else ''}"]
    for name, text in proposal.after.items():
        lines += [f"{name}, now: {proposal.before[name]}"] if name in proposal.before else []
        lines += [f"{name}{', proposed' * (name in proposal.before)}: {text}"]
    say("\n".join("  " + line.replace("\n", "\n    ") for line in [*lines, *filter(None, [proposal.caution])]))


def ask(question: str, ai_system: str | None, thread: UUID | None, server: str | None, as_json: bool) -> int:
    asked = validate(Question, {"question": question, "thread": thread})
    with _connected(server, ai_system) as (assistant, system):
        found = assistant.ask(system, asked)
    if as_json:
        print(found.model_dump_json(indent=2, ensure_ascii=True))
        return 3 if found.error else 0
    say(found.answer) if found.answer else tell(f"Error: There is no answer. {found.error}")
    if found.links:
        say(
            "\nIt used:\n"
            + "\n".join(f"  {one.heading}: {one.label}  {assistant.url}{one.path}" for one in found.links)
        )
    for proposal in found.proposals:
        say()
        _print_proposal(proposal)
    if found.proposals:
        say("\nNothing has changed. `tieout proposals approve ID` carries out a proposal.")
    tell(f"\nTo go on from here: --thread {found.thread}")
    return 3 if found.error else 0


def print_proposals(ai_system: str | None, server: str | None, as_json: bool) -> None:
    with _connected(server, ai_system) as (assistant, system):
        found = assistant.open_proposals(system)
    if as_json:
        print(to_json({"proposals": found}, indent=2, ensure_ascii=True).decode())
        return
    for proposal in found:
        _print_proposal(proposal)
    if not found:
        say("No proposal waits for a decision.")


def decide(proposal: UUID, approved: bool, ai_system: str | None, server: str | None) -> None:
    with _connected(server, ai_system) as (assistant, system):
        found = assistant.decide(system, proposal, approved)
    say(f"{found.title}: {found.state}. {found.outcome}".strip())
