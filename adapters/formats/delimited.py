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
from application.ports.files import Unreadable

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


def _fit(text: bytes, delimiter: str) -> tuple[float, int]:
    """The share of the first rows that have the commonest width above one, and that width."""
    rows = [cells for cells in islice(_reader(text[: 1 << 20], delimiter, strict=False), HEAD_ROWS) if extent(cells)]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return 0, 0
    width, agreeing = max(widths.items(), key=lambda pair: (pair[1], pair[0]))
    # A few semicolons in a file of one column are part of its cells.
    if delimiter != "," and len(rows[0]) == 1 and agreeing * 2 < len(rows):
        return 0, 0
    return agreeing / len(rows), width


def _rows(path: str, text: bytes, delimiter: str) -> Iterator[Row]:
    reader, number, line = _reader(text, delimiter, strict=True), 0, 0
    widths = [0, 0]
    try:
        for cells in reader:
            spanned = reader.line_num - line - 1
            if delimiter == "\t" and "".join(cells).count("\t") == spanned * (len(cells) - 1) > 0:
                raise csv.Error("it takes in what look like whole rows")
            yield (number := number + 1), cells
            line, widths = reader.line_num, [widths[1], len(cells)]
        if 1 < widths[1] < widths[0] and not text.endswith(b"\n"):
            raise Unreadable(f"{path} ends in the middle of row {number}, so it seems to have been cut short.")
    except csv.Error as error:
        raise Unreadable(
            f"{path}, row {number + 1} (line {line + 1}), has a quote that is not closed, or not doubled: {error}."
        ) from None
