"""Frameworks and attributes in the cells of a list. What an export writes here, an import reads back."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from application.controls.imports.headers import column_key, is_usual
from domain.controls.labels import label_key
from domain.shared.errors import Invalid
from domain.shared.spreadsheet import unguarded
from domain.shared.text import one_line, shorten

WORKED_OUT = ("latest_verdict", "latest_run_at", "still_failing")
"""The columns of an export that follow from runs, and that no import sets."""

_NAME_CHARACTERS = 200
_MARK = re.compile(r"^attributes?[:.] ?(?=\S)", re.IGNORECASE)
_READ_OTHERWISE = re.compile(r"\(continued\)|_\d+$", re.IGNORECASE)
_UNNAMED = re.compile(r"column_\d+")
"""What the readers call a column with no header."""
_LISTED = re.compile(r'\s*"((?:[^"]|"")+)"\s*(?=[,;]|$)|((?:\([^()]*\)|[^,;])+)')


def frameworks_cell(frameworks: Iterable[str]) -> str:
    """One a line, and in quotes if it would be split otherwise."""
    return "\n".join('"' + one.replace('"', '""') + '"' if re.search('[,;"]', one) else one for one in frameworks)


def frameworks_in(cell: str, known: Collection[str]) -> Iterator[str]:
    """A line that is not one of the `known` keys is split at commas and semicolons outside quotes and brackets."""
    for line in cell.splitlines():
        parts = (quoted.replace('""', '"') or plain for quoted, plain in _LISTED.findall(line))
        yield from filter(None, map(one_line, [line] if label_key(line) in known else parts))


def header_of(attribute: str) -> str:
    """Its name, after a mark if it could be taken for anything else."""
    is_plain = attribute[0].isalpha() and not (_MARK.match(attribute) or _READ_OTHERWISE.search(attribute))
    is_free = not is_usual(attribute) and column_key(attribute) not in map(column_key, WORKED_OUT)
    return attribute if is_plain and is_free else f"attribute: {attribute}"


def attribute_columns(unused: Sequence[str], chosen: str | None) -> dict[str, str]:
    """The column of each attribute. `chosen` names the only columns to take, with commas between."""
    if chosen is not None:
        keys = [column_key(name) for name in unused]
        wanted = [chosen] if column_key(chosen) in keys else chosen.split(",")
        wanted = [name.strip() for name in wanted if name.strip()]
        if lacking := [name for name in wanted if column_key(name) not in keys]:
            raise Invalid(f"There is no other column {lacking[0]}. The others are: {', '.join(unused)}.", "map")
        unused = [name for name in unused if column_key(name) in map(column_key, wanted)]
    columns: dict[str, tuple[str, str]] = {}
    for column in (one for one in unused if one not in WORKED_OUT and not _UNNAMED.fullmatch(one)):
        if name := shorten(_MARK.sub("", one_line(unguarded(column))), _NAME_CHARACTERS):
            columns.setdefault(label_key(name), (name, column))
    return dict(columns.values())
