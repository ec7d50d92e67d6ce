"""What a file lists, before anything is looked up in an AI System."""

from dataclasses import dataclass, field
from typing import Literal

Content = Literal["controls", "requirements"]

MAX_ROWS = 5000


@dataclass(frozen=True)
class Listed:
    """`where` is its row, or its id in a catalog. A field that the file leaves empty is not in `fields`."""

    where: str
    fields: dict[str, str]
    attributes: dict[str, str] = field(default_factory=dict)


@dataclass
class Listing:
    rows: list[Listed] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    """The column that each field was taken from."""
    attributes: list[str] = field(default_factory=list)
    title: str | None = None
    """Of a catalog."""
    notes: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)
    """Where the rows are that have text only in other columns."""

    @property
    def only_updates(self) -> bool:
        """With no names, a list can create nothing."""
        return bool(self.columns) and not self.columns.keys() & {"name", "description"}
