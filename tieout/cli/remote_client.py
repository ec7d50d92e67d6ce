"""The commands that take `--server`, over the API."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import quote, urlencode
from uuid import UUID, uuid4

import httpx2
from pydantic import BaseModel, ValidationError
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from adapters.retries import TransientError
from application.ai_systems.schemas import AISystemView
from application.assistant.schemas import ExchangeView, ProposalView, Question
from application.controls.schemas import ControlSummary, RequirementSummary
from application.conversations.set_runs.schemas import Estimate, ResultView, RunOfSet, SetRunView
from application.judgements.schemas import (
    ItemView,
    NewSettlement,
    RunProgress,
    SettlementDecision,
    SettlementView,
    WholeItem,
)
from application.manifest.draft_schemas import DraftPlan, Drafts
from application.manifest.schemas import Applied, DryRun, Manifest
from application.runs.schemas import Report, RunOptions, RunView
from application.shared.paging import Page
from domain.judgements.judgement import Answer
from domain.runs.run import RunStatus
from domain.shared.errors import Invalid, Unavailable
from domain.shared.text import count
from tieout.cli.set_output import SetReport
from tieout.cli.terminal import tell

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

_SERVER_RESTART_SECONDS = 30
_STORING_SECONDS = 600
_PROGRESS_AFTER_PAUSE_SECONDS = 0.5
_NO_SUCH_ROUTE = "The routes are in /openapi.json."


def _query(**given: object) -> str:
    return urlencode({name: value for name, value in given.items() if value is not None})


class RemoteClient:
    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/").removesuffix("/api/v1")
        self._token = os.environ.get("TIEOUT_TOKEN", "").strip()
        if not self._token.isascii() or not self._token.isprintable() or not self._token:
            raise Invalid(
                "Set this to an API token of the server. `tieout token create`, there, makes one.", "TIEOUT_TOKEN"
            )
        if not self.url.startswith(("http://", "https://")):
            raise Invalid("Give an address that starts with http:// or https://.", "--server")
        self._http = httpx2.Client(timeout=60)
        self._reached = False

    def apply(self, content: Manifest) -> Applied:
        return self.call(Applied, "POST", "/apply", content.model_dump(mode="json", exclude_unset=True))

    def dry_run(self, content: Manifest, credentials: bool) -> DryRun:
        route = f"/apply/dry-run?{_query(credentials=credentials)}"
        return self.call(DryRun, "POST", route, content.model_dump(mode="json", exclude_unset=True))

    def plan_drafts(self, content: Manifest) -> DraftPlan:
        return self.call(DraftPlan, "POST", "/drafts/plan", content.model_dump(mode="json", exclude_unset=True))

    def run_drafts(self, system: UUID, archive: bytes) -> list[Report]:
        self._http.timeout = httpx2.Timeout(60, read=_STORING_SECONDS)
        return self._reports_of(self.call(Drafts, "POST", f"/ai-systems/{system}/drafts", archive).runs)

    def run(self, system: UUID, codes: Sequence[str], options: RunOptions) -> list[Report]:
        routes = (f"/ai-systems/{system}/tests/{quote(code, safe='')}/runs" for code in codes)
        # A server of an earlier release refuses an option that it does not know, even as null.
        body = options.model_dump(mode="json", exclude_none=True)
        return self._reports_of([self.call(RunView, "POST", route, body) for route in routes])

    def _reports_of(self, requested: Sequence[RunView]) -> list[Report]:
        for run in requested:
            shown, pause, told = None, 0.05, set[str]()
            while not run.settled:
                if run.status != shown:
                    tell(f"{run.test or run.name}: {(shown := run.status)}")
                if run.status is RunStatus.RUNNING and pause > _PROGRESS_AFTER_PAUSE_SECONDS:
                    for line in (one for one in self._judging(run.id) if one not in told):
                        told.add(line)
                        tell(f"{run.test or run.name}: {line}")
                time.sleep(pause := min(pause * 1.5, 2))
                run = self.call(RunView, "GET", f"/runs/{run.id}")
        return [self.call(Report, "GET", f"/runs/{run.id}/report") for run in requested]

    def _judging(self, run: UUID) -> list[str]:
        # A server of an earlier release has no such route.
        with suppress(Invalid):
            if now := self.call(RunProgress, "GET", f"/runs/{run}/progress").judging:
                items, expected = count(now.items, "item"), now.expected
                cost = "" if now.expected_cost is None else f", {now.expected_cost:.2f} {now.currency}"
                start = f"judging {items} with {now.model}: expect about {count(expected.calls, 'call')}"
                return [f"{start} and {expected.tokens:,} tokens{cost}", f"judged {now.done:,} of {items}"]
        return []

    def preview_set(self, system: UUID, code: str, asked: RunOfSet) -> Estimate:
        route = f"/ai-systems/{system}/test-sets/{code}/runs/preview"
        return self.call(Estimate, "POST", route, asked.model_dump(mode="json"))

    def run_sets(self, system: UUID, asked: Sequence[tuple[str, RunOfSet]]) -> list[SetReport]:
        routes = ((f"/ai-systems/{system}/test-sets/{code}/runs", one.model_dump(mode="json")) for code, one in asked)
        waiting, done = [self.call(SetRunView, "POST", *route).id for route in routes], []
        while waiting:
            route, pause = f"/set-runs/{waiting.pop(0)}", 0.05
            while (run := self.call(SetRunView, "GET", route)).ended_at is None:
                time.sleep(pause := min(pause * 1.5, 2))
            done.append(SetReport(**dict(run), tests=self.all(Page[ResultView], f"{route}/results")))
            waiting[:0] = filter(None, [run.followed_by])
        return done

    def statuses(self, system: UUID) -> tuple[list[ControlSummary], list[RequirementSummary]]:
        return (
            self.all(Page[ControlSummary], f"/ai-systems/{system}/controls"),
            self.all(Page[RequirementSummary], f"/ai-systems/{system}/requirements"),
        )

    def ai_systems(self) -> list[AISystemView]:
        return self.all(Page[AISystemView], "/ai-systems")

    def ask(self, system: UUID, question: Question) -> ExchangeView:
        self._http.timeout = httpx2.Timeout(60, read=None)  # The server enforces its own time limit.
        return self.call(ExchangeView, "POST", f"/ai-systems/{system}/questions", question.model_dump(mode="json"))

    def open_proposals(self, system: UUID) -> list[ProposalView]:
        return self.all(Page[ProposalView], f"/ai-systems/{system}/proposals", "&state=open")

    def decide(self, system: UUID, proposal: UUID, approved: bool) -> ProposalView:
        route = f"/ai-systems/{system}/proposals/{proposal}/{'approve' if approved else 'reject'}"
        return self.call(ProposalView, "POST", route)

    def items(self, run: UUID, answer: Answer | None, trial: int | None) -> list[ItemView]:
        return self.all(Page[ItemView], f"/runs/{run}/items", f"&{_query(answer=answer, trial=trial)}")

    def item(self, run: UUID, number: int, trial: int | None) -> WholeItem:
        return self.call(WholeItem, "GET", f"/runs/{run}/items/{number}?{_query(trial=trial)}")

    def settle(self, run: UUID, number: int, trial: int | None, new: NewSettlement) -> SettlementView:
        route = f"/runs/{run}/items/{number}/settlement?{_query(trial=trial)}"
        return self.call(SettlementView, "POST", route, new.model_dump())

    def settlements(self, system: UUID, waiting: bool) -> list[SettlementView]:
        return self.all(Page[SettlementView], f"/ai-systems/{system}/settlements", f"&{_query(waiting=waiting)}")

    def act_on(self, settlement: UUID, action: str, decision: SettlementDecision) -> SettlementView:
        return self.call(SettlementView, "POST", f"/settlements/{settlement}/{action}", decision.model_dump())

    def all(self, kind: type[Page[M]], route: str, query: str = "") -> list[M]:
        pages = [self.call(kind, "GET", f"{route}?limit=1000{query}")]
        while pages[-1].next:
            pages.append(self.call(kind, "GET", f"{route}?limit=1000{query}&cursor={pages[-1].next}"))
        return [item for page in pages for item in page.items]

    def call(self, kind: type[M], method: str, route: str, body: Any = None) -> M:
        return self._read(kind.model_validate_json, method, route, body)

    def _read(self, parse: Callable[[bytes], T], method: str, route: str, body: Any = None) -> T:
        """Retry while a server that has answered before restarts. The idempotency key makes that safe."""
        headers = {"Authorization": f"Bearer {self._token}", "Idempotency-Key": str(uuid4()), "User-Agent": "tieout"}
        retrying = Retrying(
            retry=retry_if_exception_type(TransientError),
            wait=wait_fixed(1),
            stop=stop_after_delay(_SERVER_RESTART_SECONDS if self._reached else 0),
            reraise=True,
        )
        try:
            response = retrying(self._send, method, route, body, headers)
        except TransientError as error:
            raise Unavailable(f"The server at {self.url} cannot be reached: {error}.") from None
        try:
            if response.is_success:
                return parse(response.content)
            problem = response.json()
            first = problem["errors"][0] if problem["errors"] else {"message": problem["detail"], "field": ()}
        except (ValidationError, ValueError, KeyError, TypeError):
            raise Invalid(f"{self.url} answered {response.status_code}, and not as Tieout does.", "--server") from None
        if response.status_code in (404, 405) and first["message"].endswith(_NO_SUCH_ROUTE):
            raise Invalid(
                f"The server at {self.url} has no route {method} {route.partition('?')[0]}. "
                "If that address is right, the server is of an earlier release, and has to be upgraded for this."
            )
        raise (Unavailable if response.is_server_error else Invalid)(first["message"], *first["field"])

    def _send(self, method: str, route: str, body: Any, headers: dict[str, str]) -> httpx2.Response:
        content: dict[str, Any] = {"content" if isinstance(body, bytes) else "json": body}
        try:
            response = self._http.request(method, f"{self.url}/api/v1{route}", headers=headers, **content)
        except (httpx2.TransportError, httpx2.InvalidURL) as error:
            raise TransientError(str(error) or type(error).__name__) from None
        self._reached = True
        if response.status_code in (502, 503, 504):
            raise TransientError(f"it answers {response.status_code}")
        return response
