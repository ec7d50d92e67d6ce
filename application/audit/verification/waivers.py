"""Verifying that each waiver which a run recorded was properly granted, and was in force when the run was requested."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import cast
from uuid import UUID

from application.ports.stores import Contents
from domain.exceptions.acceptance import Acceptance, Covered
from domain.exceptions.waiver import Waiver, WaiverApproved, WaiverEvent, Waivers
from domain.identity.organization import OrganizationCreated, SettingsChanged
from domain.inspections.base import Test
from domain.runs.run import Run
from domain.shared.event import Recorded, fold_event

IN_FLIGHT = timedelta(minutes=1)
"""A command reads before it saves, so it cannot know of a change that was saved this shortly before."""


class RecordedWaivers:
    """Pass the events to `see` in log order."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._of_tests: dict[UUID, Waivers] = {}
        self._four_eyes_since: datetime | None = None
        self._approved_alone: set[UUID] = set()

    def see(self, recorded: Recorded) -> None:
        event, since = recorded.data, self._four_eyes_since
        if isinstance(event, OrganizationCreated | SettingsChanged):
            self._four_eyes_since = (since or recorded.time) if event.settings.four_eyes else None
        elif isinstance(event, WaiverEvent):
            waivers = cast(Waivers, fold_event(self._of_tests.get(recorded.subject), recorded))
            self._of_tests[recorded.subject], waiver = waivers, waivers.all[event.waiver]
            is_alone = isinstance(event, WaiverApproved) and waiver.approved_by == waiver.requested_by
            if is_alone and since and recorded.time - since > IN_FLIGHT:
                self._approved_alone.add(waiver.id)

    def problems(self, run: Run) -> Iterator[str]:
        """Call it at the run's request."""
        for id_, waiver in self._of(run).items():
            if waiver is None or waiver.approved_at is None:
                yield f"It records the waiver {id_}, and no event says that its test had such a waiver approved."
            elif id_ in self._approved_alone:
                yield f"It records the waiver {id_}, which under four-eyes no second person approved."
            elif run.requested_at > min(waiver.request.until, (waiver.closed_at or run.requested_at) + IN_FLIGHT):
                yield f"It records the waiver {id_}, which was no longer in force."

    def acceptance(self, run: Run) -> tuple[Acceptance, set[UUID]]:
        """What the run's waivers cover, and those of them whose content is not here."""
        known = {id_: waiver.request.covers for id_, waiver in self._of(run).items() if waiver}
        contents = dict(zip(known, self._contents.get(list(known.values())), strict=True))
        covered = {id_: Covered.model_validate_json(content) for id_, content in contents.items() if content}
        return Acceptance(covered), known.keys() - covered.keys()

    def _of(self, run: Run) -> dict[UUID, Waiver | None]:
        waivers = self._of_tests.get(Waivers.id_of(Test.id_of(run.ai_system, run.request.test or "")))
        return {id_: waivers.all.get(id_) if waivers else None for id_ in run.request.waivers}
