"""`tieout items`, `item`, `settle` and `settlements`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol
from uuid import UUID

from application.actor import Actor
from application.ai_systems import queries as system_queries
from application.ai_systems.schemas import AISystemView
from application.assistant.choose_system import choose
from application.judgements import commands, queries
from application.judgements.schemas import ItemView, NewSettlement, SettlementDecision, SettlementView, WholeItem
from application.services import Services
from application.shared.inputs import validate
from domain.judgements.judgement import Answer
from domain.shared.errors import at
from domain.shared.text import one_line
from domain.shared.window import EVERYTHING
from tieout.cli.each_output import item_lines
from tieout.cli.session import acting
from tieout.cli.terminal import print_json, say


class Judgements(Protocol):
    """Access to judged items, either in this process or over the API."""

    def ai_systems(self) -> list[AISystemView]: ...

    def items(self, run: UUID, answer: Answer | None, trial: int | None) -> list[ItemView]: ...

    def item(self, run: UUID, number: int, trial: int | None) -> WholeItem: ...

    def settle(self, run: UUID, number: int, trial: int | None, new: NewSettlement) -> SettlementView: ...

    def settlements(self, system: UUID, waiting: bool) -> list[SettlementView]: ...

    def act_on(self, settlement: UUID, action: str, decision: SettlementDecision) -> SettlementView:
        """`action` is approve, reject or withdraw."""


class _Local:
    def __init__(self, services: Services, actor: Actor) -> None:
        self._app, self._actor = services.app, actor

    def ai_systems(self) -> list[AISystemView]:
        return self._app.query(self._actor, system_queries.list_ai_systems, EVERYTHING).items

    def items(self, run: UUID, answer: Answer | None, trial: int | None) -> list[ItemView]:
        return self._app.query(self._actor, queries.list_items, run, answer, None, trial, EVERYTHING).items

    def item(self, run: UUID, number: int, trial: int | None) -> WholeItem:
        return self._app.query(self._actor, queries.get_item, run, number, trial)

    def settle(self, run: UUID, number: int, trial: int | None, new: NewSettlement) -> SettlementView:
        return self._app.execute(self._actor, commands.settle_item, run, number, trial, new)

    def settlements(self, system: UUID, waiting: bool) -> list[SettlementView]:
        return self._app.query(self._actor, queries.list_settlements, system, None, waiting, EVERYTHING).items

    def act_on(self, settlement: UUID, action: str, decision: SettlementDecision) -> SettlementView:
        if action == "withdraw":
            return self._app.execute(self._actor, commands.withdraw_settlement, settlement, decision)
        return self._app.execute(self._actor, commands.decide_settlement, settlement, action == "approve", decision)


@contextmanager
def _connected(server: str | None) -> Iterator[Judgements]:
    if server:
        from tieout.cli.remote_client import RemoteClient

        yield RemoteClient(server)
        return
    with acting() as (services, actor):
        yield _Local(services, actor)


def print_items(run: UUID, answer: str | None, trial: int | None, server: str | None, as_json: bool) -> None:
    with at("--answer"):
        wanted = validate(Answer, answer) if answer else None
    with _connected(server) as judgements:
        found = judgements.items(run, wanted, trial)
    if as_json:
        print_json({"items": found})
        return
    check = None
    for item in found:
        if item.check != check:
            say(one_line(item.question), "cyan")
        check, (first, *rest) = item.check, item_lines(item)
        say("\n".join([f"{item.number:>5}  {first}", *(" " * 7 + line for line in rest)]))
    if not found:
        say(f"No item of this run has the answer {wanted}." if wanted else "This run judged no item.")


def print_item(run: UUID, number: int, trial: int | None, server: str | None, as_json: bool) -> None:
    with _connected(server) as judgements:
        item = judgements.item(run, number, trial)
    if as_json:
        print_json(item)
        return
    say(one_line(item.question), "cyan")
    say("\n".join(item_lines(item)))
    if item.text is not None:
        say("\nThe whole item:\n" + "\n".join(f"| {line}" for line in item.text.splitlines()))
    elif item.answer is Answer.UNSURE and not item.cells:
        say(f"\nRead {item.file} itself. The item's page in a browser offers the retained original.")
    if item.settlement:
        say(f"\nSettlement {item.settlement.id} --version {item.settlement.version}")


def settle(run: UUID, number: int, answer: str, reason: str, trial: int | None, server: str | None) -> None:
    new = validate(NewSettlement, {"answer": answer, "reason": reason})
    with _connected(server) as judgements:
        _print_settlement(judgements.settle(run, number, trial, new))


def print_settlements(ai_system: str | None, waiting: bool, server: str | None, as_json: bool) -> None:
    with _connected(server) as judgements:
        listed = judgements.ai_systems()
        with at("--ai-system"):
            system = choose(listed, ai_system)
        found = judgements.settlements(system, waiting)
    if as_json:
        print_json({"settlements": found})
        return
    for settlement in found:
        _print_settlement(settlement)
    if not found:
        say("No answer waits for a second person." if waiting else "Nobody has settled an item.")


def act_on(settlement: UUID, action: str, version: int, comment: str | None, server: str | None) -> None:
    decision = validate(SettlementDecision, {"version": version, "comment": comment})
    with _connected(server) as judgements:
        _print_settlement(judgements.act_on(settlement, action, decision))


def _print_settlement(one: SettlementView) -> None:
    say(f"Settlement {one.id} --version {one.version}", "cyan")
    lines = [f"{one.test or 'A draft'}: {one_line(one.question or 'erased')}", one_line(one.account), one.standing]
    if one.item:
        lines.append(f"To read the item: tieout item {one.run} {one.item}" + f" --trial {one.trial}" * bool(one.trial))
    say("\n".join(f"  {line}" for line in lines))
