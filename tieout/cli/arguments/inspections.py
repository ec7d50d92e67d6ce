"""Commands that define and run tests, and settle the items that a run left unsure."""

from pathlib import Path
from typing import Annotated
from uuid import UUID

import typer

from tieout.cli.arguments import (
    AnySystem,
    AsJson,
    DryRun,
    Folder,
    Server,
    app,
    settlements,
)
from tieout.cli.earlier_report import EmptiesEarlierReport

RunId = Annotated[UUID, typer.Argument(metavar="RUN")]
ItemNumber = Annotated[int, typer.Argument(min=1, help="As `tieout items` prints it.")]
OtherSystem = Annotated[str | None, typer.Option("--ai-system", help="The AI System, in the place of the file's own.")]
Trial = Annotated[int | None, typer.Option(min=1, help="By default, the first trial that ended as the run did.")]


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(help="Where to put the example.")] = Path("tieout-demo"),
    in_browser: Annotated[
        bool, typer.Option("--open", help="Show a larger example in your browser instead, until Ctrl-C.")
    ] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="For --open. By default, a free one.")] = 0,
) -> None:
    """Copy the example to a folder and run it, in a home of its own."""
    if in_browser:
        if folder != Path("tieout-demo"):
            raise typer.BadParameter("--open keeps nothing, so it takes no folder.")
        from tieout.cli.showcase.command import open_demo

        return open_demo(port)
    if port:
        raise typer.BadParameter("--port needs --open.")
    from tieout.cli.demo import run_demo

    raise typer.Exit(run_demo(folder))


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="The files that the tests are to read.")] = Path(),
    ai_system: Annotated[str | None, typer.Option(help="Its name. By default, the folder's.")] = None,
    starter: Annotated[
        list[str] | None, typer.Option(help="Only this starter test on the EU AI Act, or `all`. May be repeated.")
    ] = None,
    only_list: Annotated[bool, typer.Option("--list", help="Print the starter tests, and write nothing.")] = False,
) -> None:
    """Look at a folder, and write a commented tieout.yaml with the tests that fit its files."""
    from tieout.cli.init import write_manifest
    from tieout.cli.init.starters import list_starters

    list_starters() if only_list else write_manifest(folder, ai_system, starter or [])


@app.command()
def recipes(
    key: Annotated[
        str | None, typer.Argument(help="Show this recipe's parameters, and the test that it makes.")
    ] = None,
    values: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Fill in a parameter. Repeat it for a list.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the ready-made tests, or show one."""
    from tieout.cli.recipes import show_recipes

    show_recipes(key, values or [], as_json)


@app.command()
def apply(
    folder: Folder,
    server: Server = None,
    dry_run: DryRun = False,
    as_json: AsJson = False,
    ai_system: OtherSystem = None,
) -> None:
    """Apply a folder's tieout.yaml: all of it or nothing."""
    from tieout.cli.apply import apply_folder, dry_run_folder

    (dry_run_folder if dry_run else apply_folder)(folder, server, as_json, ai_system)


@app.command(cls=EmptiesEarlierReport)
def run(
    folder: Folder,
    test: Annotated[list[str] | None, typer.Option(help="Only this test or set, by name or code. May repeat.")] = None,
    version: Annotated[str | None, typer.Option(help="Run the sets on this version of their agent.")] = None,
    agent: Annotated[bool, typer.Option("--agent", help="Ignore procedures, and have the agent do each test.")] = False,
    server: Server = None,
    as_json: AsJson = False,
    junit: Annotated[Path | None, typer.Option(help="Also write a JUnit XML file.")] = None,
    draft: Annotated[
        bool, typer.Option("--draft", help="Apply nothing, and run drafts on this machine's files.")
    ] = False,
    period: Annotated[str | None, typer.Option(help="The period to test, such as 2026-Q3 or 2026-07.")] = None,
    ai_system: OtherSystem = None,
) -> None:
    """Apply a folder's tieout.yaml, run its tests, and wait for their effects."""
    from tieout.cli.runs import run_folder, run_options

    options = run_options(agent, period)
    if draft:
        from tieout.cli.drafts import run_drafts

        if version:
            raise typer.BadParameter("It is for test sets, which cannot run as drafts.", param_hint="--version")
        raise typer.Exit(run_drafts(folder, test or [], options, server, as_json, junit, ai_system))
    raise typer.Exit(run_folder(folder, test or [], version, options, server, as_json, junit, ai_system))


@app.command()
def check(
    folder: Annotated[Path, typer.Argument(help="The files to examine.")],
    objective: Annotated[str, typer.Option(help="The Test Objective: which facts to collect.")],
    criteria: Annotated[str, typer.Option(help="The Pass Criteria, which alone set the verdict.")],
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Have the agent do one test on a folder."""
    from tieout.cli.runs import check_folder

    raise typer.Exit(check_folder(folder, objective, criteria, server, as_json))


@app.command()
def preview(folder: Folder, server: Server = None, as_json: AsJson = False, ai_system: OtherSystem = None) -> None:
    """Apply a folder's tieout.yaml, and show what can and cannot be read in each of its Sources."""
    from tieout.cli.sources import preview_folder

    raise typer.Exit(preview_folder(folder, server, as_json, ai_system))


@app.command()
def report(
    run_id: Annotated[str, typer.Argument(metavar="RUN")], server: Server = None, as_json: AsJson = False
) -> None:
    """Print the report of a run."""
    from tieout.cli.reports import print_report

    print_report(run_id, server, as_json)


@app.command()
def cancel(run_id: RunId, server: Server = None) -> None:
    """Cancel a run that has not ended. It ends as an error, with your name."""
    from tieout.cli.reports import cancel_run

    cancel_run(run_id, server)


@app.command()
def items(
    run_id: RunId,
    answer: Annotated[str | None, typer.Option(help="Only those with yes, no or unsure.")] = None,
    trial: Trial = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Print the items that a run judged, exceptions first."""
    from tieout.cli.judgements import print_items

    print_items(run_id, answer, trial, server, as_json)


@app.command()
def item(
    run_id: RunId, number: ItemNumber, trial: Trial = None, server: Server = None, as_json: AsJson = False
) -> None:
    """Print one item of a run, and all of its text if it is unsure."""
    from tieout.cli.judgements import print_item

    print_item(run_id, number, trial, server, as_json)


@app.command()
def settle(
    run_id: RunId,
    number: ItemNumber,
    answer: Annotated[str, typer.Argument(help="yes or no.")],
    reason: Annotated[str, typer.Option(help="Why.")],
    trial: Trial = None,
    server: Server = None,
) -> None:
    """Answer an unsure item, for later runs. Under four-eyes a second person approves that."""
    from tieout.cli import judgements

    judgements.settle(run_id, number, answer, reason, trial, server)


@settlements.command("list")
def list_settlements(
    ai_system: AnySystem = None,
    waiting: Annotated[bool, typer.Option("--waiting", help="Only those that wait for a second person.")] = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Print the answers that people have given, newest first."""
    from tieout.cli.judgements import print_settlements

    print_settlements(ai_system, waiting, server, as_json)


@settlements.command("approve", help="Approve an answer, or its withdrawal.")
@settlements.command("reject", help="Reject an answer, or its withdrawal.")
@settlements.command("withdraw", help="Withdraw an answer. Under four-eyes, a `no` needs a second person.")
def act_on_settlement(
    context: typer.Context,
    settlement: UUID,
    version: Annotated[int, typer.Option(help="As it was printed. If it has changed since, nothing is done.")],
    comment: Annotated[str | None, typer.Option(help="Required to withdraw an answer that is in force.")] = None,
    server: Server = None,
) -> None:
    from tieout.cli.judgements import act_on

    act_on(settlement, context.info_name or "", version, comment, server)


@app.command()
def adopt(
    run_id: Annotated[str, typer.Argument(metavar="RUN")],
    guards: Annotated[bool, typer.Option(help="Adopt the proposed guards too.")] = True,
    dry_run: DryRun = False,
    server: Server = None,
) -> None:
    """Make a run's checks the procedure of its test, which then needs no agent."""
    from tieout.cli.reports import adopt_run

    adopt_run(run_id, guards, dry_run, server)


@app.command()
def usage(
    month: Annotated[str | None, typer.Option(help="Such as 2026-03.")] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Print the tokens and money spent, by month, AI System and test."""
    from tieout.cli.usage import print_usage

    print_usage(month, server, as_json)
