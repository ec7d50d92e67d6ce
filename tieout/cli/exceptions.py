"""`tieout exceptions` and `tieout waivers`."""

from collections.abc import Mapping
from itertools import groupby
from uuid import UUID

from application.exceptions.schemas import (
    ExceptionFilter,
    ExceptionsEdit,
    ExceptionState,
    ExceptionView,
    NewComment,
    NewWaiver,
    WaiverDecision,
    WaiverView,
)
from application.shared.inputs import validate
from domain.exceptions.waiver import WaiverState
from domain.shared.errors import Invalid, at
from domain.shared.text import count, one_line, shorten
from tieout.cli.exception_clients import connected
from tieout.cli.terminal import print_json, say


def print_exceptions(ai_system: str | None, asked: Mapping[str, object], server: str | None, as_json: bool) -> None:
    wanted = validate(ExceptionFilter, asked)
    with connected(ai_system, server) as client:
        found, names = client.exceptions(wanted), {str(one.id): one.name for one in client.members()}
    if as_json:
        print_json({"exceptions": found})
        return
    for (test, criterion), of_check in groupby(found, key=lambda one: (one.test, one.criterion)):
        say(f"{test}  {one_line(criterion)}", "cyan")
        say("\n".join(f"  {_line(one, names)}" for one in of_check))
    say(count(len(found), f"{'overdue' if wanted.overdue else wanted.state or ''} exception".strip()))


def _line(one: ExceptionView, names: Mapping[str, str]) -> str:
    due = f"{'OVERDUE since' if one.overdue else 'due'} {one.due}" * (one.state is ExceptionState.OPEN)
    awaits = "a waiver awaits a decision" * (one.waiver_state is WaiverState.PENDING)
    facts = filter(None, [one.standing, due, names.get(str(one.owner)), one.link, awaits])
    return one_line(f"{one.code}: {shorten(one.name, 60)} ({'; '.join(facts)})")


def print_exception(ai_system: str | None, code: str, server: str | None, as_json: bool) -> None:
    with connected(ai_system, server) as client:
        one, comments = client.exception(code), client.comments(code)
        names = {str(member.id): member.name for member in client.members()}
    if as_json:
        print_json(dict(one) | {"comments": comments})
        return
    say(_line(one, names), "cyan")
    place = f"In {one.file}" + f", row {one.row_number}" * bool(one.row_number) if one.file else "Its row"
    lines = [f"{one.test}: {one.criterion}", f"{place}, as the run {one.last_seen_by} saw it:" * bool(one.row)]
    lines += [f"{name}: {'(empty)' if value is None else value}" for name, value in (one.row or {}).items()]
    lines += [f"{said.time:%Y-%m-%d}, {names.get(said.author, 'a former member')}: {said.text}" for said in comments]
    lines += [f"It cannot be waived. {one.cannot_be_waived}"] * bool(one.cannot_be_waived and one.change.is_open)
    say("\n".join(f"  {one_line(line)}" for line in lines if line))
    for waiver in one.waivers:
        _print_waiver(waiver)


def edit(
    ai_system: str | None, chosen: list[str], test: str | None, given: Mapping[str, str | None], server: str | None
) -> None:
    if not (values := {name: value or None for name, value in given.items() if value is not None}):
        raise Invalid("Give --owner, --due or --link.")
    if bool(chosen) == bool(test):
        raise Invalid("Name the exceptions, or give --test for all of a test's.")
    asked = validate(ExceptionsEdit, {**values, "exceptions": chosen, "test": test})
    with connected(ai_system, server) as client:
        say(f"Saved for {count(client.edit(asked).count, 'exception')}.")


def comment(ai_system: str | None, code: str, text: str, server: str | None) -> None:
    new = validate(NewComment, {"text": text})
    with connected(ai_system, server) as client:
        client.comment(code, new)
    say("Your comment is added.")


def request_waiver(
    ai_system: str | None, code: str, reason: str, until: str, server: str | None, as_json: bool
) -> None:
    new = validate(NewWaiver, {"reason": reason, "until": until})
    with connected(ai_system, server) as client:
        waiver = client.request_waiver(code, new)
    print_json(waiver) if as_json else _print_waiver(waiver)


def print_waivers(ai_system: str | None, state: str | None, server: str | None, as_json: bool) -> None:
    with at("--state"):
        wanted = validate(WaiverState, state) if state else None
    with connected(ai_system, server) as client:
        found = client.waivers(wanted)
    if as_json:
        print_json({"waivers": found})
        return
    for waiver in found:
        _print_waiver(waiver)
    say(count(len(found), f"{wanted or ''} waiver".strip()))


def act_on(ai_system: str | None, waiver: UUID, action: str, said: str | None, server: str | None) -> None:
    decision = validate(WaiverDecision, {"comment": said})
    with connected(ai_system, server) as client:
        _print_waiver(client.act_on(waiver, action, decision))


def _print_waiver(one: WaiverView) -> None:
    say(f"Waiver {one.id}: {one.state}", "cyan")
    lines = [f"{one.exception_code}: {one.name}, until {one.until:%Y-%m-%d}", one.reason, one.account, one.comment]
    say("\n".join(f"  {one_line(line)}" for line in lines if line))
