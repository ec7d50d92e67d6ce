"""The `each` checks of a report. They and their items are numbered, so that an address needs no item's digest."""

from collections.abc import Iterator
from dataclasses import dataclass

from application.examiner.each.recorded import judged_items
from application.read_context import ReadContext
from domain.judgements.judgement import Answer, JudgedItem
from domain.runs.finding import EachResult
from domain.runs.report import ExaminationBody
from domain.shared.errors import NotFound
from domain.shared.event import Reference


@dataclass(frozen=True)
class JudgedCheck:
    number: int
    first: int
    """The number of its first item."""
    criterion: str
    result: EachResult
    judgements: Reference

    @property
    def size(self) -> int:
        return (self.result.sampled or self.result.population or 0) + self.result.carried

    @property
    def counts(self) -> dict[Answer, int]:
        no, unsure = self.result.exceptions or 0, self.result.unsure or 0
        return {Answer.NO: no, Answer.UNSURE: unsure, Answer.YES: self.size - no - unsure}

    def numbers(self, answer: Answer | None = None) -> range:
        """Of its items, or of those with this answer. They are retained in the order of their answers."""
        if answer is None:
            return range(self.first, self.first + self.size)
        start = self.first + sum(self.counts[before] for before in list(Answer)[: list(Answer).index(answer)])
        return range(start, start + self.counts[answer])

    def items(self, ctx: ReadContext) -> dict[int, JudgedItem]:
        if (found := judged_items(ctx.contents, self.result)) is None:
            raise NotFound("The judged items of this run have been erased.")
        return dict(enumerate(found, self.first))


def judged_checks(report: ExaminationBody) -> list[JudgedCheck]:
    """Those of the findings first, and then those that the agent replaced or that the second examiner saw."""
    found: dict[Reference, JudgedCheck] = {}
    first = 1
    for criterion, result in _each_results(report):
        if result.judgements and result.judgements not in found:
            found[result.judgements] = check = JudgedCheck(len(found) + 1, first, criterion, result, result.judgements)
            first += check.size
    return list(found.values())


def _each_results(report: ExaminationBody) -> Iterator[tuple[str, EachResult]]:
    earlier = [finding for look in report.review.rounds for finding in look.findings] if report.review else []
    results = [(one.criterion, result) for one in report.findings for result in one.evidence]
    results += [(one.criterion, result) for one in report.findings for result in one.replaced]
    results += [(one.criterion, result) for one in earlier for result in (*one.evidence, *one.replaced)]
    return ((criterion, result) for criterion, result in results if isinstance(result, EachResult))
