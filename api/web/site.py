"""Putting the pages into the application."""

from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.staticfiles import StaticFiles

from api.web import (  # noqa: F401 - each adds its pages to the router.
    account,
    agents,
    assistant,
    audit,
    chats,
    controls,
    definitions,
    imports,
    jobs,
    live,
    members,
    organization,
    overview,
    people,
    reports,
    requirements,
    set_runs,
    set_tests,
    sets,
    sign_in,
    sources,
    tests,
    webhooks,
)
from api.web.oidc import Oidc
from api.web.page import router
from api.web.rendering import render
from application.single_sign_on import Provider


def no_such_page() -> Response:
    return render("refused", 404, message="There is no page at this address.")


def install(app: FastAPI, provider: Provider | None) -> None:
    app.state.oidc = Oidc(provider) if provider else None
    app.include_router(router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
