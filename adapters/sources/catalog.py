"""The Sources port: each kind's adapter, behind the operator's limits on what it may reach."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from adapters.sources.folder import open_folder
from application.ports import Tree, Unreadable
from domain.errors import Invalid
from domain.source import SourceSettings


class SourceCatalog:
    def __init__(self, roots: Sequence[Path], private: Sequence[Path]) -> None:
        self._roots = [root.resolve() for root in roots]
        self._private = [path.resolve() for path in private]

    def admit(self, settings: SourceSettings) -> None:
        real = Path(os.path.realpath(settings.path))
        if not Path(settings.path).is_absolute() or not any(real.is_relative_to(root) for root in self._roots):
            raise Invalid(
                "Over the API, a folder has to be an absolute path under a root that the operator has allowed "
                "in TIEOUT_FOLDER_ROOTS.",
                "path",
            )

    @contextmanager
    def open(self, settings: SourceSettings, trusted: bool, timeout: float) -> Iterator[Tree]:
        if not trusted:
            try:
                self.admit(settings)  # Again, since a link or the operator's list may have changed.
            except Invalid as refusal:
                raise Unreadable(refusal.message) from None
        yield open_folder(settings, self._private)
