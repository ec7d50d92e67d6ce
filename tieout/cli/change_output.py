"""What applying a file changes, for people at a terminal."""

from collections.abc import Callable, Sequence

from application.manifest.schemas import Applied, Change, ChangeKind
from domain.shared.text import count
from tieout.cli.terminal import tell

_KINDS: dict[ChangeKind, str] = {
    "ai_system": "AI System",
    "source": "Source",
    "control": "Control",
    "requirement": "Requirement",
    "agent_test": "Agent Test",
    "metric_test": "Metric Test",
    "job": "Job",
    "agent": "agent",
    "test_set": "test set",
    "waiver": "the waiver of",
    "pending_change": "the pending change of",
}


def named_changes(applied: Applied) -> Sequence[Change] | None:
    """None from a server of an earlier release, which only counts its events."""
    return None if applied.changes and "changed" not in applied.model_fields_set else applied.changed


def print_applied(applied: Applied, show: Callable[[str], None]) -> None:
    if applied.changes:
        show(f"{applied.name}: {count(len(applied.changed) or applied.changes, 'change')}.")
    if named_changes(applied) is None:
        tell("The server is of an earlier release, and does not name what it has changed.")
    print_changes(applied.changed, show)
    print_remarks(applied.notes, applied.warnings, show)


def print_changes(changes: Sequence[Change], show: Callable[[str], None]) -> None:
    for change in changes:
        what = " ".join(filter(None, (_KINDS.get(change.kind), change.code, change.name)))
        show(f"  {change.action:<8}{what}" + f": {', '.join(change.fields)}" * bool(change.fields))


def print_remarks(notes: Sequence[str], warnings: Sequence[str], show: Callable[[str], None]) -> None:
    for note in notes:
        show(f"  {note}")
    for warning in warnings:
        tell(f"Warning: {warning}")
