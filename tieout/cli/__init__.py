"""The commands and their flags. Each imports its work only when it is called, so that `--help` is quick."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from domain.errors import Refusal, Tampered, Unavailable

FAILED = 1
BAD_INPUT = 2
ERROR = 3


def _group(help: str) -> typer.Typer:
    return typer.Typer(
        help=help, no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
    )


app = _group(
    "Control tests in plain words, with verdicts that tie out to their evidence.\n\n"
    "Exit status: 0 all passed or verified; 1 a failed verdict or verification; 2 bad usage or input; "
    "3 an error verdict and none failed."
)
app.add_typer(audit := _group("Keys, checkpoints and bundles, and their verification."), name="audit")
app.add_typer(keys := _group("The keys file."), name="keys")
app.add_typer(controls := _group("Import Controls, see them, and bring one back."), name="controls")
app.add_typer(requirements := _group("Import Requirements."), name="requirements")
app.add_typer(org := _group("Organizations."), name="org")
app.add_typer(parked := _group("Messages from the topic that could not be handled."), name="parked")
app.add_typer(token := _group("API tokens of the local operator."), name="token")

Folder = Annotated[Path, typer.Argument(help="The folder that holds tieout.yaml.")]
Server = Annotated[str | None, typer.Option(help="A server's URL. The token is read from TIEOUT_TOKEN.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone on stdout.")]
ParkedIds = Annotated[list[int] | None, typer.Argument(metavar="[ID]...")]
AllParked = Annotated[bool, typer.Option("--all", help="Every parked message.")]
SystemName = Annotated[str, typer.Option("--ai-system", help="The AI System's name.")]
Since = Annotated[str | None, typer.Option(help="The period's first day, or a time with its zone.")]
Until = Annotated[str | None, typer.Option(help="The period's last day, or a time with its zone.")]
Earlier = Annotated[list[Path] | None, typer.Option("--checkpoint", help="An earlier checkpoint. May be repeated.")]


@app.command()
def demo(folder: Annotated[Path, typer.Argument(help="Where to put the example.")] = Path("tieout-demo")) -> None:
    """Copy the example to a folder and run it, in a home of its own."""
    from tieout.cli.demo import run_demo

    raise typer.Exit(run_demo(folder))


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="The files that the tests are to read.")] = Path(),
    ai_system: Annotated[str | None, typer.Option(help="Its name. By default, the folder's.")] = None,
    starter: Annotated[list[str] | None, typer.Option(help="Only this starter test. May be repeated.")] = None,
    only_list: Annotated[bool, typer.Option("--list", help="Print the starter tests, and write nothing.")] = False,
) -> None:
    """Write a commented tieout.yaml, with starter tests on what the EU AI Act asks a provider to keep."""
    from tieout.cli import starting

    starting.list_starters() if only_list else starting.write_manifest(folder, ai_system, starter or [])


@app.command()
def apply(folder: Folder, server: Server = None) -> None:
    """Apply a folder's tieout.yaml: all of it or nothing."""
    from tieout.cli.running import apply_folder

    apply_folder(folder, server)


@app.command()
def run(
    folder: Folder,
    test: Annotated[list[str] | None, typer.Option(help="Only this test, by name or code. May be repeated.")] = None,
    agent: Annotated[bool, typer.Option("--agent", help="Ignore procedures, and have the agent do each test.")] = False,
    server: Server = None,
    as_json: AsJson = False,
    junit: Annotated[Path | None, typer.Option(help="Also write a JUnit XML file.")] = None,
) -> None:
    """Apply a folder's tieout.yaml, run its tests, and wait for their effects."""
    from tieout.cli.running import run_folder

    raise typer.Exit(run_folder(folder, test or [], agent, server, as_json, junit))


@app.command()
def check(
    folder: Annotated[Path, typer.Argument(help="The files to examine.")],
    objective: Annotated[str, typer.Option(help="The Test Objective: which facts to collect.")],
    criteria: Annotated[str, typer.Option(help="The Pass Criteria, which alone set the verdict.")],
    as_json: AsJson = False,
) -> None:
    """Have the agent do one test on a folder."""
    from tieout.cli.running import check_folder

    raise typer.Exit(check_folder(folder, objective, criteria, as_json))


@app.command()
def preview(folder: Folder, as_json: AsJson = False) -> None:
    """Apply a folder's tieout.yaml, and show what can and cannot be read in each of its Sources."""
    from tieout.cli.previewing import preview_folder

    raise typer.Exit(preview_folder(folder, as_json))


@app.command()
def report(run_id: Annotated[str, typer.Argument(metavar="RUN")], as_json: AsJson = False) -> None:
    """Print the report of a run."""
    from tieout.cli.store import print_report

    print_report(run_id, as_json)


@app.command()
def adopt(
    run_id: Annotated[str, typer.Argument(metavar="RUN")],
    guards: Annotated[bool, typer.Option(help="Adopt the proposed guards too.")] = True,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the procedure.")] = False,
) -> None:
    """Make a run's checks the procedure of its test, which then needs no model."""
    from tieout.cli.store import adopt_run

    adopt_run(run_id, guards, dry_run)


@app.command()
def serve(
    host: str = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[bool, typer.Option(help="Run every worker beside the API.")] = True,
) -> None:
    """Serve the API."""
    from tieout.cli.serving import run_server

    run_server(host, port, workers)


@app.command()
def worker(
    roles: Annotated[
        list[str] | None,
        typer.Argument(help="runs, controls, scheduler, notifier, notary, relay, webhooks, projections, sweeper."),
    ] = None,
    host: str = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Answer /readyz and /metrics here.")] = None,
) -> None:
    """Run workers alone. With no role, all of them."""
    from tieout.cli.serving import run_workers

    run_workers(roles or [], host, port)


@app.command()
def events(as_json: AsJson = False) -> None:
    """Print the log; with --json, one stored event a line."""
    from tieout.cli.store import print_events

    print_events(as_json)


@app.command()
def usage(month: Annotated[str | None, typer.Option(help="Such as 2026-03.")] = None, as_json: AsJson = False) -> None:
    """Print the tokens and money spent, by month, AI System and test."""
    from tieout.cli.store import print_usage

    print_usage(month, as_json)


@app.command()
def rebuild() -> None:
    """Rebuild the projections from the log."""
    from tieout.cli.store import rebuild_views

    rebuild_views()


@app.command()
def doctor(ask_model: Annotated[bool, typer.Option("--ask-model", help="Send the model one request.")] = False) -> None:
    """Check the stores, the keys, the log's MACs, Kafka, the workers and the model."""
    from tieout.cli.doctor import run_doctor

    raise typer.Exit(run_doctor(ask_model))


@app.command()
def backup(file: Path) -> None:
    """Write the log and the vault to one file. The store may be in use."""
    from tieout.cli.operating import back_up

    back_up(file)


@app.command()
def restore(file: Path) -> None:
    """Fill an empty store, embedded or on PostgreSQL, from a backup of either."""
    from tieout.cli import operating

    operating.restore(file)


@app.command()
def secrets(folder: Annotated[Path, typer.Argument()] = Path(".secrets")) -> None:
    """Make the keys and the password that the containers of docker-compose.yml share."""
    from tieout.cli.operating import make_secrets

    make_secrets(folder)


@app.command()
def export(
    content: Annotated[
        str, typer.Argument(help="controls, requirements, tests, runs, control_history, observations, report or oscal.")
    ],
    file: Annotated[Path, typer.Argument(help="Ends in .csv or .xlsx; for a report in .html, for oscal in .json.")],
    ai_system: SystemName,
    since: Since = None,
    until: Until = None,
    run: Annotated[str | None, typer.Option(help="The run whose report is wanted.")] = None,
) -> None:
    """Write a list, a printable run report, or OSCAL assessment results."""
    from tieout.cli.audit import export_file

    export_file(content, file, ai_system, since=since, until=until, run=run)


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
    earlier: Earlier = None,
) -> None:
    """Write an audit bundle: the whole log, or a part of it with proofs."""
    from tieout.cli.audit import export_bundle

    export_bundle(file, ai_system, since, until, earlier or [])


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


@keys.command("rotate")
def keys_rotate() -> None:
    """Add a key, which signs and seals from now on."""
    from tieout.cli.audit import rotate

    rotate()


@parked.command("list")
def parked_list() -> None:
    """Print each parked message, and why it was parked."""
    from tieout.cli.operating import list_parked

    list_parked()


@parked.command("replay")
def parked_replay(ids: ParkedIds = None, everything: AllParked = False) -> None:
    """Send parked messages to the topic again."""
    from tieout.cli.operating import release_parked

    release_parked(ids or [], everything, replay=True)


@parked.command("discard")
def parked_discard(ids: ParkedIds = None, everything: AllParked = False) -> None:
    """Forget parked messages. The log is not touched."""
    from tieout.cli.operating import release_parked

    release_parked(ids or [], everything, replay=False)


@controls.command("import")
@requirements.command("import")
def import_(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="CSV, XLSX, or an OSCAL catalog in JSON.")],
    ai_system: SystemName,
    sheet: Annotated[str | None, typer.Option(help="Of a workbook.")] = None,
    mapping: Annotated[list[str] | None, typer.Option("--map", help="FIELD=COLUMN. May be repeated.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change, and store nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Import a list, all of it or nothing, making the AI System if need be."""
    from tieout.cli.importing import import_list

    of_controls = context.parent is not None and context.parent.info_name == "controls"
    content: Literal["controls", "requirements"] = "controls" if of_controls else "requirements"
    raise typer.Exit(import_list(content, file, ai_system, sheet, mapping or [], dry_run, as_json))


@controls.command("log")
def control_log(code: str, ai_system: SystemName) -> None:
    """Print a Control's log, newest first."""
    from tieout.cli.store import print_control_log

    print_control_log(ai_system, code)


@controls.command("review")
def control_review(
    code: str,
    ai_system: SystemName,
    status: Annotated[str, typer.Option(help="executed, not_executed, out_of_scope or archived.")] = "executed",
    reason: Annotated[str | None, typer.Option(help="Required for any status but executed.")] = None,
) -> None:
    """Request a Review of a Control, and approve it unless four-eyes is on."""
    from tieout.cli.store import review_control

    review_control(ai_system, code, status, reason)


@org.command("create")
def org_create(name: str, admin: Annotated[str, typer.Option(help="The e-mail address of its first Admin.")]) -> None:
    """Make an organization, and print a one-time link for its Admin."""
    from tieout.cli.store import create_organization

    create_organization(name, admin)


@token.command("create")
def token_create(name: str = "Command line", days: Annotated[int, typer.Option(help="Until it expires.")] = 90) -> None:
    """Print a new API token, alone on stdout."""
    from tieout.cli.store import create_token

    create_token(name, days)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    try:
        app(prog_name="tieout")
    except Refusal as refusal:
        from tieout.cli.terminal import tell

        tell(f"Error: {refusal}")
        sys.exit(ERROR if isinstance(refusal, Unavailable) else BAD_INPUT)
    except Tampered as tampered:
        from tieout.cli.terminal import tell

        tell(f"Error: {tampered} See `tieout audit verify`.")
        sys.exit(FAILED if sys.argv[1:2] == ["audit"] else ERROR)
    except Exception:  # noqa: BLE001 - Python's own exit status, 1, would read as a failed verdict.
        import traceback

        traceback.print_exc()
        sys.exit(ERROR)
