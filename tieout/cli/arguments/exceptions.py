"""Commands that follow exceptions to their fix, and waive them."""

from typing import Annotated
from uuid import UUID

import typer

from tieout.cli.arguments import AnySystem, AsJson, Server, exceptions, waivers

ExceptionCode = Annotated[str, typer.Argument(metavar="EXCEPTION", help="Its code, such as AT-1-E17, or its id.")]
Owner = Annotated[str | None, typer.Option(help="A member's e-mail address or id.")]


@exceptions.command("list")
def list_exceptions(
    ai_system: AnySystem = None,
    state: Annotated[str, typer.Option(help="open, accepted, fixed or all.")] = "open",
    test: Annotated[str | None, typer.Option(help="Only those of the test with this code.")] = None,
    owner: Owner = None,
    overdue: Annotated[bool, typer.Option("--overdue", help="Only those past their due date.")] = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Print the exceptions, by test and oldest first."""
    from tieout.cli.exceptions import print_exceptions

    wanted = {"state": None if state == "all" else state, "test": test, "owner": owner, "overdue": overdue}
    print_exceptions(ai_system, wanted, server, as_json)


@exceptions.command("show")
def show_exception(
    exception: ExceptionCode, ai_system: AnySystem = None, server: Server = None, as_json: AsJson = False
) -> None:
    """Print one exception, with its row, waivers and comments."""
    from tieout.cli.exceptions import print_exception

    print_exception(ai_system, exception, server, as_json)


@exceptions.command("set")
def edit_exceptions(
    chosen: Annotated[list[str] | None, typer.Argument(metavar="[EXCEPTION]...", help="Their codes or ids.")] = None,
    test: Annotated[str | None, typer.Option(help="In their place: all of this test's that are not closed.")] = None,
    owner: Owner = None,
    due: Annotated[str | None, typer.Option(help="A day, such as 2026-10-31.")] = None,
    link: Annotated[str | None, typer.Option(help="The address or number of a ticket.")] = None,
    ai_system: AnySystem = None,
    server: Server = None,
) -> None:
    """Set the owner, due date or ticket link. An empty value puts back the default."""
    from tieout.cli.exceptions import edit

    edit(ai_system, chosen or [], test, {"owner": owner, "due": due, "link": link}, server)


@exceptions.command("comment")
def comment_on_exception(
    exception: ExceptionCode, text: str, ai_system: AnySystem = None, server: Server = None
) -> None:
    """Add a comment."""
    from tieout.cli.exceptions import comment

    comment(ai_system, exception, text, server)


@waivers.command("request")
def request_waiver(
    exception: ExceptionCode,
    reason: Annotated[str, typer.Option(help="Why the risk is accepted.")],
    until: Annotated[str, typer.Option(help="The last day on which it holds.")],
    ai_system: AnySystem = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Ask for one exception to be accepted. Under four-eyes a second person approves that."""
    from tieout.cli import exceptions as cli_exceptions

    cli_exceptions.request_waiver(ai_system, exception, reason, until, server, as_json)


@waivers.command("list")
def list_waivers(
    ai_system: AnySystem = None,
    state: Annotated[str | None, typer.Option(help="pending, approved, rejected, revoked or lapsed.")] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Print the waivers, newest first."""
    from tieout.cli.exceptions import print_waivers

    print_waivers(ai_system, state, server, as_json)


@waivers.command("approve", help="Approve a waiver. It counts from its test's next run.")
@waivers.command("reject", help="Reject a waiver.")
@waivers.command("revoke", help="End a waiver, or take back a request for one.")
def act_on_waiver(
    context: typer.Context,
    waiver: UUID,
    comment: Annotated[str | None, typer.Option(help="Why.")] = None,
    ai_system: AnySystem = None,
    server: Server = None,
) -> None:
    from tieout.cli.exceptions import act_on

    act_on(ai_system, waiver, context.info_name or "", comment, server)
