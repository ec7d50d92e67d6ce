"""Verifying that a bundle holds what its manifest says of its period and its runs."""

from collections.abc import Iterable
from uuid import UUID

from application.audit.bundle import layout
from application.audit.bundle.selection import is_linked_only, is_of_period
from application.audit.scope import Scope
from application.audit.verification.result import Verification
from domain.audit.audit_record import Exported
from domain.cloudevent import decode, type_mark
from domain.controls.review import ReviewRequested
from domain.runs.run import RunRequested

_BEARING = (*layout.STARTS_OF_RUNS, type_mark(ReviewRequested))


def check_claims(manifest: layout.Manifest, lines: Iterable[tuple[int, bytes]], result: Verification) -> None:
    """A manifest of release 0.1.0 claims neither."""
    runs, own, period, ordered = 0, 0, manifest.period, None
    scope = Scope.model_construct(since=manifest.since, until=manifest.until, period=period)
    others: set[UUID] = set()
    for seq, line in lines:
        if seq != manifest.exported_seq and not any(kind in line for kind in _BEARING):
            continue
        event = (recorded := decode(line)).data
        runs += layout.starts_a_run(event)
        own += layout.starts_a_run(event) and not is_linked_only(recorded, scope)
        if isinstance(event, Exported) and seq == manifest.exported_seq:
            ordered = event.period
        elif isinstance(event, RunRequested) and period and not is_of_period(recorded, period):
            others.add(recorded.subject)
        elif isinstance(event, ReviewRequested):
            others.difference_update(event.runs)
    if ordered != period or (period and manifest.complete):
        result.fail("tampered", layout.MANIFEST, "Its period is not the one that its export was recorded with.")
    for run in sorted(others):
        result.fail("tampered", layout.MANIFEST, f"The run {run} is not of its period, and no Review links to it.")
    if manifest.runs not in (None, runs):
        result.fail("tampered", layout.MANIFEST, f"Its count of runs is {manifest.runs:,}, and the bundle's {runs:,}.")
    result.period = period
    if not own and not manifest.complete:
        result.warn(
            "This bundle holds no run of its own, only runs that Reviews link to."
            if runs
            else "This bundle holds no run, so it shows no test of any Control."
        )
