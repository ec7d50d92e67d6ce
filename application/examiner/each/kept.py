"""The answers that an item has already: those that earlier runs paid for, and those that people gave."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Annotated
from uuid import UUID

from pydantic import Field, TypeAdapter

from application.examiner.each.rounds import FirstNo
from application.ports.stores import KeptAnswers
from application.read_context import ReadContext
from application.shared.inputs import deferred_adapter
from domain.inspections.evidence_checks import Each
from domain.judgements.judgement import Answer, Judgement, item_digest
from domain.judgements.settlement import SettledContent, Settlement
from domain.runs.run import Run
from domain.shared.event import derived_id
from domain.shared.window import EVERYTHING
from domain.sources.snapshot import File
from projections import settlements

_KEPT: TypeAdapter[Judgement] = deferred_adapter(Annotated[FirstNo | Judgement, Field(union_mode="left_to_right")])


def shares_answers(run: Run) -> bool:
    """Each trial is a sample of its own, and a calibration measures the model."""
    return run.rule.most == 1 and not run.request.fresh_answers


def answer_names(run: Run, check: Each, model: str, prompt_version: str, items: Iterable[str]) -> dict[str, str]:
    """The items, by the names under which their answers are kept.

    A check with a known `no` takes no answer that was given without one, since nothing tested that judge.
    """
    scope = run.ai_system if shares_answers(run) else f"{run.id} {len(run.trials)}"
    return {f"{scope} {model} {prompt_version} {check.knows(Answer.NO)} {item}": item for item in items}


class KeptForCheck:
    """One check's use of the kept answers. Each `yes` is in a set of its own, so that those can be taken back."""

    def __init__(self, store: KeptAnswers, run: Run, check: Each, names: Mapping[str, str]) -> None:
        self.is_shared = shares_answers(run)
        self._store = store
        self._organization = run.organization
        self._items = names
        self._names = {item: name for name, item in names.items()}
        asked = item_digest(str(len(run.trials)), check.model_dump_json())
        self._of_yes, self._of_others = (derived_id(run.id, kind, asked) for kind in ("yes", "other answers"))

    def load(self) -> dict[str, Judgement]:
        found = self._store.get(self._organization, self._items)
        return {self._items[name]: _KEPT.validate_json(answer) for name, answer in found.items()}

    def open(self, made_from: Sequence[File]) -> None:
        ids = {one.id for file in made_from for one in file.references}
        for answer_set in (self._of_yes, self._of_others):
            self._store.open_set(answer_set, ids)

    def keep(self, answers: Mapping[str, Judgement]) -> None:
        """Where two runs ask at once, a `yes` never takes the place of the other's answer."""
        for is_yes, answer_set in ((False, self._of_others), (True, self._of_yes)):
            own = {
                self._names[item]: one.model_dump_json().encode()
                for item, one in answers.items()
                if (one.answer is Answer.YES) is is_yes
            }
            self._store.put(self._organization, answer_set, own, replace=not is_yes)

    def withdraw_each_yes(self) -> None:
        self._store.withdraw_set(self._of_yes)


def standing_settlements(ctx: ReadContext, ai_system: UUID, state: str) -> Iterator[tuple[Settlement, SettledContent]]:
    """Those that are `proposed` or `settled`, newest first. One whose item has been erased counts no more."""
    with ctx.views() as views:
        rows = settlements.of_system(views, ai_system, state, EVERYTHING).items
    found = [one for one in ctx.find_all(Settlement, (row["id"] for row in rows)) if one.state == state]
    for one, content in zip(found, ctx.contents.get([one.given.item for one in found]), strict=True):
        if content:
            yield one, SettledContent.model_validate_json(content)


def settled_answers(ctx: ReadContext, ai_system: UUID, items: Collection[str]) -> dict[str, Judgement]:
    return {
        content.item: Judgement(answer=one.given.answer, reason="A person settled it.", reused=True, settlement=one.id)
        for one, content in standing_settlements(ctx, ai_system, "settled")
        if content.item in items
    }
