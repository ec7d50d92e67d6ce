"""Controls and their Reviews on a server."""

from urllib.parse import quote
from uuid import UUID

from application.controls.schemas import ControlSummary, ControlView, ReviewDecision
from application.reviews.schemas import NewReview, ReviewDetail, ReviewView
from application.shared.paging import Page
from domain.controls.review import ReviewState
from tieout.cli.remote_client import RemoteClient


def _route(system: UUID, code: str | None) -> str:
    of_control = "" if code is None else f"/controls/{quote(code, safe='')}"
    return f"/ai-systems/{system}{of_control}/reviews"


class RemoteReviews(RemoteClient):
    def controls(self, system: UUID) -> list[ControlSummary]:
        return self.all(Page[ControlSummary], f"/ai-systems/{system}/controls")

    def reviews(self, system: UUID, code: str | None, state: ReviewState | None) -> list[ReviewView]:
        return self.all(Page[ReviewView], _route(system, code), f"&state={state}" if state else "")

    def review(self, system: UUID, code: str, review: UUID) -> ReviewDetail:
        return self.call(ReviewDetail, "GET", f"{_route(system, code)}/{review}")

    def attachment(self, system: UUID, code: str, review: UUID, number: int) -> bytes:
        return self._read(bytes, "GET", f"{_route(system, code)}/{review}/attachments/{number}")

    def request_review(self, system: UUID, code: str, new: NewReview) -> ReviewView:
        return self.call(ReviewView, "POST", _route(system, code), new.model_dump(mode="json"))

    def close_review(self, system: UUID, code: str, review: UUID, action: str, decision: ReviewDecision) -> ControlView:
        return self.call(ControlView, "POST", f"{_route(system, code)}/{review}/{action}", decision.model_dump())
