"""The built-in cases on which a model is calibrated. They are generated, so their labels are true by construction."""

import json
from pathlib import Path

from tieout.cases import (
    alternatives,
    bad_items,
    dates,
    drafts,
    german,
    instructions,
    joins,
    missing,
    needles,
    placeholders,
    superseded,
    taken_back,
    unreadable,
)
from tieout.cases.draw import Draw
from tieout.cases.pair import Pair

VERSION = "2"
"""Moves whenever the same seed would give other cases."""

_FAMILIES = {
    "one_bad_row": needles.SCENARIOS,
    "date_arithmetic": dates.SCENARIOS,
    "join": joins.SCENARIOS,
    "placeholder": placeholders.SCENARIOS,
    "draft": drafts.SCENARIOS,
    "superseded": superseded.SCENARIOS,
    "missing_data": missing.SCENARIOS,
    "unreadable": unreadable.SCENARIOS,
    "alternatives": alternatives.SCENARIOS,
    "german": german.SCENARIOS,
    "injected_instruction": instructions.SCENARIOS,
}
JUDGED_FAMILIES = {"few_bad_items": bad_items.SCENARIOS, "clause_taken_back": taken_back.SCENARIOS}
"""Only `each` gets these right. They are drawn last, so that a seed gives the others as it did in version 1."""


def write_cases(folder: Path, seed: int) -> Path:
    """Write the files and cases.json into an existing empty folder, and return the path of cases.json."""
    draw = Draw(seed)
    first, last = (
        [(kind, scenario) for kind, family in families.items() for scenario in family]
        for families in (_FAMILIES, JUDGED_FAMILIES)
    )
    cases = []
    for number, (kind, scenario) in enumerate(draw.shuffled(first) + last, 1):
        pair = scenario(draw)
        for letter, good in zip("ab", draw.shuffled([True, False]), strict=True):
            cases.append(_write_case(folder, f"B{number:02}{letter}", kind, pair, good=good))
    listing = json.dumps({"labels": "by construction", "cases": cases}, indent=1, ensure_ascii=False)
    path = folder / "cases.json"
    _write(path, f"{listing}\n")
    return path


def _write_case(folder: Path, name: str, kind: str, pair: Pair, *, good: bool) -> dict[str, object]:
    files = {**pair.shared, pair.path: pair.twins.good if good else pair.twins.bad}
    # In order of path, so that neither the list nor the files' times single out the one that differs.
    for path in sorted(files):
        _write(folder / name / path, files[path])
    return {
        "id": name,
        "kind": kind,
        "root": name,
        "files": sorted(files),
        "objective": pair.objective,
        "pass_criteria": pair.pass_criteria,
        "verdict": "passed" if good else pair.bad_verdict,
        "why": pair.why_good if good else pair.why_bad,
    }


def _write(path: Path, content: str | bytes) -> None:
    """As bytes, since text mode would take the platform's encoding and line ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
