"""Known answers, made to look like the items that they are mixed in with."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from application.examiner.each.population import Item, row_text
from domain.inspections.evidence_checks import Each
from domain.judgements.judgement import Answer

_AN_ID = re.compile(r"\S*\d\S*")
_TRIES = 20


@dataclass(frozen=True)
class Known:
    item: Item
    answer: Answer
    text: str
    """As the check gives it."""


class KnownAnswers:
    """A row's known text goes into its longest column, beside made-up ids. Other cells could change its answer."""

    def __init__(self, check: Each, items: Sequence[Item], chance: Random) -> None:
        self._groups = [[one for one in check.known if one.answer == answer] for answer in (Answer.NO, Answer.YES)]
        self._rows = [item.cells for item in items if item.cells]
        self._chance = chance
        columns = {name: [str(row[name] or "") for row in self._rows] for name in (self._rows or [{}])[0]}
        keys = set(map(str.lower, check.key))
        self._ids = {
            name: set(values)
            for name, values in columns.items()
            if (name.lower() in keys or len(set(values)) == len(values)) and all(map(_AN_ID.fullmatch, values))
        }
        self._columns = sorted(
            columns, key=lambda name: (name in self._ids, name.lower() in keys, -sum(map(len, columns[name])))
        )

    def for_batch(self, number: int, batches: int) -> list[Known]:
        """At least one `no` and one `yes`, if the check has them. Over all batches, each is asked."""
        chosen = (one for group in self._groups if group for one in group[number % len(group) :: batches])
        return [Known(self._as_an_item(one.text), Answer(one.answer), one.text) for one in chosen]

    def _as_an_item(self, text: str) -> Item:
        if not self._rows:
            return Item(text)
        like = self._chance.choice(self._rows)
        written = {name for name in like if re.search(f"(?im)^{re.escape(name)}:", text)}
        ids = {name: self._unused_id(name, str(like[name])) for name in self._ids.keys() - written}
        cells = ids if written else ids | {self._columns[0]: text}
        dressed = row_text({name: cells[name] for name in like if name in cells})
        return Item(f"{dressed}\n{text}".lstrip() if written else dressed)

    def _unused_id(self, column: str, like: str) -> str:
        for _ in range(_TRIES):
            if (made := re.sub(r"\d", lambda _: str(self._chance.randrange(10)), like)) not in self._ids[column]:
                return made
        return self._unused_id(column, re.sub(r"\d", r"\g<0>0", like, count=1))
