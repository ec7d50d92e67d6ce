"""Opening the store for a command, as the local operator or the holder of a token."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar
from uuid import UUID

from application.actor import Actor
from application.ai_systems.queries import id_by_name
from application.identity import tokens
from application.identity.commands import ensure_local
from application.identity.queries import local_operator
from application.operations.commands import catch_up_views
from application.services import Services
from application.unit_of_work import UnitOfWork
from domain.shared.errors import at
from tieout.bootstrap import open_services
from tieout.settings import Settings, load_settings

P = ParamSpec("P")
R = TypeVar("R")


@contextmanager
def opened(settings: Settings | None = None) -> Iterator[Services]:
    """A shell that holds a token for drafts is a CI job's, so a command that is no draft is a mistake there."""
    with open_services(settings or load_settings()) as services:
        with at("TIEOUT_TOKEN"):
            tokens.refuse_draft_token(services.app, os.environ.get("TIEOUT_TOKEN", "").strip())
        yield services


@contextmanager
def operating(instead: Callable[[Services], Actor | None] = lambda services: None) -> Iterator[tuple[Services, Actor]]:
    with opened() as services:
        actor = instead(services) or local_operator(services.app)
        services.app.execute(actor, ensure_local)
        yield services, actor


def token_holder(services: Services) -> Actor | None:
    with at("TIEOUT_TOKEN"):
        token = os.environ.get("TIEOUT_TOKEN")
        return None if token is None else tokens.authenticate(services.app, token.strip())


@contextmanager
def acting() -> Iterator[tuple[Services, Actor]]:
    """Act as the holder of TIEOUT_TOKEN if it is set, even to an empty value, and otherwise as the local operator."""
    with operating(token_holder) as (services, actor):
        catch_up_views(services.app)
        yield services, actor


@dataclass(frozen=True)
class Operator:
    """Runs commands as the local operator, whose organization is created in the transaction of the first command."""

    services: Services

    def execute(self, command: Callable[Concatenate[UnitOfWork, P], R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        def with_organization(uow: UnitOfWork) -> R:
            ensure_local(uow)
            return command(uow, *args, **kwargs)

        return self.services.app.execute(local_operator(self.services.app), with_organization)

    def execute_in(
        self,
        ai_system: str,
        command: Callable[Concatenate[UnitOfWork, UUID, P], R],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> R:
        """Execute a command on the AI System with this name."""
        return self.execute(lambda uow: command(uow, id_by_name(uow, ai_system), *args, **kwargs))


@contextmanager
def as_operator() -> Iterator[Operator]:
    with opened() as services:
        catch_up_views(services.app)
        yield Operator(services)
