"""What erasure has to know about judged items, and about people's answers to them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from uuid import UUID

from application.examiner.each.recorded import judged_items
from application.judgements.checks import judged_checks
from application.read_context import ReadContext
from application.retention.inventory import Other, RunContent, Upload
from application.retention.queries import retention_of
from domain.judgements.judgement import JudgedItem
from domain.retention.retention import Erased, Hold
from domain.runs.finding import EachResult
from domain.sources.snapshot import File


class PeoplesAnswers:
    """The events of settlements. Their fate is known only after all runs, since a later run may have used one."""

    def __init__(self, ctx: ReadContext) -> None:
        self.all: list[Other] = []
        self._ctx = ctx
        self._retention = retention_of(ctx)
        self._held_users: dict[UUID, list[UUID]] = defaultdict(list)

    def takes(self, user: RunContent | Upload | Other) -> bool:
        """Pass it the whole inventory. True for an event of a settlement."""
        if isinstance(user, Other) and user.settles:
            self.all.append(user)
            return True
        if isinstance(user, RunContent) and self._retention.hold_on(user.id):
            for item in _items(self._ctx, [result for result in _results(user) if result.settled]):
                if item.settlement:
                    self._held_users[item.settlement].append(user.id)
        return False

    def hold_on(self, answer: Other) -> Hold | None:
        """On its AI System, its run, the person who acted, or a later run that used it."""
        users = self._held_users[answer.recorded.subject]
        return self._retention.hold_on(answer.recorded.ai_system, answer.settles, answer.person, *users)

    def is_left_over(self, answer: Other) -> bool:
        """Its run is erased, and no hold keeps it any more. It goes with the next erasure."""
        is_erased = answer.settles and self._ctx.find(Erased, Erased.id_of(answer.settles))
        return bool(is_erased) and not self.hold_on(answer)


def has_judged(ctx: ReadContext, run: RunContent, files: Sequence[File]) -> bool:
    """A file with no text is not among those that a report covers, and may still be an item that a person settled."""
    unread = {file.path for file in files if file.text is None}
    of_files = [result for result in _results(run) if result.path] if unread else []
    return any(item.file in unread for item in _items(ctx, of_files))


def _results(run: RunContent) -> Iterator[EachResult]:
    return (check.result for report in run.examinations for check in judged_checks(report))


def _items(ctx: ReadContext, results: Sequence[EachResult]) -> Iterator[JudgedItem]:
    return (item for result in results for item in judged_items(ctx.contents, result) or ())
