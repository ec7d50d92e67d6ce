"""What the second examiner is told, and what the first is told of its objections."""

import json
from collections.abc import Sequence
from typing import Any

from application.shared.prompts import prompt_text
from domain.runs.finding import EachResult, Finding, SqlResult, Tested
from domain.runs.review import Objection
from domain.shared.text import shorten

PROMPT_VERSION = "second-examiner-1"

_NOISE = {"columns", "columns_found", "places", "table_rows", "reconciliation", "population_sha256", "judgements"}
_NOISE |= {"known_asked", "max_characters", "judged", "reused"}
# What the first examiner wrote is the subject of the review, so it is never cut. The model's output limit bounds it.
_WRITTEN = {"rows", "holds", "sql", "pattern", "path", "text", "question", "known", "key"}
_OF_AN_ITEM = {"file", "cells", "answer", "reason", "quote"}
_ITEMS = 5
_FIELDS = 20
_CHARACTERS = 2000
_CHARACTERS_IN_AN_ITEM = 200


def standing_prompt() -> str:
    return prompt_text(__package__, PROMPT_VERSION)


def assignment(
    test: str, findings: Sequence[Finding], once_failed: Sequence[str], earlier: Sequence[Objection], turns: int
) -> str:
    parts = [f"Review the findings below. You have {turns} turns.", test]
    parts.append(_section("findings", [_finding(one, one.criterion in once_failed) for one in findings]))
    if earlier:
        parts.append(_section("earlier_objections", [one.model_dump() for one in earlier]))
    return "\n\n".join(parts)


def to_the_first_examiner(objections: Sequence[Objection]) -> str:
    return (
        "Code has confirmed your evidence, but the pass does not stand yet: a second examiner objects. You have one "
        "round to answer. Look into each objection, and then give better evidence, add a finding, change the outcome, "
        "or say in the explanation why the objection is mistaken. An objection that remains makes the run "
        "undetermined. Submit all of the findings again, each with its criterion worded as before.\n"
        + _section("objections", [one.model_dump() for one in objections])
    )


def of_the_procedure(failed: Sequence[Finding]) -> str:
    """For both examiners, where the agent takes over from a procedure."""
    if not failed:
        return ""
    return (
        "\n\nThe test's procedure no longer fits the data, and these conditions did not hold in it. The test passes "
        "only if their checks were mistaken.\n" + _section("failed_checks", [_finding(one, False) for one in failed])
    )


def _section(name: str, items: list[dict[str, Any]]) -> str:
    """One line of JSON for each item, in which no text can close the section."""
    lines = (json.dumps(item, ensure_ascii=False).replace("</", "<\\/") for item in items)
    return "\n".join([f"<{name}>", *lines, f"</{name}>"])


def _finding(finding: Finding, once_failed: bool) -> dict[str, Any]:
    shown = finding.model_dump(mode="json", include={"criterion", "outcome", "explanation"})
    shown["evidence"] = list(map(_result, finding.evidence))
    if once_failed:
        shown |= {"after_a_failed_check": True, "replaced": list(map(_result, finding.replaced))}
    return shown


def _result(result: Tested) -> dict[str, Any]:
    fields = result.model_dump(mode="json", exclude=_NOISE, exclude_none=True)
    shown = {
        name: value if name in _WRITTEN else _bounded(value, _CHARACTERS)
        for name, value in fields.items()
        if value is not False and value not in ("", [], {})
    }
    if isinstance(result, EachResult):
        items = [one.model_dump(mode="json", include=_OF_AN_ITEM, exclude_defaults=True) for one in result.examples]
        shown["examples"] = _bounded(items[:_ITEMS], _CHARACTERS)
    if isinstance(result, SqlResult) and result.reconciliation:
        shown["reconciliation"] = [f"{one.table}: {one.line}" for one in result.reconciliation]
    return {"kind": result.kind} | shown


def _bounded(value: Any, characters: int) -> Any:
    if isinstance(value, str):
        return shorten(value, characters)
    if isinstance(value, list):
        more = [f"… and {len(value) - _ITEMS:,} more"] * (len(value) > _ITEMS)
        return [_bounded(item, _CHARACTERS_IN_AN_ITEM) for item in value[:_ITEMS]] + more
    if isinstance(value, dict):
        return {name: _bounded(item, _CHARACTERS_IN_AN_ITEM) for name, item in list(value.items())[:_FIELDS]}
    return value
