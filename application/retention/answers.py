"""What erasure has to know about judged items, and about people's answers to them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from uuid import UUID

from application.examiner.each.recorded import judged_items
from application.judgements.checks import judged_checks
from application.read_context import ReadContext
from application.retention.inventory import Other, RunContent, Upload
from application.retention.queries import retention_of
from domain.judgements.judgement import JudgedItem
from domain.judgements.settlement import ItemAnswer, SettledContent
from domain.retention.retention import Erased, Hold
from domain.runs.finding import EachResult
from domain.shared.event import Reference
from domain.sources.snapshot import File


class PeoplesAnswers:
    """The events of settlements. Their fate is known only after all runs, since a later run may have used one."""

    def __init__(self, ctx: ReadContext) -> None:
        self.all: list[Other] = []
        self._ctx = ctx
        self._retention = retention_of(ctx)
        self._users: dict[UUID, set[UUID]] = defaultdict(set)
        self._used_in: dict[Reference | None, set[UUID]] = {}
        self._erased_items: set[str] = set()
        self._other_items: set[str] = set()
        self._runs_without_items: set[UUID] = set()

    def takes(self, user: RunContent | Upload | Other) -> bool:
        """Pass it the whole inventory. True for an event of a settlement."""
        if isinstance(user, Other) and user.settles:
            self.all.append(user)
            return True
        if isinstance(user, RunContent):
            for result in (one for one in _results(user) if one.settled):
                if result.judgements not in self._used_in:
                    used = {item.settlement for item in _items(self._ctx, [result]) if item.settlement}
                    self._used_in[result.judgements] = used
                for settlement in self._used_in[result.judgements]:
                    self._users[settlement].add(user.id)
        return False

    def hold_on(self, answer: Other) -> Hold | None:
        """On its AI System, its run, the person who acted, or a later run that used it."""
        users = self._users[answer.recorded.subject]
        return self._retention.hold_on(answer.recorded.ai_system, answer.settles, answer.person, *users)

    def is_left_over(self, answer: Other, going: Collection[UUID] = ()) -> bool:
        """Its run and each run that used it are erased, or `going`, and no hold keeps it."""
        is_gone = answer.settles in going or (answer.settles and self._ctx.find(Erased, Erased.id_of(answer.settles)))
        return bool(is_gone) and self._users[answer.recorded.subject] <= set(going) and not self.hold_on(answer)

    def note_erasure(self, run: RunContent, paths: Collection[str], *, of_its_report: bool) -> None:
        """These files of the run are being erased. A judged file goes alone, and a row with any file of the run."""
        results = list(_results(run))
        if not results or any(judged_items(self._ctx.contents, one) is None for one in results):
            self._runs_without_items.add(run.id)
        for result in results if of_its_report else ():
            for one in _items(self._ctx, [result]):
                (self._erased_items if result.rows or not paths or one.file in paths else self._other_items).add(
                    one.item
                )

    def of_erased_items(self) -> set[UUID]:
        """The settlements that go with the noted erasures. So does one whose file no report names any more."""
        found = set()
        for answer in self.all:
            if isinstance(event := answer.recorded.data, ItemAnswer):
                content = self._ctx.content(event.item)
                item = content and SettledContent.model_validate_json(content).item
                if item in self._erased_items or (
                    event.run in self._runs_without_items and item not in self._other_items
                ):
                    found.add(answer.recorded.subject)
        return found


def has_judged(ctx: ReadContext, run: RunContent, files: Sequence[File]) -> bool:
    """A file with no text is not among those that a report covers, and may still be an item that a person settled."""
    unread = {file.path for file in files if file.text is None}
    of_files = [result for result in _results(run) if result.path] if unread else []
    return any(item.file in unread for item in _items(ctx, of_files))


def _results(run: RunContent) -> Iterator[EachResult]:
    return (check.result for report in run.examinations for check in judged_checks(report))


def _items(ctx: ReadContext, results: Sequence[EachResult]) -> Iterator[JudgedItem]:
    return (item for result in results for item in judged_items(ctx.contents, result) or ())
