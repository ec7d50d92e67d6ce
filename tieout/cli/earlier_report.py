"""Emptying an earlier run's JUnit file, so that a CI service does not show its passes after a run that stops early."""

import re
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from typer.core import TyperCommand

_JUNIT = rb"(<\?xml[^>]*>)?\s*<testsuites?[\s/>]"


class EmptiesEarlierReport(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Before the arguments are parsed, since a misspelt one stops the run too."""
        if "--help" not in args:
            paths = [path for flag, path in pairwise(args) if flag == "--junit"]
            paths += [one.removeprefix("--junit=") for one in args if one.startswith("--junit=")]
            for path in paths:
                _empty_if_a_report(Path(path))
        return super().parse_args(ctx, args)


def _empty_if_a_report(path: Path) -> None:
    with suppress(OSError):  # A run that gets as far as writing the file names the fault.
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(1024)
            if re.match(_JUNIT, start):
                path.write_bytes(b"")
