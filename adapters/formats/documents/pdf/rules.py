"""The thin straight lines of a page, which may strike words out."""

import ctypes
from collections.abc import Iterator
from typing import Any

from pypdfium2 import raw

from adapters.formats.documents.pdf.contents import Box

# Both in points.
_THICKEST = 5
_DASHES_APART = 6


class Rules:
    """Boxes are those of the page as it is shown. A word that is set sideways is struck by an upright line."""

    def __init__(self) -> None:
        self._at: dict[tuple[bool, int], list[Box]] = {}

    def add(self, box: Box) -> None:
        for is_upright, turned in ((False, box), (True, _transposed(box))):
            _, top, _, bottom = turned
            if bottom - top < _THICKEST:
                self._at.setdefault((is_upright, round((top + bottom) / 2)), []).append(turned)

    def strike(self, part: Box, word: Box, *, is_sideways: bool) -> bool:
        """The height is that of the whole word, or else an underline would strike out a subscript."""
        left, _, right, _ = _transposed(part) if is_sideways else part
        _, top, _, bottom = _transposed(word) if is_sideways else word
        height = bottom - top
        middle = range(round(top + 0.35 * height), min(round(top + 0.7 * height), round(top) + 50))
        rules = (rule for at in middle for rule in self._at.get((is_sideways, at), ()))
        return sum(max(0, min(right, rule[2]) - max(left, rule[0])) for rule in rules) > 0.6 * (right - left)


def lines_in(path: Any, to_display: Any) -> list[Box] | None:
    """The lines of a path that draws several shapes, with the dashes of one line as one. None if it draws one shape."""
    shapes = list(_shapes(path))
    if len(shapes) < 2:
        return None
    mode, is_stroked, width = ctypes.c_int(), ctypes.c_int(), ctypes.c_float()
    raw.FPDFPath_GetDrawMode(path.raw, mode, is_stroked)
    raw.FPDFPageObj_GetStrokeWidth(path.raw, width)
    matrix, pad = path.get_matrix().multiply(to_display), width.value / 2 if is_stroked.value else 0
    lines: list[Box] = []
    for points in shapes:
        across, up = zip(*points, strict=True)
        box = matrix.on_rect(min(across) - pad, min(up) - pad, max(across) + pad, max(up) + pad)
        if lines and (_goes_on(lines[-1], box) or _goes_on(_transposed(lines[-1]), _transposed(box))):
            box = around(lines.pop(), box)
        lines.append(box)
    # The dots of a chart are no lines.
    return [box for box in lines if max(sides := (box[2] - box[0], box[3] - box[1])) > 2 * min(sides)]


def around(one: Box, other: Box) -> Box:
    return min(one[0], other[0]), min(one[1], other[1]), max(one[2], other[2]), max(one[3], other[3])


def _shapes(path: Any) -> Iterator[list[tuple[float, float]]]:
    points: list[tuple[float, float]] = []
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(raw.FPDFPath_CountSegments(path.raw)):
        segment = raw.FPDFPath_GetPathSegment(path.raw, index)
        if points and raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
            yield points
            points = []
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        points.append((x.value, y.value))
    if points:
        yield points


def _goes_on(line: Box, dash: Box) -> bool:
    is_level = dash[3] - dash[1] < _THICKEST and abs(line[1] - dash[1]) + abs(line[3] - dash[3]) < 0.5
    return is_level and max(line[0], dash[0]) - min(line[2], dash[2]) < _DASHES_APART


def _transposed(box: Box) -> Box:
    return box[1], box[0], box[3], box[2]
