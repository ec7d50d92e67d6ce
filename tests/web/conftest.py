import os
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
import uvicorn
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright

from tests.support.pages import furnish
from tests.support.servers import free_port, installed
from tests.support.world import eventually, shared_app

AXE = "4.14.1"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def furnished(desk, agent, model):
    return furnish(desk.world, agent, model).world


@pytest.fixture
def browser():
    """One for each test, since Playwright's event loop may not outlive it on a thread that other tests use."""
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed("chromium"), args=QUIET)


@pytest.fixture(scope="session")
def axe():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tieout-tests", f"axe-{AXE}")
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "lock"):
        if not (script := cache / "node_modules" / "axe-core" / "axe.min.js").exists():
            subprocess.run([installed("npm"), "install", "--silent", "--prefix", cache, f"axe-core@{AXE}"], check=True)
    return script.read_text()


@pytest.fixture
def serve():
    @contextmanager
    def served(app=None, port=None):
        config = uvicorn.Config(
            app or shared_app(), port=port or free_port(), log_level="error", timeout_graceful_shutdown=1
        )
        threading.Thread(target=(server := uvicorn.Server(config)).run, daemon=True).start()
        eventually(lambda: server.started)
        try:
            yield f"http://127.0.0.1:{config.port}"
        finally:
            server.should_exit = True

    return served
