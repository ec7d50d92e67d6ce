"""Which of a check's exceptions the waivers of a run accept."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from uuid import UUID

from pydantic import JsonValue

from domain.exceptions.keys import Key, Keyed, check_digest, key_digest, why_it_could_be_another
from domain.inspections.evidence_checks import Each
from domain.shared.event import Frozen
from domain.shared.text import count


class Covered(Frozen):
    """What a waiver covers. It is evidence, so the vault holds it."""

    criterion: str
    check: str
    key: dict[str, JsonValue]
    matches: int = 1
    """Of a search: no more lines of the file may match than when the waiver was asked for."""


@dataclass(frozen=True)
class Acceptance:
    """The waivers that one run recorded."""

    waivers: Mapping[UUID, Covered] = field(default_factory=dict)

    def of(self, check: Keyed) -> dict[UUID, Covered]:
        """An exception in a sample stands for others that were not judged, so none is accepted there."""
        if not self.waivers or (isinstance(check, Each) and check.sample):
            return {}
        digest = check_digest(check)
        own = ((id_, one) for id_, one in self.waivers.items() if one.check == digest)
        return {id_: one for id_, one in own if not why_it_could_be_another(one.key)}

    def accept(self, check: Keyed, exceptions: Iterable[tuple[Key, int]]) -> dict[str, UUID]:
        """The waiver for each accepted key's digest. Each exception comes with its number of matches.

        Where two exceptions have a waiver's key, nobody can say which it was for, so it accepts neither.
        """
        if not (own := self.of(check)):
            return {}
        wanted = {key_digest(one.key) for one in own.values()}
        found: dict[str, list[int]] = defaultdict(list)
        for key, matches in exceptions:
            if (digest := key_digest(key)) in wanted:
                found[digest].append(matches)
        fitting = ((key_digest(one.key), id_, one.matches) for id_, one in own.items())
        return {digest: id_ for digest, id_, most in fitting if len(found[digest]) == 1 and found[digest][0] <= most}


NO_WAIVERS = Acceptance()


def accepted_in_words(accepted: int, *, besides: bool = False) -> str:
    """It follows a sentence that counts the exceptions: with the accepted ones, or else `besides` them."""
    lead = "Besides, waivers accept" if besides else "Waivers accept"
    return f" {lead} {count(accepted, 'exception')}." * bool(accepted)
