"""What erasure has to know about waivers. The key that one covers is evidence of the runs that saw its exception."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from application.retention.inventory import Other, RunContent, Upload
from domain.runs.finding import accepted_by


class WaivedKeys:
    def __init__(self) -> None:
        self._seen_by: dict[str, set[UUID]] = defaultdict(set)
        self._recorded_by: dict[str, set[UUID]] = defaultdict(set)
        self._retained: set[UUID] = set()

    def see(self, user: RunContent | Upload | Other) -> None:
        """Pass it the whole inventory."""
        if isinstance(user, Other) and user.waiver:
            self._seen_by[user.waiver.covers.id].add(user.waiver.run)
        elif isinstance(user, RunContent):
            self._retained.update([user.id] * bool(user.examinations))
            applied = {waiver for report in user.examinations for waiver in accepted_by(report.findings)}
            for waiver, content in user.waived.items():
                self._recorded_by[content].add(user.id)
                self._seen_by[content].update([user.id] * (waiver in applied))

    def going_with(self, runs: Collection[UUID]) -> dict[str, set[UUID]]:
        """The keys that are erased with these runs' reports, each with the runs that need it to be verified."""
        # Once the runs that saw it are gone, nothing says which file it came from, so any run that recorded it counts.
        tied = {key: seen_by & self._retained or self._recorded_by[key] for key, seen_by in self._seen_by.items()}
        return {key: self._recorded_by[key] for key, tied_to in tied.items() if not tied_to.isdisjoint(runs)}
