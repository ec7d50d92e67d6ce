"""The order in which a person reads the words of a page."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from adapters.formats.document import withdrawn

SOFT_HYPHEN = "\u00ad"
# Both in heights of a line.
GUTTER = 0.7
_ROWS_APART = 4


class Word(NamedTuple):
    """Its box is measured from the top left. OCR gives several words as one."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    withdrawn_as: str = ""

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def scaled(self, by: float) -> "Word":
        return Word(self.text, self.left * by, self.top * by, self.right * by, self.bottom * by, self.withdrawn_as)


Line = list[Word]


def text_of(line: Line) -> str:
    runs = groupby(line, key=lambda word: word.withdrawn_as)
    texts = ((how, " ".join(word.text for word in words)) for how, words in runs)
    return " ".join(withdrawn(text, how) if how else text for how, text in texts)


def reading_order(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    """Columns that are drawn line by line can be prose or a table.

    Returns the page in the likelier order, and the parts of it that have columns in the other.
    """
    likelier: list[Line] = []
    other: list[Line] = []
    for rows, columns in _blocks(rows_of(lines)):
        by_column = [line for column in columns for line in column]
        first, second = (by_column, rows) if _is_prose(columns) else (rows, by_column)
        likelier += first
        other += second if len(columns) > 1 else []
    return likelier, other


def mend_hyphens(pages: list[list[Line]]) -> list[list[Line]]:
    """A word that is split at the end of a line, column or page is whole on the line where it starts."""
    mended = [[list(line) for line in page] for page in pages]
    before: Line = []
    for line in (line for page in mended for line in page):
        if before and _is_split(before[-1], line[0]):
            before[-1] = before[-1]._replace(text=before[-1].text[:-1] + SOFT_HYPHEN + line.pop(0).text)
        before = line or before
    return [[line for line in page if line] for page in mended]


def _is_split(start: Word, end: Word) -> bool:
    at_a_hyphen = start.text.endswith("-") and start.text[-2:-1].isalpha() and end.text[0].islower()
    return start.withdrawn_as == end.withdrawn_as and (at_a_hyphen or start.text.endswith(SOFT_HYPHEN))


def rows_of(lines: list[Line]) -> list[Line]:
    """Lines that follow one another side by side, as one."""
    rows: list[Line] = []
    for line in lines:
        last = rows[-1][-1] if rows else None
        if last and line[0].left > last.right - last.height / 2 and abs(line[0].top - last.top) < 0.8 * last.height:
            rows[-1] += line
        else:
            rows.append(list(line))
    return rows


def _blocks(rows: list[Line]) -> Iterator[tuple[list[Line], list[list[Line]]]]:
    """Runs of rows, each with the columns that its gutters divide it into."""
    start = 0
    while start < len(rows):
        gutters = [found for gap in _gaps(rows[start]) if (found := _follow(rows, start, *gap))]
        end = max((end for end, _ in gutters), default=start + 1)
        edges = sorted(middle for last, middle in gutters if (last - start) * 2 > end - start)
        columns: list[list[Line]] = [[] for _ in range(len(edges) + 1)]
        for row in rows[start:end]:
            for column, words in groupby(row, key=lambda word: sum(word.left > edge for edge in edges)):
                columns[column].append(list(words))
        yield rows[start:end], columns
        start = end


def _gaps(row: Line) -> list[tuple[float, float]]:
    """Those wide enough for a gutter. A justified line may have wide spaces too, but they are all alike."""
    gaps = [(a.right, b.left) for a, b in pairwise(row)]
    widths = [right - left for left, right in gaps]
    is_justified = len(widths) > 2 and max(widths) < 1.1 * min(widths)
    return [] if is_justified else [gap for gap in gaps if gap[1] - gap[0] > GUTTER * row[0].height]


def _follow(rows: list[Line], start: int, left: float, right: float) -> tuple[int, float] | None:
    """Where a gap between two words ends further down, and its middle. None if it is in that row alone."""
    end, height = start + 1, rows[start][0].height
    while end < len(rows) and -height < rows[end][0].top - rows[end - 1][0].top < _ROWS_APART * height:
        inside = sorted((word.left, word.right) for word in rows[end] if word.right > left and word.left < right)
        free = zip([left, *(box[1] for box in inside)], [*(box[0] for box in inside), right], strict=True)
        widest = max(free, key=lambda gap: gap[1] - gap[0])
        if widest[1] - widest[0] < GUTTER * height:
            break
        (left, right), end = widest, end + 1
    return (end, (left + right) / 2) if end > start + 1 else None


def _is_prose(columns: list[list[Line]]) -> bool:
    """Each column has lines of several words, and many a line goes on with the sentence above."""
    texts = [[" ".join(word.text for word in line) for line in column] for column in columns]
    wordy = all(sum(len(text.split()) for text in column) >= 2.5 * len(column) for column in texts)
    later = [text for column in texts for text in column[1:]]
    return wordy and 3 * sum(text[0].islower() for text in later) >= len(later)
