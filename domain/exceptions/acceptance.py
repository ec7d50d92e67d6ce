"""Which of a check's exceptions the waivers of a run accept."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from pydantic import JsonValue

from domain.exceptions.keys import Key, Keyed, check_digest, key_digest, why_it_could_be_another
from domain.shared.event import Frozen
from domain.shared.text import count

MAX_LINES = 100
"""Of a file that a waiver covers, the lines that match."""


class Covered(Frozen):
    """What a waiver covers. It is evidence, so the vault holds it."""

    criterion: str
    check: str
    key: dict[str, JsonValue]
    lines: tuple[str, ...] = ()
    """Of a search, the digests of the lines that matched. No other line of the file may match."""


@dataclass(frozen=True)
class Acceptance:
    """The waivers that one run recorded."""

    waivers: Mapping[UUID, Covered] = field(default_factory=dict)

    def of(self, check: Keyed) -> dict[UUID, Covered]:
        if not self.waivers:
            return {}
        digest = check_digest(check)
        own = ((id_, one) for id_, one in self.waivers.items() if one.check == digest)
        return {id_: one for id_, one in own if not why_it_could_be_another(one.key)}

    def accept(self, check: Keyed, exceptions: Iterable[tuple[Key, Sequence[str]]]) -> dict[str, UUID]:
        """The waiver for each accepted key's digest.

        Pass only exceptions that share their key with no other row, each with the digests of its matching lines.
        """
        if not (own := self.of(check)):
            return {}
        wanted = {key_digest(one.key) for one in own.values()}
        found: dict[str, list[Counter[str]]] = defaultdict(list)
        for key, lines in exceptions:
            if (digest := key_digest(key)) in wanted:
                found[digest].append(Counter(lines))
        fitting = ((key_digest(one.key), id_, Counter(one.lines)) for id_, one in own.items())
        return {digest: id_ for digest, id_, lines in fitting if len(found[digest]) == 1 and found[digest][0] <= lines}


NO_WAIVERS = Acceptance()


def accepted_in_words(accepted: int, *, besides: bool = False) -> str:
    """It follows a sentence that counts the exceptions: with the accepted ones, or else `besides` them."""
    lead = "Besides, waivers accept" if besides else "Waivers accept"
    return f" {lead} {count(accepted, 'exception')}." * bool(accepted)
