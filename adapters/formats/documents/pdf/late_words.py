"""Words that are drawn after the line that they stand in, as those of an edit or of a flattened form are."""

from collections.abc import Callable
from itertools import pairwise

from adapters.formats.documents.layout import GUTTER, Line, Word

# Both in heights of a line. The first is less than a footnote's mark is raised.
_OFF_LEVEL = 0.2
_OVERLAP = 0.2
_LEVEL_POINTS = 6
# These two keep the time linear in the number of words.
_MOST_TRIED = 20
_MOST_WORDS = 200

Joints = list[tuple[Word, Word]]
"""Each place where a word of one line is followed by a word of the other."""


def with_gaps_filled(lines: list[Line]) -> list[Line]:
    """A word that fills a gap in a line belongs there."""
    return _merged(lines, lambda joints: len(joints) > 1 and all(_is_near(*joint) for joint in joints))


def with_ends_joined(lines: list[Line]) -> list[Line]:
    """A word beside a line, or after a label, may belong to it or to another column."""
    return _merged(lines, lambda joints: any(_is_near(a, b) or a.text.endswith(":") for a, b in joints))


def _merged(lines: list[Line], belong_together: Callable[[Joints], bool]) -> list[Line]:
    merged: list[Line] = []
    levels: dict[int, list[Line]] = {}
    for line in lines:
        level = round(line[0].bottom / _LEVEL_POINTS)
        beside = (one for near in (level, level - 1, level + 1) for one in levels.get(near, [])[-_MOST_TRIED:])
        if host := next((one for one in beside if belong_together(_joints(one, line))), None):
            host[:] = sorted(host + line, key=lambda word: word.left)
        else:
            merged.append(list(line))
            levels.setdefault(level, []).append(merged[-1])
    return merged


def _joints(one: Line, other: Line) -> Joints:
    """There are none if the lines are not level, or if one is drawn over the other."""
    if len(one) + len(other) > _MOST_WORDS:
        return []
    height = min(one[0].height, other[0].height)
    if abs(one[0].bottom - other[0].bottom) > _OFF_LEVEL * height or not (_runs_right(one) and _runs_right(other)):
        return []
    words = sorted([(word, 0) for word in one] + [(word, 1) for word in other], key=lambda pair: pair[0].left)
    joints = [(a, b) for (a, first), (b, second) in pairwise(words) if first != second]
    return joints if all(a.right - b.left < _OVERLAP * height for a, b in joints) else []


def _runs_right(line: Line) -> bool:
    return all(a.left < b.left for a, b in pairwise(line))


def _is_near(a: Word, b: Word) -> bool:
    return b.left - a.right < GUTTER * min(a.height, b.height)
