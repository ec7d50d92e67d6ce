"""The two ways in which `apply` and `run` reach Tieout: in this process, or over the API."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol
from uuid import UUID

from application.controls.schemas import ControlSummary, RequirementSummary
from application.conversations.set_runs.schemas import Estimate, RunOfSet
from application.manifest.schemas import Applied, DryRun, Manifest
from application.operations.commands import catch_up_views
from application.runs.schemas import Report, RunOptions
from tieout.bootstrap import open_services
from tieout.cli.local_client import LocalClient
from tieout.cli.session import opened
from tieout.cli.set_output import SetReport
from tieout.settings import Settings


class Client(Protocol):
    def apply(self, content: Manifest) -> Applied: ...

    def dry_run(self, content: Manifest, credentials: bool) -> DryRun: ...

    def run(self, system: UUID, codes: Sequence[str], options: RunOptions) -> list[Report]:
        """Returns once each run has ended and any failure has been applied to its Controls."""

    def preview_set(self, system: UUID, code: str, asked: RunOfSet) -> Estimate: ...

    def run_sets(self, system: UUID, asked: Sequence[tuple[str, RunOfSet]]) -> list[SetReport]:
        """Returns a report for each set run, followed by those of the follow-up runs that it triggered."""

    def statuses(self, system: UUID) -> tuple[list[ControlSummary], list[RequirementSummary]]: ...


@contextmanager
def connect(
    settings: Settings, server: str | None, *, will_query: bool = False, will_save: bool = True
) -> Iterator[Client]:
    if server:
        from tieout.cli.remote_client import RemoteClient

        yield RemoteClient(server)
        return
    with (opened if will_save else open_services)(settings) as services:
        if will_query:
            services.sql.prepare()
        catch_up_views(services.app)
        yield LocalClient(services, settings.worker_concurrency)
