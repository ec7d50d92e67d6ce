"""Drafts travel to a server as one zip archive: `drafts.json` first, and then the files that it lists."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

from application.manifest.draft_schemas import DraftOrder, SentDrafts, SentEntry
from application.shared.inputs import validate
from application.sources.uploads import stored_in_batches
from application.sources.zip_uploads import unzipped
from application.unit_of_work import UnitOfWork
from domain.shared.errors import Invalid, TooLarge
from domain.shared.text import clean, shorten
from domain.sources.settings import SentFile, SentTree

ORDER = "drafts.json"
MAX_ORDER_BYTES = 32 * 2**20


def unpack(uow: UnitOfWork, archive: bytes) -> tuple[DraftOrder, dict[str, SentTree]]:
    """Stores the files. The sender states no reference, size or digest of a file that is read."""
    members, digests = unzipped(archive, None), dict[str, str]()
    order = _order(*next(members, ("", b"")))
    named = [entry.member for source in order.sources.values() for entry in source.files if entry.member]
    if len(missing := set(named)) < len(named):
        raise Invalid(f"{ORDER} lists one member of the archive for two files.")

    def listed(members: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
        for name, content in members:
            if name not in missing:
                raise Invalid(f"{_shown(name)} is in the archive twice, or {ORDER} does not list it.")
            missing.remove(name)
            digests[name] = hashlib.sha256(content).hexdigest()
            yield name, content

    stored = stored_in_batches(uow, listed(members))
    if missing:
        raise Invalid(f"{ORDER} lists {_shown(min(missing))}, which the archive lacks.")

    def kept(entry: SentEntry) -> SentFile:
        if entry.member is None:
            return SentFile(path=entry.path, size=entry.size, problem=entry.problem, is_folder=entry.is_folder)
        return SentFile(path=entry.path, sha256=digests[entry.member], **dict(stored[entry.member]))

    return order, {
        name: SentTree(**dict(source) | {"files": tuple(map(kept, source.files))})
        for name, source in order.sources.items()
    }


def _order(name: str, content: bytes) -> SentDrafts:
    if name != ORDER:
        raise Invalid(f"The archive has to start with {ORDER}.")
    if len(content) > MAX_ORDER_BYTES:
        raise TooLarge(f"{ORDER} is larger than the limit of {MAX_ORDER_BYTES >> 20} MiB.")
    try:
        given: Any = json.loads(content)
    except (ValueError, RecursionError):
        raise Invalid(f"{ORDER} is not valid JSON.") from None
    return validate(SentDrafts, given)


def _shown(name: str) -> str:
    return shorten(clean(name), 80)
