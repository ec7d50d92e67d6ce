"""Judged items, for people at a terminal."""

import json
from collections.abc import Iterator, Sequence

from application.judgements.schemas import ItemView
from domain.judgements.judgement import Answer, JudgedItem
from domain.runs.finding import EachResult
from domain.shared.text import one_line, shorten

_CHARACTERS = 200


def each_lines(result: EachResult, settled: Sequence[ItemView] = ()) -> Iterator[str]:
    """Not wrapped. A line's own indent shows what it belongs to. `settled` is the report's `settled_items`."""
    yield f"rows:  {one_line(result.rows)}" if result.rows else f"files: {result.path}"
    yield f"each:  {one_line(result.question)}"
    for known in result.known:
        yield f"known {known.answer}: {_short(known.text)}"
    yield from (f"{one.table}: {one.line}" for one in result.reconciliation)
    yield result.detail
    yield from (f"Caution: {one.message}" for one in result.cautions)
    shown = [one for one in result.examples if one.answer is not Answer.YES]
    by_people = [one for one in settled if one.question == result.question] if result.settled else []
    listed: list[JudgedItem | ItemView] = [one for one in shown if not (one.settlement and by_people)]
    for item in [*listed, *by_people]:
        yield from (f"  {line}" for line in item_lines(item))
    if more := (result.exceptions or 0) + (result.unsure or 0) - len(shown):
        yield f"  … and {more:,} more."
    if result.judgements:
        yield "`tieout items RUN` lists every item." + " `tieout settle` settles an unsure one." * bool(result.unsure)


def item_lines(item: JudgedItem | ItemView) -> Iterator[str]:
    by_a_person = item.settlement and item.answer is not Answer.UNSURE
    how = " (by a person)" if by_a_person else " (reused)" * item.reused
    place = f"  {item.file}, row {item.row}" if item.row and "_file" not in item.key else ""
    yield f"[{item.answer}] {_short(item.name)}{how}{place}"
    keys = {name.lower() for name in item.key} if item.key != item.cells else ()
    for name, value in item.cells.items():
        if name.lower() not in keys:
            said = "(empty)" if value in (None, "") else value if isinstance(value, str) else json.dumps(value)
            yield f"  {_short(name)}: {_short(said)}"
    if not by_a_person:
        yield f"  Reason: {one_line(item.reason)}"
    if item.quote:
        yield f'  Quote: "{_short(item.quote)}"'
    if isinstance(item, ItemView) and item.settlement:
        yield f"  {one_line(item.settlement.account)} {item.settlement.standing}"


def _short(text: str) -> str:
    return shorten(one_line(text), _CHARACTERS)
