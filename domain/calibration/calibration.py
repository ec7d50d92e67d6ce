"""How often a model, with one effort and one version of a prompt, gives the verdict that a case is labelled with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, NamedTuple, Self
from uuid import UUID

from pydantic import Field

from domain.calibration.results import Mean, Rates, ReviewRates, Share
from domain.shared.event import Aggregate, Event, Frozen, Recorded, Reference, derived_id
from domain.shared.text import count
from domain.usage.usage import JudgeUse, Usage

Role = Literal["examiner", "item_judge", "conversation_judge"]


class Setup(NamedTuple):
    """A calibration speaks only for a model that is asked in the same way."""

    model: str
    prompt_version: str
    effort: str | None = None

    @classmethod
    def of_judge(cls, judge: JudgeUse) -> Self:
        return cls(judge.model, judge.prompt_version, judge.effort)

    def __str__(self) -> str:
        return f"{self.model}{f' at {self.effort} effort' * bool(self.effort)} with prompt {self.prompt_version}"


class JudgeFigures(JudgeUse):
    """The judge of items, in a calibration of the examiner."""

    usage: Usage = Field(description="Its part of the calibration's usage.")
    rates: Rates = Field(description="Of the runs in which it was called.")


class ReviewFigures(Frozen):
    """The second examiner, in a calibration of the examiner."""

    prompt_version: str
    switched_on: bool = Field(description="For every run. Switched off, it is asked only after a failed check.")
    rates: ReviewRates


class CalibrationRecorded(Event, name="calibration.recorded"):
    """Labelled cases were run through a model. `details` has each case, with its runs or the judge's answers."""

    calibration: UUID
    role: Role = "examiner"
    model: str
    effort: str | None = None
    prompt_version: str
    case_set: str
    cases_sha256: str
    repeats: int
    rates: Rates
    unsure: Share | None = None
    """Only the judge of items may be unsure."""
    judge: JudgeFigures | None = None
    second_examiner: ReviewFigures | None = None
    turns: Mean | None
    tokens: Mean | None
    usage: Usage
    details: Reference

    @property
    def setup(self) -> Setup:
        return Setup(self.model, self.prompt_version, self.effort)


@dataclass(frozen=True)
class Calibration:
    result: CalibrationRecorded
    at: datetime
    by: str

    def __str__(self) -> str:
        rates, unsure = self.result.rates, self.result.unsure
        yes, no = ("False yes", "False no") if unsure else ("False passes", "False fails")
        wrong = f"{yes}: {rates.false_passes}. {no}: {rates.false_fails}.{f' Unsure: {unsure}.' * bool(unsure)}"
        return f"on {self.at:%Y-%m-%d}, with {self.result.case_set}. {wrong} Errors: {rates.errors}."

    def of_its_judge(self) -> Self | None:
        """What it shows of the judge of items, if anything."""
        if (judge := self.result.judge) is None:
            return self if self.result.role == "item_judge" else None
        figures = judge.model_dump(include=set(Setup._fields)) | {"rates": judge.rates}
        case_set = f"the runs that used it in {self.result.case_set}"
        return replace(self, result=self.result.model_copy(update=figures | {"case_set": case_set}))


class Standing(NamedTuple):
    is_measured: bool
    """Whether false passes have been measured."""
    words: str


@dataclass(frozen=True, kw_only=True)
class Calibrations(Aggregate, started_by=CalibrationRecorded):
    """An organization's calibrations, oldest first. There are few, since each takes dozens of model runs."""

    done: tuple[Calibration, ...] = ()

    @classmethod
    def of(cls, organization: UUID) -> Self:
        """The empty state, before the first event."""
        return cls(id=derived_id(organization, "calibrations", ""), organization=organization, version=0)

    @classmethod
    def start(cls, event: Event, recorded: Recorded) -> Self:
        return cls.of(recorded.organization).after(recorded)

    def evolve(self, event: Event, recorded: Recorded) -> Self:
        assert isinstance(event, CalibrationRecorded)
        return replace(self, done=(*self.done, Calibration(event, recorded.time, recorded.actor)))

    def standing(self, examiner: Setup | None, judge: Setup | None = None, *, reviewed: bool = True) -> Standing:
        """Of the models that a run used. `reviewed` is whether the second examiner was switched on for it."""
        found = []
        if examiner:
            done = [one for one in self.done if one.result.role == "examiner"]
            found.append(_standing(done, examiner, "This model and prompt", reviewed=reviewed))
        if judge:
            done = [part for one in self.done if (part := one.of_its_judge())]
            is_measured, words = _standing(done, judge, "Its model and prompt", reviewed=True)
            found.append(Standing(is_measured, f"The judge of items: {words}"))
        return Standing(all(one.is_measured for one in found), " ".join(one.words for one in found))


def _standing(done: Sequence[Calibration], setup: Setup, they: str, *, reviewed: bool) -> Standing:
    """The words also cover the largest calibration and the others, so a small or lucky one cannot hide them."""
    same = [one for one in done if one.result.setup == setup]
    if not (measured := [one for one in same if one.result.rates.false_passes.of]):
        return Standing(False, _never(done, same, setup))
    last, largest = measured[-1], max(reversed(measured), key=lambda one: one.result.rates.false_passes.of)

    def quoted(one: Calibration) -> str:
        helped = not reviewed and one.result.second_examiner and one.result.second_examiner.switched_on
        return f"{one}{' That was with the second examiner, which was off for this run.' * bool(helped)}"

    said = [f"{they} were last calibrated {quoted(last)}"]
    said += [f"Their largest calibration was {quoted(largest)}"] if largest is not last else []
    others = [one.result.rates for one in same if one is not last and one is not largest]
    passes, fails = (
        sum(bool(one.false_passes.count) for one in others),
        sum(bool(one.false_fails.count) for one in others),
    )
    if passes or fails:
        said.append(
            f"Of {count(len(others), 'other calibration')}, {passes} had a false pass and {fails} a false fail."
        )
    return Standing(True, " ".join(said))


def _never(done: Sequence[Calibration], same: Sequence[Calibration], setup: Setup) -> str:
    said = f"{setup.model} with prompt {setup.prompt_version} has never been calibrated here"
    if any(one.result.setup != setup == one.result.setup._replace(effort=setup.effort) for one in done):
        said += f" at {setup.effort} effort" if setup.effort else " with no effort set"
    return said + " on a case that should not pass" * any(one.result.rates.false_fails.of for one in same) + "."
