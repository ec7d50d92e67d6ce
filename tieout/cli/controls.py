"""`tieout controls` and `tieout requirements`."""

from collections import Counter
from pathlib import Path

from pydantic_core import to_json

from application.ai_systems.commands import ensure_ai_system
from application.controls import queries as control_queries
from application.controls.imports.commands import import_file
from application.controls.imports.listing import Content
from application.controls.imports.schemas import Imported, options_of
from domain.shared.errors import Invalid
from domain.shared.text import shorten
from domain.shared.window import EVERYTHING
from tieout.cli.manifest_file import read_import
from tieout.cli.review_clients import connected
from tieout.cli.session import as_operator
from tieout.cli.terminal import say, tell


def print_controls(ai_system: str | None, server: str | None, as_json: bool) -> None:
    with connected(server, ai_system) as (client, system):
        found = client.controls(system)
    if as_json:
        print(to_json({"controls": found}, indent=2, ensure_ascii=True).decode())
        return
    for one in found:
        when = "overdue since" if one.review_overdue else "due on"
        due = f"  (Review {when} {one.review_due_at:%Y-%m-%d})" if one.review_due_at else ""
        say(f"{one.code:<13} {one.status.label:<13} {shorten(one.name, 70)}{'  (stale)' * one.stale}{due}")
    if not found:
        say("This AI System has no Controls.")


def print_control_log(ai_system: str, code: str) -> None:
    with as_operator() as operator:
        log = operator.execute_in(ai_system, control_queries.read_log, code, EVERYTHING)
    for entry in log.items:
        change = f"{entry.before.label} -> {entry.to.label}: " if entry.before and entry.to else ""
        more = (f" ({entry.comment})" if entry.comment else "") + (f"  run {entry.run}" if entry.run else "")
        more += f"  review {entry.review}" * (entry.kind == "review_requested")
        say(f"{entry.time:%Y-%m-%d %H:%M:%S}  {change}{entry.reason}{more}")


def import_list(
    content: Content, path: Path, ai_system: str, sheet: str | None, mapping: list[str], dry_run: bool, as_json: bool
) -> int:
    options, file = options_of(path.name, content, sheet, mapping), read_import(path)
    try:
        with as_operator() as operator:
            done = operator.execute(
                lambda uow: import_file(
                    uow, ensure_ai_system(uow, ai_system), options, file, dry_run, readers=operator.services.readers
                )
            )
    except Invalid as refusal:
        if refusal.causes:
            refusal.message = "\n  ".join([f"Nothing of {path.name} was imported.", *map(str, refusal.causes)])
        refusal.field = tuple(f"--{part}" if part in ("map", "sheet") else part for part in refusal.field)
        raise
    if as_json:
        print(done.model_dump_json(indent=2, ensure_ascii=True))
    else:
        _print(done, content)
    for error in done.errors:
        tell(f"Error: {error.where}: {error.message}")
    return 2 if done.errors else 0


def _print(done: Imported, content: Content) -> None:
    rows = done.controls or done.requirements
    for row in () if done.stored else rows:
        say(f"  {row.change:<10}{row.code:<14}{shorten(row.name, 90)}")
    if done.columns:
        say("Columns: " + "; ".join(f"{field} from {column}" for field, column in done.columns.items()) + ".")
    for note in done.notes:
        say(note)
    tally = Counter(row.change for row in rows) + Counter({"withdrawn, and left out": len(done.withdrawn)})
    said = ", ".join(f"{number:,} {change}" for change, number in tally.items()) or "none"
    say(f"{content.capitalize()}: {said}." + " This is a preview, and nothing was stored." * (not done.stored), "cyan")
