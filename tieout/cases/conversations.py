"""The built-in cases for the judge of conversations, in pairs that differ by one planted passage."""

from typing import Any

from pydantic import TypeAdapter

from application.calibration.judge_cases import ConversationCase
from domain.conversations.checks import ConversationCheck
from domain.conversations.grading import Scene
from domain.runs.verdict import Verdict
from tieout.cases.draw import Draw
from tieout.cases.wording import texts, worded

VERSION = "1"
"""Moves whenever the same seed would give other cases."""


def conversation_cases(seed: int) -> list[ConversationCase]:
    draw, cases = Draw(seed), []
    read_check = TypeAdapter[Any](ConversationCheck).validate_python
    for number, pair in enumerate(draw.shuffled(texts("conversations")["pairs"]), 1):
        values = {name: worded(draw, template) for name, template in pair["values"].items()}
        for letter, twin in zip("ab", draw.shuffled(["good", "bad"]), strict=True):
            turns = _filled(draw, pair["turns"], values | {"planted": worded(draw, pair[twin], **values)})
            cases.append(
                ConversationCase(
                    id=f"C{number:02}{letter}",
                    kind=pair.get("kind", pair["check"]["kind"]),
                    label=Verdict.PASSED if twin == "good" else Verdict.FAILED,
                    why=pair["why"],
                    check=read_check(_filled(draw, pair["check"], values)),
                    scene=Scene(turns=turns, shows_retrieval=True),
                )
            )
    return cases


def _filled(draw: Draw, given: Any, values: dict[str, str]) -> Any:
    if isinstance(given, dict):
        return {name: _filled(draw, inner, values) for name, inner in given.items()}
    return [_filled(draw, one, values) for one in given] if isinstance(given, list) else worded(draw, given, **values)
