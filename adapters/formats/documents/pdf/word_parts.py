"""Words that are drawn in several parts, of which one may be hidden, struck out or the mark of a footnote."""

import re
from itertools import groupby
from typing import Any

from adapters.formats.document import withdrawn
from adapters.formats.documents.layout import Line, Word

_MARK = re.compile(r"[\d,*†‡§()\[\]–-]+|[a-z]\)?|[ivx]+")
_SUPERSCRIPTS = re.compile("[⁰¹²³⁴-⁹]+")
# All in heights of the word that has the mark.
_LARGEST = 0.9
_RAISED = 0.2
_APART = 0.5

Drawn = list[list[list[Any]]]
"""A line as `Page` has it."""


def whole_words(line: Drawn) -> Line:
    return [_whole([Word(*part) for part in word]) for word in line]


def without_footnote_marks(lines: list[Drawn]) -> list[Line]:
    """The page as it reads without them. It is empty if there are none."""
    words = [[[Word(*part) for part in word] for word in line] for line in lines]
    parts = [part for line in words for word in line for part in word]
    marks: set[Word] = set()
    for in_order in (parts, parts[::-1]):
        beside = None
        for part in in_order:
            if beside and _is_mark(part, beside):
                marks.add(part)
                # A list of marks may be drawn one by one.
                beside = beside._replace(left=min(beside.left, part.left), right=max(beside.right, part.right))
            else:
                beside = part
    if not marks and not any(_SUPERSCRIPTS.search(part.text) for part in parts):
        return []

    def bare(word: list[Word]) -> list[Word]:
        kept = (part._replace(text=_SUPERSCRIPTS.sub("", part.text)) for part in word if part not in marks)
        return [part for part in kept if part.text]

    found = ([_whole(kept) for word in line if (kept := bare(word))] for line in words)
    return [line for line in found if line]


def _whole(parts: list[Word]) -> Word:
    if len(parts) == 1:
        return parts[0]
    _, lefts, tops, rights, bottoms, _ = zip(*parts, strict=True)
    box = min(lefts), min(tops), max(rights), max(bottoms)
    runs = [(how, "".join(part.text for part in run)) for how, run in groupby(parts, lambda part: part.withdrawn_as)]
    if len(runs) == 1:
        return Word(runs[0][1], *box, runs[0][0])
    return Word("".join(withdrawn(text, how) if how else text for how, text in runs), *box)


def _is_mark(part: Word, word: Word) -> bool:
    is_raised = _RAISED * word.height < word.bottom - part.bottom < 0.8 * word.height
    is_beside = max(part.left, word.left) - min(part.right, word.right) < _APART * word.height
    return is_raised and is_beside and part.height < _LARGEST * word.height and bool(_MARK.fullmatch(part.text))
