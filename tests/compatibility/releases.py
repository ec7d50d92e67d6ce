"""The folder that each release has left, and what is in it."""

import json
from dataclasses import dataclass
from pathlib import Path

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

    def read(self, name):
        return json.loads((self.folder / f"{name}.json").read_bytes())


RELEASES = [Release(folder) for folder in sorted(RELEASED.glob("[0-9]*"))]
