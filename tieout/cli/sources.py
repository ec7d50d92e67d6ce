"""`tieout preview`."""

import json
from pathlib import Path

from application.examiner.source_preview import preview_source
from application.identity.queries import local_operator
from application.operations.commands import catch_up_views
from application.ports.groups import ExaminerPorts
from application.sources.schemas import Preview
from domain.shared.text import count
from tieout.cli.change_output import print_applied
from tieout.cli.local_client import LocalClient
from tieout.cli.manifest_file import read_manifest
from tieout.cli.runs import apply_file, settings_for
from tieout.cli.session import opened
from tieout.cli.terminal import say, tell


def preview_folder(folder: Path, as_json: bool) -> int:
    file = read_manifest(folder)
    with opened(settings_for(file)) as services:
        catch_up_views(services.app)
        applied, operator = apply_file(LocalClient(services, 1), file), local_operator(services.app)
        print_applied(applied, tell)
        previews = {
            one.name: services.app.execute(
                operator, preview_source, applied.ai_system, one.name, ports=services.ports(ExaminerPorts)
            )
            for one in file.manifest.sources
        }
    if as_json:
        print(json.dumps({name: preview.model_dump(mode="json") for name, preview in previews.items()}, indent=2))
    else:
        for name, preview in previews.items():
            _print(name, preview)
    return 0 if all(preview.readable for preview in previews.values()) else 3


def _print(name: str, preview: Preview) -> None:
    if not preview.readable:
        say(f"{name}: cannot be read. {preview.error}", "red")
        return
    if preview.metrics:
        say(f"{name}: {count(len(preview.metrics), 'metric')}", "cyan")
        say("\n".join(f"  {metric}: {latest}" for metric, latest in preview.metrics.items()))
        return
    counts = (
        f"{count(preview.read.count, 'file')} read, {preview.unread.count:,} unread, {preview.skipped.count:,} skipped"
    )
    say(f"{name}: {counts}" + (f", at {preview.revision}" if preview.revision else ""), "cyan")
    for file in preview.unread.files:
        say(f"  Unread: {file.path}. {file.reason}")
    for note in preview.notes:
        say(f"  {note}")
    for table in preview.tables:
        columns = ", ".join(f"{column} ({kind})" for column, kind in table.columns.items())
        say(f"  {table.path}" + ("" if table.rows is None else f": {count(table.rows, 'row')} of {columns}"))
        for remark in table.remarks:
            say(f"    {remark}")
