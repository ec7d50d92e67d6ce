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
}


def print_applied(applied: Applied, show: Callable[[str], None]) -> None:
    """A server of an earlier release names no changes, and counts its events."""
    if applied.changes:
        show(f"{applied.name}: {count(len(applied.changed) or applied.changes, 'change')}.")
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
