"""Verifying that each answer which a run puts down to a person was that person's, and was in force."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from application.ports.stores import Contents
from domain.judgements.judgement import Answer, JudgedItem
from domain.judgements.settlement import ItemSettled, SettledContent, SettlementDropped
from domain.runs.run import Run
from domain.shared.event import Recorded


@dataclass
class _InForce:
    settled: ItemSettled
    ai_system: UUID | None
    since: datetime
    until: datetime | None = None


class Settlements:
    """Pass the events to `see` in log order."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._by_id: dict[UUID, list[_InForce]] = defaultdict(list)

    def see(self, recorded: Recorded) -> None:
        if isinstance(recorded.data, ItemSettled):
            self._by_id[recorded.subject].append(_InForce(recorded.data, recorded.ai_system, recorded.time))
        elif isinstance(recorded.data, SettlementDropped):
            for one in self._by_id[recorded.subject]:
                one.until = one.until or recorded.time

    def problems(self, run: Run, items: Iterable[JudgedItem]) -> Iterator[str]:
        against = set() if run.request.fresh_answers else self._settled_as_no(run)
        for item in items:
            if item.item in against and item.answer is not Answer.NO:
                yield f"A person had answered no about {item.name}, and it has the answer {item.answer}."
            if item.settlement and not any(self._bears(one, run, item) for one in self._by_id[item.settlement]):
                yield f"It says that a person answered {item.answer} about {item.name}, and no event bears that out."

    def _bears(self, one: _InForce, run: Run, item: JudgedItem) -> bool:
        if (one.ai_system, one.settled.answer) != (run.ai_system, item.answer):
            return False
        if one.until and one.until < run.requested_at:
            return False
        return self._item_of(one) in (None, item.item)

    def _settled_as_no(self, run: Run) -> set[str | None]:
        """The items whose `no` was in force all through the run."""
        own = (one for spans in self._by_id.values() for one in spans if one.ai_system == run.ai_system)
        standing = (one for one in own if one.since < run.requested_at and one.until is None)
        return {self._item_of(one) for one in standing if one.settled.answer is Answer.NO}

    def _item_of(self, one: _InForce) -> str | None:
        """None where it has been erased."""
        content = next(self._contents.get([one.settled.item]))
        return SettledContent.model_validate_json(content).item if content else None
