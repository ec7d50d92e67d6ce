"""Writes the folder of the version in pyproject.toml: `make fixtures`. It needs PostgreSQL and its pg_dump."""

import argparse
import json
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import tomllib
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path

from adapters.backup.restoring import restore
from adapters.backup.writing import back_up
from application.identity.commands import ensure_local
from application.identity.queries import local_operator
from application.identity.schemas import NewToken
from application.identity.tokens import create_token
from tests.compatibility.answers import record_answers
from tests.compatibility.contents import paths_in
from tests.compatibility.released_store import ReleasedStore
from tests.compatibility.releases import RELEASED, Release
from tests.compatibility.story import STEPS
from tests.compatibility.surface import SURFACE
from tests.support.agent import LocalAgent
from tests.support.fixtures import services_with_model  # Importing it drops the shell's settings for real stores.
from tests.support.scripted_model import ScriptedModel
from tests.support.servers import installed, postgres_server
from tieout.settings import Settings
from tieout.stores import open_stores

BEGINNING = datetime(2026, 3, 2, 9, tzinfo=UTC)
PRICES = {model: {"input": 3, "output": 15} for model in ("scripted", "bot")}
NOTICE = """\
Written by `make fixtures`, and never changed once the version is released.

The keys in `throwaway-keys.json` and the token in `answers.json` are public. They were made for these made-up stores
and protect nothing. Never use them for another store.
"""
# Commands of psql alone, and a setting that PostgreSQL before 17 refuses.
_UNPORTABLE = re.compile(r"^(\\(un)?restrict \w+|SET transaction_timeout = 0;)\n", re.MULTILINE)


def write_json(release, name, content):
    (release.folder / f"{name}.json").write_text(json.dumps(content, indent=1) + "\n")


def story_settings(release):
    own = {"model": "scripted", "prices": PRICES, "private_hosts": ["127.0.0.1"]}
    return Settings(home=release.home, keys_file=release.keys, **own)


def tell_story(release, settings):
    with ExitStack() as stack:
        model, agent = stack.enter_context(closing(ScriptedModel())), stack.enter_context(closing(LocalAgent()))
        services = stack.enter_context(services_with_model(settings, model))
        services.app.clock.ahead = BEGINNING - datetime.now(UTC)
        services.app.execute(operator := local_operator(services.app), ensure_local)
        org = ReleasedStore(settings, services, services.app.execute(operator, create_token, NewToken()).token)
        org.model, org.agent = model, agent
        stack.callback(org.stop_workers)
        things = [thing for step in STEPS for thing in step(org) or ()]
        org.stop_workers()
        write_bundle(release, org)
        org.clock.stopped_at = org.clock()
        answers, unanswered = record_answers(org, things)
        asked = {"time": org.clock().isoformat(), "token": org.admin.token, "ai_system": org.owner.base}
        write_json(release, "answers", asked | {"prices": PRICES, "answers": answers})
        print(f"{len(answers)} answers, and none of the routes: {', '.join(unanswered)}")


def write_bundle(release, org):
    (release.folder / "verifier-key.txt").write_text(org.admin.get("/audit/key")["key"] + "\n")
    (release.folder / "checkpoint.txt").write_bytes(org.admin.get("/audit/checkpoint")["note"].encode())
    (release.folder / "bundle.zip").write_bytes(org.admin.send("POST", "/audit/bundles", {}).content)


def move_to_postgres(release, settings, scratch):
    """By a backup, as a user would, so both stores hold the same events and owe the same answers."""
    archive = release.folder / "tieout.backup"
    with ExitStack() as stack:
        stores = open_stores(settings, stack)
        back_up(stores.log, stores.vault, stores.keys, archive)
    with postgres_server() as server:
        url = server.new_database("released")
        with ExitStack() as stack:
            stores = open_stores(Settings(home=scratch / "server", keys_file=release.keys, database_url=url), stack)
            restore(stores.log, stores.vault, stores.views, stores.keys, archive)
            stores.views.catch_up()
        command = [installed("pg_dump"), "--no-owner", "--no-privileges", "--inserts", "--encoding=UTF8", url]
        dump = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.decode()
    (release.folder / "postgres.sql").write_bytes(_UNPORTABLE.sub("", dump).encode())


def pack_home(release):
    for folder in ("locks", "scratch"):
        shutil.rmtree(release.home / folder)
    for lock in list(release.folder.rglob("*.lock")):
        lock.unlink()
    for database in release.home.glob("*.sqlite"):
        with closing(sqlite3.connect(database)) as connection:
            connection.execute("VACUUM")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--overwrite", action="store_true", help="only for a version that has not been released")
    version = tomllib.loads((RELEASED.parents[1] / "pyproject.toml").read_text())["project"]["version"]
    if not parser.parse_args().overwrite and (RELEASED / version).exists():
        sys.exit(
            f"tests/released/{version} exists, and a release's fixtures never change. Raise the version in "
            "pyproject.toml, or, if this one has not been released: make fixtures ARGS=--overwrite"
        )
    with tempfile.TemporaryDirectory() as scratch:
        release = Release(Path(scratch, version))
        release.folder.mkdir()
        tell_story(release, settings := story_settings(release))
        move_to_postgres(release, settings, Path(scratch))
        pack_home(release)
        for part, describe in SURFACE.items():
            write_json(release, part, describe())
        (release.folder / "README.md").write_text(NOTICE)
        if found := paths_in(release, scratch, RELEASED.parents[1], sys.prefix):
            sys.exit(f"Nothing was written, since the fixtures would hold paths of this machine: {found}")
        shutil.rmtree(RELEASED / version, ignore_errors=True)
        shutil.copytree(release.folder, RELEASED / version)
    print(f"Wrote tests/released/{version}.")


if __name__ == "__main__":
    main()
