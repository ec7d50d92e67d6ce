"""The second half of a verification: whether the signed events agree with their evidence and with the rules."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import cast
from uuid import UUID

from pydantic import ValidationError

from application.audit.bundle.contents import EventContent, EventContents
from application.audit.verification.definitions import RecordedDefinitions
from application.audit.verification.effects import Effects
from application.audit.verification.reperform import CheckEngine, Reperformer
from application.audit.verification.result import Broken, FailureKind, Verification, place_of_run, run_in_words
from application.audit.verification.settlements import Settlements
from application.audit.verification.verdicts import ending_problems
from application.audit.verification.waivers import RecordedWaivers
from application.ports.blob import Blob
from domain.audit.signed_note import origin_of
from domain.cloudevent import decode, type_mark
from domain.conversations.grading import GRADING_VERSION, KNOWN_RULES, Conversed, Grade, regraded
from domain.conversations.set_run import ResultRecorded
from domain.retention.retention import ContentErased, RunErased
from domain.runs.run import Run, RunEvent
from domain.shared.event import Recorded, Reference, fold_event

Lines = Callable[[], Iterable[tuple[int, bytes]]]
"""Returns a new iterable of (`seq`, line) on each call."""
Salted = Callable[[Reference], tuple[str, tuple[bytes, Blob] | None]]
"""Returns a content's location, and its salt and bytes if present. This, or reading them, may raise Broken."""

_ERASURES = (type_mark(ContentErased), type_mark(RunErased))


class Replay:
    def __init__(self, lines: Lines, salted: Salted, engine: CheckEngine, result: Verification) -> None:
        self.seen: set[str] = set()
        self.last_time: datetime | None = None
        self._lines = lines
        self._salted = salted
        self._result = result
        self._erased: dict[str | UUID, datetime] = {}
        self._runs: dict[UUID, Run] = {}
        self._event_contents = EventContents(self, self._erased.__contains__)
        self._settlements = Settlements(self)
        self._waivers = RecordedWaivers(self)
        self._reperformer = Reperformer(engine, self._event_contents, self._settlements, self._waivers, result)
        self._effects = Effects(result)
        self._definitions = RecordedDefinitions(result)

    def through(
        self, is_due: Callable[[Run], bool], more: Callable[[Recorded], Iterable[EventContent]] | None = None
    ) -> None:
        """`is_due` says whether a failed run must have been applied by now. `more` adds content to check."""
        self._find_erasures()
        for seq, line in self._lines():
            try:
                recorded = decode(line)
                if (recorded.seq, origin_of(recorded.organization)) != (seq, self._result.origin):
                    raise Broken(f"event {seq}", "It has another number, or is of another organization.")
                self._see(recorded)
                for content_item in more(recorded) if more else ():
                    self._require(content_item)
            except (ValidationError, ValueError, KeyError, TypeError, AttributeError) as error:
                raise Broken(f"event {seq}", "It or its content is not as Tieout writes it.") from error
        self._effects.finish()
        for run in self._effects.awaited.values():
            said = f"The failed run {run.id} {run_in_words(run)} has not had its effect on Controls"
            if is_due(run):
                self._result.fail("effect_missing", f"event {run.ended_seq}", f"{said}.")
            else:
                self._result.warn(f"{said} yet. It has only just ended.")

    def get(self, references: Sequence[Reference]) -> Iterator[bytes | None]:
        return (None if content is None else content.read() for content in self.open(references))

    def open(self, references: Sequence[Reference]) -> Iterator[Blob | None]:
        """Missing content is reported here, so that no check is skipped silently."""
        for reference in references:
            content = None
            with suppress(Broken):
                content = self._content(reference)[1]
            if content is None:
                self._require(EventContent(reference, "a file that a check reads"))
            yield content

    def _content(self, reference: Reference) -> tuple[str, Blob | None]:
        where, salted = self._salted(reference)
        if salted is None:
            return where, None
        salt, content = salted
        if content.sha256(salt) != reference.sha256:
            raise Broken(where, "Its digest is not the one in the log.")
        return where, content

    def _find_erasures(self) -> None:
        for _, line in self._lines():
            if _ERASURES[0] in line or _ERASURES[1] in line:
                event = (recorded := decode(line)).data
                if isinstance(event, ContentErased | RunErased):
                    erased = event.ids if isinstance(event, ContentErased) else [event.run]
                    self._erased.update(dict.fromkeys(erased, recorded.time))

    def _see(self, recorded: Recorded) -> None:
        self._result.events += 1
        self.last_time = recorded.time
        for content_item in self._event_contents.of(recorded):
            self._require(content_item)
        if isinstance(recorded.data, ResultRecorded):
            self._regrade(recorded.data, recorded.seq)
        if not isinstance(recorded.data, RunEvent):
            self._definitions.see(recorded)
            self._effects.see(recorded)
            self._settlements.see(recorded)
            self._waivers.see(recorded)
            return
        before = self._runs.pop(recorded.subject, None)
        run = cast(Run, fold_event(before, recorded))
        if before and run.trials[: len(before.trials)] != before.trials:
            self._result.fail("tampered", f"event {recorded.seq}", "It leaves out trials that were recorded before.")
        if before is None:
            self._definitions.check(run)
            for problem in self._waivers.problems(run):
                self._result.fail("tampered", place_of_run(run, recorded.seq), problem)
        if run.end is None:
            self._runs[run.id] = run
            return
        for problem in ending_problems(run):
            self._result.fail("tampered", place_of_run(run, recorded.seq), problem)
        if run.failure:
            self._effects.awaited[run.id] = run
        if run.id in self._erased:
            self._result.note_erased(f"The content of the run {run.id}", self._erased[run.id])
        else:
            self._reperformer.run(run)

    def _regrade(self, result: ResultRecorded, seq: int) -> None:
        if (content := next(self.get([result.conversation]))) is None:
            return
        conversed = Conversed.model_validate_json(content)

        def outcome_by(rules: str) -> Grade:
            checks = [regraded(one, conversed.scene, rules) for one in conversed.checks]
            return conversed.model_copy(update={"checks": checks}).outcome

        self._result.conversations += 1
        if (again := outcome_by(conversed.rules)) is not result.outcome:
            kind: FailureKind = "tampered" if conversed.rules in KNOWN_RULES else "not_reproducible"
            self._result.fail(kind, f"event {seq}", f"Its conversation grades as {again}, not {result.outcome}.")
        elif again is Grade.PASSED and conversed.rules != GRADING_VERSION and outcome_by(GRADING_VERSION) is not again:
            self._result.warn(f"A pass of {result.set} ({result.name}) by earlier rules is open to doubt by today's.")

    def _require(self, content_item: EventContent) -> None:
        if (id_ := content_item.reference.id) in self.seen:
            return
        self.seen.add(id_)
        try:
            where, content = self._content(content_item.reference)
            if content is not None:
                self._result.files += 1
            elif id_ in self._erased:
                self._result.note_erased(content_item.name, self._erased[id_])
            else:
                raise Broken(where, "It is missing, and no event says that it was erased.")
        except Broken as broken:
            self._result.fail("tampered", f"{broken.failure.where} ({content_item.name})", broken.failure.message)
