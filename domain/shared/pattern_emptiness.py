"""Recognising a pattern that says nothing of a text: `.`, or `costs $100`, whose `$` is the end of a line."""

import re
from collections.abc import Iterator
from functools import lru_cache

import re2

from domain.shared.pattern_prefixes import TOKEN

# The assertions tell apart only these kinds of character. A place in a text is the pair of kinds around it.
_WORD, _BREAK, _OTHER, _EDGE = _KINDS = "word", "break", "other", "edge"
Place = tuple[str, str]
Moves = frozenset[tuple[Place, Place]]

_PLACES = [(before, after) for before in _KINDS for after in _KINDS]
_STAY: Moves = frozenset((place, place) for place in _PLACES)
_ASSERTIONS = {
    "^": [place for place in _PLACES if place[0] in (_BREAK, _EDGE)],
    "$": [place for place in _PLACES if place[1] in (_BREAK, _EDGE)],
    r"\A": [place for place in _PLACES if place[0] == _EDGE],
    r"\z": [place for place in _PLACES if place[1] == _EDGE],
    r"\b": [place for place in _PLACES if place.count(_WORD) == 1],
    r"\B": [place for place in _PLACES if place.count(_WORD) != 1],
}
_MAY_EXCLUDE_ALL = re.compile(r"[$^]|\\[AzbBP]")
_WORD_CHARACTERS = bytes(code for code in range(128) if chr(code).isalnum() or chr(code) == "_")
_SAMPLES = {
    _WORD: _WORD_CHARACTERS,
    _BREAK: b"\n",
    _OTHER: bytes(code for code in range(128) if code not in _WORD_CHARACTERS + b"\n"),
}
_MEANINGLESS = (b"zqx", b"Wvk jyq, pfh 7.")


def matches_any_words(pattern: "re2._Regexp") -> bool:
    """Judged by made-up texts that share no word or shape."""
    return all(map(pattern.search, _MEANINGLESS))


def never_matches(pattern: "re2._Regexp") -> bool:
    """True only where that is certain. Flags are taken at their most lenient, and a count as any number."""
    text = pattern.pattern.decode()
    try:
        return bool(_MAY_EXCLUDE_ALL.search(text)) and not _of_a_group(TOKEN.finditer(text))
    except (re2.error, RecursionError):
        return False


def _of_a_group(tokens: Iterator[re.Match[str]]) -> Moves:
    """From which place to which the tokens up to the closing bracket can lead."""
    alternatives: Moves = frozenset()
    before, last, is_repeated = _STAY, _STAY, False
    for token in tokens:
        mark = token["structure"] or ""
        if mark == ")":
            break
        if mark == "|":
            alternatives |= _then(before, last)
            before = last = _STAY
        elif mark.startswith("("):
            if not mark.endswith(")"):
                before, last = _then(before, last), _of_a_group(tokens)
        elif mark:
            is_lazy = is_repeated and mark == "?"
            last = last if is_lazy else _repeated(last, may_be_absent=mark in "*?" or mark.startswith("{0"))
        else:
            for step in [token[0]] if token["literal"] is None else map(re2.escape, token["literal"]):
                before, last = _then(before, last), _of_a_step(step)
        is_repeated = bool(mark) and mark[0] in "*+?{"
    return alternatives | _then(before, last)


@lru_cache(maxsize=1024)
def _then(first: Moves, second: Moves) -> Moves:
    return frozenset((start, end) for start, middle in first for other, end in second if middle == other)


def _repeated(moves: Moves, *, may_be_absent: bool) -> Moves:
    while (more := moves | _then(moves, moves)) != moves:
        moves = more
    return moves | _STAY if may_be_absent else moves


@lru_cache(maxsize=1024)
def _of_a_step(step: str) -> Moves:
    if step in _ASSERTIONS:
        return frozenset((place, place) for place in _ASSERTIONS[step])
    options = re2.Options()
    options.log_errors = False
    readings = [re2.compile(f"{flags}{step}".encode(), options) for flags in ("(?s)", "(?is)")]
    kinds = {kind for kind, sample in _SAMPLES.items() if any(one.search(sample) for one in readings)}
    if any(one.possiblematchrange(4)[1] >= b"\x80" for one in readings):
        kinds.add(_OTHER)
    return frozenset(((before, kind), (kind, after)) for kind in kinds for before in _KINDS for after in _KINDS)
