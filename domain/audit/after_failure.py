"""What was done to a test after it had failed, or after a draft of it had."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from uuid import UUID

from domain.audit.observation import Observation, ObservationKind, RunFact, of_change
from domain.basis.change import BasisChange
from domain.runs.open_failures import Outcome, is_cleared
from domain.runs.verdict import Verdict

_MANY_TRIES = 3
_SOON_AFTER = timedelta(days=1)
_MAPPING = ("controls", "archived")


class FailedDraft(RunFact):
    test: str | None
    passed_at: datetime | None
    """When the pass that cleared it was requested."""

    def leads_to(self, change: BasisChange) -> bool:
        """A draft of no saved test is taken for one of whatever its person changes soon after."""
        if self.test is None:
            is_soon = self.requested_at <= change.time < self.ended_at + _SOON_AFTER
            return is_soon and str(self.triggered_by) == change.changed_by
        return self.test == change.test and self.requested_at <= change.time <= (self.passed_at or change.time)


def after_drafts(changes: Iterable[BasisChange], drafts: Sequence[FailedDraft]) -> Iterator[Observation]:
    """`drafts` are oldest first."""
    for change in changes:
        if change.controls and (draft := next((one for one in reversed(drafts) if one.leads_to(change)), None)):
            which = f"a draft of {draft.test}" if draft.test else "a draft by the same person"
            said = f"The basis of {change.test} was changed after {which} had failed. {change.words}"
            yield of_change(change, ObservationKind.CHANGED_AFTER_FAILURE, said, run=draft.id)


def stretches_of_failure(runs: Iterable[RunFact]) -> Iterator[tuple[list[RunFact], RunFact | None]]:
    """The failures of one test, oldest first, with the pass that cleared them. Those that are still open come last."""
    failures: list[RunFact] = []
    in_part: dict[UUID, list[Outcome]] = defaultdict(list)
    for run in runs:
        if run.verdict is Verdict.FAILED:
            failures.append(run)
            continue
        passed, cleared, still_open = run.outcome, list[RunFact](), list[RunFact]()
        for one in failures:
            (cleared if is_cleared(one.outcome, [*in_part[one.id], passed]) else still_open).append(one)
            if one.period and run.period and one.period.overlaps(run.period):
                in_part[one.id].append(passed)
        failures = still_open
        if cleared:
            yield cleared, run
    if failures:
        yield failures, None


def after_failures(
    test: str, changes: Sequence[BasisChange], runs: Iterable[RunFact], same_evidence: Callable[[UUID, UUID], bool]
) -> Iterator[Observation]:
    """Observations on what was done to a test between the request of a failed run and the pass that cleared it."""
    told: set[BasisChange] = set()  # The stretches of two periods may overlap.
    for failures, run in stretches_of_failure(runs):
        since, until = failures[0].requested_at, run.requested_at if run else None
        between = [one for one in changes if since < one.time <= (until or one.time)]
        for change in (one for one in between if one not in told):
            for kind, said in _accounts(change):
                yield of_change(change, kind, f"After {test} failed, {said}", run=failures[0].id)
        told.update(between)
        # Another schedule does not explain another verdict.
        if run and not any(one.time > failures[-1].requested_at and one.part != "schedule" for one in between):
            yield from _rerun(test, failures, run, same_evidence)


def _accounts(change: BasisChange) -> Iterator[tuple[ObservationKind, str]]:
    changed, unmapped = ObservationKind.CHANGED_AFTER_FAILURE, ObservationKind.UNMAPPED_AFTER_FAILURE
    if change.part == "source":
        yield changed, f"the settings of the Source {change.name} changed."
    elif change.part != "definition":
        yield changed, change.words[0].lower() + change.words[1:]
    elif fields := [name for name in change.fields if name not in _MAPPING]:
        named = [name for name in fields if name != "procedure_confirmed"] or fields
        yield changed, f"its definition changed ({', '.join(map(change.name_of, named))}).{_criteria(change)}"
    if change.part == "definition" and "archived" in change.fields:
        yield unmapped, "it was archived."
    elif change.unmapped:
        yield unmapped, f"it was unmapped from {', '.join(change.unmapped)}."


def _criteria(change: BasisChange) -> str:
    """Code cannot tell whether the Pass Criteria were loosened, so the reader gets the old and the new wording."""
    worded = (one for one in change.differences if one.field == "pass_criteria")
    return "".join(f' The Pass Criteria were "{one.before}" and are "{one.after}"' for one in worded)


def _rerun(
    test: str, failures: Sequence[RunFact], passed: RunFact, same_evidence: Callable[[UUID, UUID], bool]
) -> Iterator[Observation]:
    tries = sum(passed.ended_at - failure.ended_at < _SOON_AFTER for failure in failures)
    if same_evidence(failures[-1].id, passed.id):
        said = f"{test} failed, and then passed with the same definition on the same evidence."
    elif tries >= _MANY_TRIES:
        said = f"{test} failed {tries} times within a day, and then passed."
    else:
        return
    yield Observation(
        kind=ObservationKind.RERUN_UNTIL_GREEN,
        time=passed.ended_at,
        message=said,
        actor=str(passed.triggered_by),
        test=test,
        run=passed.id,
    )
