"""Verifying that each answer which a run puts down to a person was that person's, and was in force."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from application.ports.stores import Contents
from domain.judgements.judgement import JudgedItem
from domain.judgements.settlement import ItemSettled, SettledContent, SettlementDropped
from domain.runs.run import Run
from domain.shared.event import Recorded


@dataclass
class _InForce:
    settled: ItemSettled
    ai_system: UUID | None
    until: datetime | None = None


class Settlements:
    """Pass the events to `see` in log order."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._by_id: dict[UUID, list[_InForce]] = defaultdict(list)

    def see(self, recorded: Recorded) -> None:
        if isinstance(recorded.data, ItemSettled):
            self._by_id[recorded.subject].append(_InForce(recorded.data, recorded.ai_system))
        elif isinstance(recorded.data, SettlementDropped):
            for one in self._by_id[recorded.subject]:
                one.until = one.until or recorded.time

    def problems(self, run: Run, items: Iterable[JudgedItem]) -> Iterator[str]:
        for item in items:
            if item.settlement and not any(self._bears(one, run, item) for one in self._by_id[item.settlement]):
                yield f"It says that a person answered {item.answer} about {item.name}, and no event bears that out."

    def _bears(self, one: _InForce, run: Run, item: JudgedItem) -> bool:
        if (one.ai_system, one.settled.answer) != (run.ai_system, item.answer):
            return False
        if one.until and one.until < run.requested_at:
            return False
        content = next(self._contents.get([one.settled.item]))
        return content is None or SettledContent.model_validate_json(content).item == item.item
