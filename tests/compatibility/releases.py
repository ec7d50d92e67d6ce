"""The folder that each release has left, and what is in it."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import psycopg
import pytest

from tests.support.audit import unpack

RELEASED = Path(__file__).parents[1] / "released"


@dataclass(frozen=True)
class Release:
    folder: Path

    def __str__(self):
        return self.folder.name

    @property
    def home(self):
        return self.folder / "home"

    @property
    def keys(self):
        return self.folder / "throwaway-keys.json"

    @property
    def trust(self):
        """The options with which its bundle is verified."""
        return "--key", self.folder / "verifier-key.txt", "--checkpoint", self.folder / "checkpoint.txt"

    @property
    def events(self):
        """As they are stored."""
        return unpack((self.folder / "bundle.zip").read_bytes())["events.jsonl"].splitlines()

    @property
    def event_types(self):
        return {json.loads(line)["type"] for line in self.events}

    def read(self, name):
        return json.loads((self.folder / f"{name}.json").read_bytes())


RELEASES = [Release(folder) for folder in sorted(RELEASED.glob("[0-9]*"))]
each_release = pytest.mark.parametrize("release", RELEASES, ids=str)


def restored(release, kind, request, folder):
    """The settings of a copy."""
    setup = {"home": folder / "home", "keys_file": shutil.copy(release.keys, folder)}
    if kind == "embedded":
        shutil.copytree(release.home, setup["home"])
    else:
        setup["database_url"] = request.getfixturevalue("new_store_url")()
        with psycopg.connect(setup["database_url"]) as connection:
            connection.execute((release.folder / "postgres.sql").read_bytes())
            connection.execute("RESET ALL")  # The dump empties the search path, which a pooler would pass on.
    return setup
