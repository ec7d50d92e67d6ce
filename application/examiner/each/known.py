"""Known answers, made to look like the items that they are mixed in with."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from random import Random

from pydantic import JsonValue

from application.examiner.each import columns
from application.examiner.each.population import Item, row_text
from domain.inspections.evidence_checks import Each
from domain.judgements.judgement import Answer

_LAST_NUMBER = re.compile(r"[0-9]+(?=[^0-9]*$)")


@dataclass(frozen=True)
class Known:
    item: Item
    answer: Answer


class KnownAnswers:
    """A known row has every column: its own text, ids that no row has, and the labels of some real row.

    Free text, or a cell that the question names, could change its answer, and is left blank.
    """

    def __init__(self, check: Each, items: Sequence[Item], chance: Random) -> None:
        self._groups = [[one for one in check.known if one.answer == answer] for answer in (Answer.NO, Answer.YES)]
        self._rows = rows = [item.cells for item in items if item.cells]
        self._chance = chance
        ids = columns.identifying(check, rows) if rows else []
        self._ids = {name: set(columns.values_of(rows, name)) for name in ids}
        self._judged = columns.judged(check, rows)[0] if rows else ""
        names = rows[0] if rows else ()
        self._borrowed = {one for one in names if columns.has_labels(rows, one) and not columns.is_named(check, one)}

    def for_batch(self, number: int, batches: int) -> list[Known]:
        """At least one `no` and one `yes`, if the check has them. Over all batches, each is asked."""
        chosen = (one for group in self._groups if group for one in group[number % len(group) :: batches])
        return [Known(self._as_an_item(one.text), Answer(one.answer)) for one in chosen]

    def _as_an_item(self, text: str) -> Item:
        if not self._rows:
            return Item(text)
        like = self._chance.choice(self._rows)
        own = _cells_in(text, list(like)) or {self._judged: text}
        return Item(row_text({name: own[name] if name in own else self._filler(name, like) for name in like}))

    def _filler(self, column: str, like: columns.Row) -> JsonValue:
        value = str(like[column])
        if column in self._ids and columns.is_an_id(value) and (number := _LAST_NUMBER.search(value)):
            return self._unused_id(column, number)
        return like[column] if column in self._borrowed else None

    def _unused_id(self, column: str, like: re.Match[str]) -> str:
        """It is looked for further and further from a real one."""
        made = (
            f"{like.string[: like.start()]}{int(like[0]) + self._chance.randint(1, 2**step):0{len(like[0])}}"
            f"{like.string[like.end() :]}"
            for step in count()
        )
        return next(one for one in made if one not in self._ids[column])


def _cells_in(text: str, names: Sequence[str]) -> dict[str, str]:
    """Of a known text that is written as `column: value` lines."""
    by_label = {name.lower(): name for name in names}
    before, *parts = re.split(f"(?im)^({'|'.join(map(re.escape, names))}):", text)
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return {} if before.strip() else {by_label.get(label.lower(), label): value.strip() for label, value in pairs}
