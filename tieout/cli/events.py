"""`tieout events`."""

import sys

from application.audit.queries import all_events
from application.identity.queries import local_operator
from domain.cloudevent import decode
from domain.runs.accounting import with_cautions
from tieout.cli.session import opened
from tieout.cli.terminal import say


def print_events(as_json: bool) -> None:
    with opened() as services:
        for lines in services.app.query(local_operator(services.app), all_events, log=services.log):
            if as_json:
                sys.stdout.buffer.write(b"\n".join(lines) + b"\n")
            else:
                say("\n".join(map(_event_line, lines)))


def _event_line(line: bytes) -> str:
    recorded = decode(line)
    data = recorded.data.model_dump(mode="json")
    if "caution_count" in data:
        data["verdict"] = with_cautions(data["verdict"], data["caution_count"], data.get("accepted_exceptions", 0))
    facts = (
        data.get(key) for key in ("source", "control", "requirement", "job", "test", "name", "verdict", "to", "role")
    )
    kind = recorded.data.event_type.removeprefix("tieout.")
    shown = "  ".join(fact for fact in facts if fact and isinstance(fact, str))
    return f"{recorded.seq:>6}  {recorded.time:%Y-%m-%d %H:%M:%S}  {kind:<36}{shown}".rstrip()
