"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from adapters.formats.grid import HEAD_ROWS, Row, extent, table_of
from adapters.formats.records import Records
from application.ports import Unreadable

_DELIMITERS = ("\t", ";", ",", "|")
_DECLARED = re.compile(rb'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)

csv.field_size_limit(2**28)


def read_delimited(path: str, text: bytes, blank: frozenset[str]) -> Records:
    if declared := _DECLARED.match(text):
        text, delimiter = text[declared.end() :], declared[1].decode(errors="replace")
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _fit(text, candidate))
        if not _fit(text, delimiter)[0]:
            delimiter = "\t" if path.lower().endswith(".tsv") else ","
    records = table_of(path, _rows(path, text, delimiter), blank)
    records.point_is_usual = delimiter != ";"
    return records


def _reader(text: bytes, delimiter: str, *, strict: bool) -> Any:
    lines = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", errors="replace", newline="")
    return csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=True)


def _fit(text: bytes, delimiter: str) -> tuple[int, bool, int]:
    """How many of the first rows have the commonest width above one, whether the first does, and that width."""
    rows = [cells for cells in islice(_reader(text[: 1 << 20], delimiter, strict=False), HEAD_ROWS) if extent(cells)]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return 0, False, 0
    width, agreeing = max(widths.items(), key=lambda pair: (pair[1], pair[0]))
    # Commas in the cells of one column, such as decimal commas, fit every row but the header.
    if delimiter != "," and len(rows[0]) == 1 and agreeing * 2 < len(rows):
        return 0, False, 0
    return agreeing, len(rows[0]) == width, width


def _rows(path: str, text: bytes, delimiter: str) -> Iterator[Row]:
    reader, number, line = _reader(text, delimiter, strict=True), 0, 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
            line = reader.line_num
    except csv.Error as error:
        raise Unreadable(
            f"{path}, row {number + 1} (line {line + 1}), has a quote that is not closed, or not doubled: {error}."
        ) from None
