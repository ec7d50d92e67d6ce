"""Columns with less than a gutter between them, which are known by their straight left edges."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from adapters.formats.documents.layout import GUTTER, Line, rows_of

_FEWEST_ROWS = 2
# Both in heights of a line. A quotation mark may hang over its column's edge.
_OVERHANG = 0.25
_ALIKE = 0.05


def close_columns(lines: list[Line]) -> Iterator[list[Line]]:
    """Each run of rows that has such columns, read column by column."""
    rows = rows_of(lines)
    starts = [_starts(row) for row in rows]
    edges = _edges(rows, starts)
    for _, run in groupby(range(len(rows)), key=lambda number: bool(edges[number])):
        block = list(run)
        # An edge that runs through only a few rows is that of a list or an indent within a column.
        lengths = Counter(edge for number in block for edge in edges[number])
        kept = {number: [edge for edge in edges[number] if 2 * lengths[edge] > len(block)] for number in block}
        if any(starts[number].get(edge, GUTTER) < GUTTER for number in block for edge in kept[number]):
            pieces = [piece for number in block for piece in _divided(rows[number], kept[number])]
            yield [line for _, line in sorted(pieces, key=lambda piece: piece[0])]


def _divided(row: Line, edges: list[int]) -> Iterator[tuple[float, Line]]:
    """Its words in each column, with that column's left edge."""
    for at, words in groupby(row, key=lambda word: bisect_left(edges, word.right)):
        yield edges[at - 1] if at else -math.inf, list(words)


def _starts(row: Line) -> dict[int, float]:
    """Where a word starts after a gap that is unlike those beside it, and how wide that gap is.

    The spaces of justified or monospaced lines may stand below one another, but those of one line are all alike.
    """
    gaps = [(b.left - a.right) / max(row[0].height, 1) for a, b in pairwise(row)]
    beside = zip(row[1:], gaps, [math.inf, *gaps], [*gaps[1:], math.inf], strict=False)
    return {round(word.left): gap for word, gap, *others in beside if all(abs(gap - one) > _ALIKE for one in others)}


def _edges(rows: list[Line], starts: list[dict[int, float]]) -> list[list[int]]:
    """Those that run through each row. Words of several rows start on an edge, and no word between crosses it."""
    edges: list[list[int]] = [[] for _ in rows]
    counts = Counter(edge for one in starts for edge in one)
    shared = sorted(edge for edge, count in counts.items() if count >= _FEWEST_ROWS)
    crossed = [set(_crossed(row, shared)) for row in rows]
    for edge in shared:
        is_clear = [edge not in one for one in crossed]
        runs = (list(run) for clear, run in groupby(range(len(rows)), key=is_clear.__getitem__) if clear)
        for run in runs:
            if sum(edge in starts[number] for number in run) >= _FEWEST_ROWS:
                for number in run:
                    edges[number].append(edge)
    return edges


def _crossed(row: Line, edges: list[int]) -> Iterator[int]:
    """Those of the sorted edges that run through one of its words."""
    for word in row:
        yield from edges[bisect_right(edges, word.left + _OVERHANG * word.height) : bisect_left(edges, word.right)]
