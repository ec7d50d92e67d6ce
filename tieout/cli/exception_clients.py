"""The two ways in which `tieout exceptions` and `waivers` reach one AI System: in this process, or over the API."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode
from uuid import UUID

from application.actor import Actor
from application.ai_systems.queries import list_ai_systems, list_members
from application.ai_systems.schemas import Member
from application.app import Tieout
from application.assistant.choose_system import choose
from application.exceptions import commands, queries, waiver_commands, waiver_queries
from application.exceptions.schemas import (
    CommentView,
    Edited,
    ExceptionFilter,
    ExceptionsEdit,
    ExceptionView,
    NewComment,
    NewWaiver,
    WaiverDecision,
    WaiverView,
    WholeException,
)
from application.shared.paging import Page
from domain.exceptions.waiver import WaiverState
from domain.shared.errors import at
from domain.shared.window import EVERYTHING
from tieout.cli.session import acting

if TYPE_CHECKING:
    from tieout.cli.remote_client import RemoteClient


@dataclass(frozen=True)
class Local:
    app: Tieout
    actor: Actor
    system: UUID

    def members(self) -> list[Member]:
        return self.app.query(self.actor, list_members, self.system, EVERYTHING).items

    def exceptions(self, wanted: ExceptionFilter) -> list[ExceptionView]:
        return self.app.query(self.actor, queries.list_exceptions, self.system, wanted, EVERYTHING).items

    def exception(self, code: str) -> WholeException:
        return self.app.query(self.actor, queries.get_exception, self.system, code)

    def comments(self, code: str) -> list[CommentView]:
        return self.app.query(self.actor, queries.list_comments, self.system, code, EVERYTHING).items

    def edit(self, edit: ExceptionsEdit) -> Edited:
        return self.app.execute(self.actor, commands.edit_exceptions, self.system, edit)

    def comment(self, code: str, new: NewComment) -> CommentView:
        return self.app.execute(self.actor, commands.comment_on_exception, self.system, code, new)

    def request_waiver(self, code: str, new: NewWaiver) -> WaiverView:
        return self.app.execute(self.actor, waiver_commands.request_waiver, self.system, code, new)

    def waivers(self, state: WaiverState | None) -> list[WaiverView]:
        return self.app.query(self.actor, waiver_queries.list_waivers, self.system, state, EVERYTHING).items

    def act_on(self, waiver: UUID, action: str, decision: WaiverDecision) -> WaiverView:
        if action == "revoke":
            return self.app.execute(self.actor, waiver_commands.revoke_waiver, self.system, waiver, decision)
        approve = action == "approve"
        return self.app.execute(self.actor, waiver_commands.decide_waiver, self.system, waiver, approve, decision)


@dataclass(frozen=True)
class Remote:
    client: "RemoteClient"
    base: str

    def members(self) -> list[Member]:
        return self.client.all(Page[Member], f"{self.base}/members")

    def exceptions(self, wanted: ExceptionFilter) -> list[ExceptionView]:
        query = urlencode(wanted.model_dump(mode="json", exclude_none=True))
        return self.client.all(Page[ExceptionView], f"{self.base}/exceptions", f"&{query}")

    def exception(self, code: str) -> WholeException:
        return self.client.call(WholeException, "GET", self._of(code))

    def comments(self, code: str) -> list[CommentView]:
        return self.client.all(Page[CommentView], f"{self._of(code)}/comments")

    def edit(self, edit: ExceptionsEdit) -> Edited:
        body = edit.model_dump(mode="json", exclude_unset=True)
        return self.client.call(Edited, "PATCH", f"{self.base}/exceptions", body)

    def comment(self, code: str, new: NewComment) -> CommentView:
        return self.client.call(CommentView, "POST", f"{self._of(code)}/comments", new.model_dump())

    def request_waiver(self, code: str, new: NewWaiver) -> WaiverView:
        return self.client.call(WaiverView, "POST", f"{self._of(code)}/waivers", new.model_dump(mode="json"))

    def waivers(self, state: WaiverState | None) -> list[WaiverView]:
        return self.client.all(Page[WaiverView], f"{self.base}/waivers", f"&state={state}" if state else "")

    def act_on(self, waiver: UUID, action: str, decision: WaiverDecision) -> WaiverView:
        return self.client.call(WaiverView, "POST", f"{self.base}/waivers/{waiver}/{action}", decision.model_dump())

    def _of(self, code: str) -> str:
        return f"{self.base}/exceptions/{quote(code, safe='')}"


@contextmanager
def connected(ai_system: str | None, server: str | None) -> Iterator[Local | Remote]:
    if server:
        from tieout.cli.remote_client import RemoteClient

        listed = (client := RemoteClient(server)).ai_systems()
        with at("--ai-system"):
            system = choose(listed, ai_system)
        yield Remote(client, f"/ai-systems/{system}")
        return
    with acting() as (services, actor):
        listed = services.app.query(actor, list_ai_systems, EVERYTHING).items
        with at("--ai-system"):
            system = choose(listed, ai_system)
        yield Local(services.app, actor, system)
