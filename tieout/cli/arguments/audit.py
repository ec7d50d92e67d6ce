"""Commands for auditors."""

from pathlib import Path
from typing import Annotated

import typer

from tieout.cli.arguments import (
    AsJson,
    Earlier,
    Since,
    SystemName,
    Until,
    app,
    audit,
)

Tested = Annotated[
    str | None,
    typer.Option(help="Select by the period tested, whenever its runs ran: 2026, 2026-Q3, 2026-07 or FIRST..LAST."),
]


@app.command()
def events(as_json: AsJson = False) -> None:
    """Print the log; with --json, one stored event a line."""
    from tieout.cli.events import print_events

    print_events(as_json)


@app.command()
def export(
    content: Annotated[
        str,
        typer.Argument(
            help="controls, requirements, tests, runs, exceptions, waivers, set_results, control_history, "
            "observations, oscal. Of one run: report, exceptions, population."
        ),
    ],
    file: Annotated[Path, typer.Argument(help="Ends in .csv or .xlsx; for a report in .html, for oscal in .json.")],
    ai_system: SystemName,
    since: Since = None,
    until: Until = None,
    period: Tested = None,
    run: Annotated[str | None, typer.Option(help="The run whose report, exceptions or population is wanted.")] = None,
) -> None:
    """Write a list, a printable run report, or OSCAL assessment results."""
    from tieout.cli.audit import export_file

    export_file(content, file, ai_system, since=since, until=until, period=period, run=run)


@audit.command("key")
def audit_key() -> None:
    """Print the verifier key."""
    from tieout.cli.audit import print_key

    print_key()


@audit.command("checkpoint")
def audit_checkpoint() -> None:
    """Print a signed checkpoint of the log's head."""
    from tieout.cli.audit import print_checkpoint

    print_checkpoint()


@audit.command("export")
def audit_export(
    file: Annotated[Path, typer.Argument(metavar="FILE.zip")],
    ai_system: Annotated[str | None, typer.Option(help="Only this AI System, by name.")] = None,
    since: Since = None,
    until: Until = None,
    period: Tested = None,
    earlier: Earlier = None,
) -> None:
    """Write an audit bundle: the whole log, or a part of it with proofs."""
    from tieout.cli.audit import export_bundle

    export_bundle(file, ai_system, earlier or [], since=since, until=until, period=period)


@audit.command("verify")
def audit_verify(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE.zip]", help="None: the live store.")] = None,
    key: Annotated[list[str] | None, typer.Option(help="A verifier key that you trust, or a file with it.")] = None,
    earlier: Earlier = None,
    as_json: AsJson = False,
) -> None:
    """Verify a bundle, offline, or the live store."""
    from tieout.cli.audit import verify

    raise typer.Exit(verify(file, key or [], earlier or [], as_json))
