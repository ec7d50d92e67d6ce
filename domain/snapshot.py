"""The files that a run sees, fixed once."""

from dataclasses import dataclass
from enum import StrEnum

from domain.event import Frozen, Reference
from domain.source import TableOptions

MAX_FILES = 200_000
MAX_FILE_BYTES = 256 * 2**20
MAX_SOURCE_BYTES = 8 * 2**30


class Form(StrEnum):
    PROSE = "prose"
    CODE = "code"
    TABLE = "table"
    LOG = "log"
    UNREAD = "unread"
    """It may hold anything, so nothing can be claimed to be absent from it."""
    SKIPPED = "skipped"
    """A picture or another binary, which has no text to read."""


@dataclass(frozen=True, slots=True)
class File:
    """`text` is the extracted form. A file with both text and a `problem` was read only in part."""

    path: str
    size: int
    form: Form
    sha256: str | None = None
    original: Reference | None = None
    text: Reference | None = None
    problem: str | None = None
    blank: bool = False
    is_folder: bool = False

    @property
    def has_gaps(self) -> bool:
        return self.problem is not None and self.form is not Form.SKIPPED


class PinnedSource(Frozen):
    name: str
    options: TableOptions
    revision: str | None = None
    left_out: tuple[str, ...] = ()


class Snapshot(Frozen):
    sources: tuple[PinnedSource, ...]
    files: tuple[File, ...]
