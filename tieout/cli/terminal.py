"""Printing. Control characters are escaped, so text from files or models cannot move the cursor or set colours."""

import re
import sys

import typer
from pydantic_core import to_json

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def say(text: str = "", colour: str | None = None) -> None:
    typer.secho(harmless(text), fg=colour, bold=bool(colour) or None)


def print_json(value: object) -> None:
    print(to_json(value, indent=2, ensure_ascii=True).decode())


def tell(text: str) -> None:
    """For progress and errors, which go to stderr."""
    sys.stderr.write(harmless(text) + "\n")
    sys.stderr.flush()
