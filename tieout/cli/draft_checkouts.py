"""A draft tries what is checked out, whichever branch the Source's real runs read."""

from collections.abc import Collection
from pathlib import Path

from adapters.sources.checkout import checkout_of, uncommitted
from application.manifest.schemas import Manifest
from application.ports.files import Unreadable
from application.sources.schemas import SourceEntry
from domain.shared.text import clean, count, fold
from domain.sources.selection import Selection
from domain.sources.settings import GitSettings
from tieout.cli.terminal import tell

_PATHS_SHOWN = 3


def at_checked_out_commits(manifest: Manifest, needed: Collection[str], own: Collection[Path]) -> Manifest:
    """`own` are the command's own files and folders, whose changes get no warning."""
    wanted, resolved = set(map(fold, needed)), [path.resolve() for path in own]
    sources = tuple(_at_head(one, resolved) if fold(one.name) in wanted else one for one in manifest.sources)
    return manifest.model_copy(update={"sources": sources})


def _at_head(source: SourceEntry, own: Collection[Path]) -> SourceEntry:
    if not isinstance(source, GitSettings) or (checkout := checkout_of(source)) is None:
        return source
    if source.ref != "HEAD":
        tell(f"The Source {source.name} is a checkout, so a draft reads its HEAD and not `ref: {source.ref}`.")
    try:
        changed = filter(Selection(source).takes, uncommitted(checkout))
        if unseen := [path for path in changed if not any(map((checkout / path).is_relative_to, own))]:
            shown = ", ".join(map(clean, unseen[:_PATHS_SHOWN])) + ", …" * (len(unseen) > _PATHS_SHOWN)
            tell(
                f"Warning: The Source {source.name} has uncommitted changes in {count(len(unseen), 'file')} ({shown}). "
                "A draft reads the last commit, and does not see them."
            )
    except Unreadable as error:
        tell(f"Warning: A draft would not see any uncommitted changes of the Source {source.name}. {error}")
    return source.model_copy(update={"ref": "HEAD"})
