"""Verifying that the definition which a run recorded is the one that the log has for that version of its test."""

from datetime import datetime
from uuid import UUID

from application.audit.verification.result import Verification, place_of_run, run_in_words
from application.audit.verification.waivers import IN_FLIGHT
from domain.inspections.base import Test, TestCreated, TestEdited
from domain.inspections.definition import Definition
from domain.runs.run import Run
from domain.shared.event import Recorded


class RecordedDefinitions:
    """Pass the events to `see` in log order."""

    def __init__(self, result: Verification) -> None:
        self._result = result
        self._definitions: dict[tuple[UUID, int], Definition] = {}
        self._replaced_at: dict[tuple[UUID, int], datetime] = {}

    def see(self, recorded: Recorded) -> None:
        if isinstance(event := recorded.data, TestCreated):
            self._definitions[recorded.subject, 1] = event.definition
        elif isinstance(event, TestEdited):
            self._definitions[recorded.subject, event.definition_version] = event.definition
            self._replaced_at[recorded.subject, event.definition_version - 1] = recorded.time

    def check(self, run: Run) -> None:
        """Call it at the run's request. A draft may have any definition."""
        if run.request.draft:
            return
        code, version = run.request.test, run.request.definition_version
        if code is None or version is None:
            self._fail(run, "It is no draft, and names no test or no version.")
            return
        key = Test.id_of(run.ai_system, code), version
        if (definition := self._definitions.get(key)) is None:
            if self._result.complete:
                self._fail(run, f"Before its request, no event gave its test version {version}.")
            else:
                self._result.warn(f"This bundle lacks version {version} of {code}, so no run was compared with it.")
        elif changed := run.request.definition.changes_from(definition):
            self._fail(run, f"Its definition differs from version {version} of its test, in: {', '.join(changed)}.")
        elif run.requested_at - self._replaced_at.get(key, run.requested_at) > IN_FLIGHT:
            # No failure: an edit that was slow to save, or a clock that was wrong, leaves the same trace.
            said = f"used version {version} of its test, which version {version + 1} had replaced"
            self._result.warn(f"The run {run.id} {run_in_words(run)} {said}.")

    def _fail(self, run: Run, problem: str) -> None:
        self._result.fail("tampered", place_of_run(run, run.requested_seq), problem)
