"""Varied wording, from the templates in `texts/`."""

import re
import tomllib
from importlib.resources import files
from string import Template
from typing import Any

from tieout.cases.draw import Draw

_CHOICE = re.compile(r"\[#(\d+)-(\d+)\]|\[([^\[\]]*\|[^\[\]]*)\]")


def texts(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "texts" / f"{name}.toml").read_text(encoding="utf-8"))


def worded(draw: Draw, template: str, **values: object) -> str:
    """`[a|b]` is one of these, `[#2-9]` is a number in that range, and `$name` is a value."""

    def chosen(found: re.Match[str]) -> str:
        return draw.pick(found[3].split("|")) if found[3] else str(draw.between(int(found[1]), int(found[2])))

    return Template(_CHOICE.sub(chosen, template)).substitute(values)
