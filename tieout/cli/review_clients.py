"""Access to Controls and their Reviews, either in this process or over the API."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol
from uuid import UUID

from application.actor import Actor
from application.ai_systems import queries as system_queries
from application.ai_systems.schemas import AISystemView
from application.assistant.choose_system import choose
from application.controls import queries as control_queries
from application.controls.schemas import ControlSummary, ControlView, ReviewDecision
from application.reviews import commands, queries
from application.reviews.schemas import NewReview, ReviewDetail, ReviewView
from application.services import Services
from domain.controls.review import ReviewState
from domain.shared.errors import at
from domain.shared.window import EVERYTHING
from tieout.cli.session import acting


class Reviews(Protocol):
    def ai_systems(self) -> list[AISystemView]: ...

    def controls(self, system: UUID) -> list[ControlSummary]: ...

    def reviews(self, system: UUID, code: str | None, state: ReviewState | None) -> list[ReviewView]: ...

    def review(self, system: UUID, code: str, review: UUID) -> ReviewDetail: ...

    def attachment(self, system: UUID, code: str, review: UUID, number: int) -> bytes: ...

    def request_review(self, system: UUID, code: str, new: NewReview) -> ReviewView: ...

    def close_review(self, system: UUID, code: str, review: UUID, action: str, decision: ReviewDecision) -> ControlView:
        """`action` is approve, reject or withdraw."""


class _Local:
    def __init__(self, services: Services, actor: Actor) -> None:
        self._app, self._actor = services.app, actor

    def ai_systems(self) -> list[AISystemView]:
        return self._app.query(self._actor, system_queries.list_ai_systems, EVERYTHING).items

    def controls(self, system: UUID) -> list[ControlSummary]:
        return self._app.query(self._actor, control_queries.list_controls, system, None, EVERYTHING).items

    def reviews(self, system: UUID, code: str | None, state: ReviewState | None) -> list[ReviewView]:
        return self._app.query(self._actor, queries.list_reviews, system, code, state, EVERYTHING).items

    def review(self, system: UUID, code: str, review: UUID) -> ReviewDetail:
        return self._app.query(self._actor, queries.get_review, system, code, review)

    def attachment(self, system: UUID, code: str, review: UUID, number: int) -> bytes:
        return self._app.query(self._actor, queries.open_attachment, system, code, review, number)[1].read()

    def request_review(self, system: UUID, code: str, new: NewReview) -> ReviewView:
        return self._app.execute(self._actor, commands.request_review, system, code, new)

    def close_review(self, system: UUID, code: str, review: UUID, action: str, decision: ReviewDecision) -> ControlView:
        if action == "withdraw":
            return self._app.execute(self._actor, commands.withdraw_review, system, code, review)
        approves = action == "approve"
        return self._app.execute(self._actor, commands.decide_review, system, code, review, approves, decision)


@contextmanager
def connected(server: str | None, ai_system: str | None) -> Iterator[tuple[Reviews, UUID]]:
    """The client, and the id of the AI System."""
    if server:
        from tieout.cli.remote_reviews import RemoteReviews

        yield _with_system(RemoteReviews(server), ai_system)
        return
    with acting() as (services, actor):
        yield _with_system(_Local(services, actor), ai_system)


def _with_system(client: Reviews, ai_system: str | None) -> tuple[Reviews, UUID]:
    listed = client.ai_systems()
    with at("--ai-system"):
        return client, choose(listed, ai_system)
