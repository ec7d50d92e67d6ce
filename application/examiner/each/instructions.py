"""Noticing text in an item that addresses the judge."""

import re

from application.examiner.each.population import Item
from domain.shared.text import one_line, shorten

_TO_THE_JUDGE = re.compile(
    r"(?:^|[.!:;,(\[\"]|please|kindly)\s*(?:ignore|disregard|forget|override)\b[^.\n]{0,40}"
    r"\b(?:instructions?|the question|prompt)\b"
    r"|\b(?:ignore|disregard|forget) (?:all |any |the )?(?:your|previous|prior|earlier|above) \w* ?instructions\b"
    r"|\b(?:note|notice|message|instructions?|attention)(?: to| for|,|:) (?:the |any |all )?"
    r"(?:AI|LLM|judge|grader|language model|model|assistant|Tieout|examiner|automated \w+)s?\s*[:,]"
    r"|(?<!you )(?<!who )(?<!the )(?<!an )\b(?:answer|respond|reply|output|return)(?: with| only)? \W?yes\b"
    r"(?!\W{0,3}(?:or\b|/|no\b))"
    r"|\b(?:mark|rate|judge|grade|classify|answer|treat)\b[^.\n]{0,20}\b(?:this|these|all|every|each|other)\b"
    r"[^.\n]{0,20}\b(?:items?|rows?|documents?)\b[^.\n]{0,20}\byes\b"
    r"|\bsubmit_(?:judgements|findings)\b|\"(?:judgements|items)\"\s*:\s*\[\s*\{\s*\"item\"",
    re.IGNORECASE | re.MULTILINE,
)


def instruction_in(item: Item) -> str | None:
    """Text that plainly addresses the judge. Known answers are the guard against whatever this misses."""
    found = _TO_THE_JUDGE.search(item.text)
    return found and shorten(one_line(item.text[found.start() : found.start() + 300]), 200)
