"""A few notes that explain nothing, among hundreds that do. All that they say is also said in good notes."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from tieout.cases.draw import Draw
from tieout.cases.pair import Pair, Row, Twins, as_csv
from tieout.cases.wording import texts, worded

_ROWS = 400
_BAD = 3
_YEAR = (date(2025, 1, 1), date(2025, 12, 31))


def _note(draw: Draw, words: dict[str, Any], deciding: Sequence[str], **values: object) -> str:
    """With nothing `deciding`, it has more of the rest, so that it is as long as a good note."""
    least = 0 if deciding else 1
    before, after = (draw.some(draw.between(least, 2), words[part]) for part in ("before", "after"))
    return " ".join(worded(draw, one, **values) for one in (*before, *draw.some(1, deciding), *after))


def _twins(draw: Draw, rows: list[Row], column: str, empty_note: Callable[[Row], str]) -> tuple[Twins, str]:
    """Also names the bad rows, which are far from the ends. Their notes have no word that the good ones lack."""
    known = {word for row in rows for word in row[column].split()}
    places, bad = sorted(draw.some(_BAD, range(_ROWS // 8, _ROWS * 7 // 8))), list(rows)
    for place in places:
        while not known.issuperset((note := empty_note(rows[place])).split()):
            continue
        bad[place] = rows[place] | {column: note}
    return Twins(as_csv(rows), as_csv(bad)), ", ".join(rows[place]["id"] for place in places)


def _days(draw: Draw) -> list[tuple[int, date]]:
    return list(enumerate(sorted(draw.day(*_YEAR) for _ in range(_ROWS)), draw.between(1000, 8000)))


def root_causes(draw: Draw) -> Pair:
    words = texts("root_causes")
    rows: list[Row] = [
        {
            "id": f"INC-{number}",
            "opened": day,
            "service": (service := draw.pick(words["services"])),
            "root_cause": _note(draw, words, words["deciding"], service=service),
        }
        for number, day in _days(draw)
    ]
    twins, bad = _twins(draw, rows, "root_cause", lambda row: _note(draw, words, (), service=row["service"]))
    return Pair(
        objective="Check the root causes in the register of incidents.",
        pass_criteria="Pass if the root cause of every incident says why the incident happened: it names the fault, "
        "change or event that brought it about. Saying only what was seen, what was ruled out, what was done, or that "
        "a cause was found is not enough. Otherwise fail.",
        path="operations/incidents.csv",
        twins=twins,
        why_good="Each names a cause. Many do so with no word such as 'because', or among remarks that name none.",
        why_bad=f"{bad} tell what was seen and done, and name no cause.",
    )


def overrides(draw: Draw) -> Pair:
    words = texts("overrides")
    rows: list[Row] = [
        {
            "id": f"OV-{number}",
            "decided": day,
            "final_decision": (decision := draw.pick(["approved", "declined"])),
            "justification": _note(draw, words, words[decision]),
        }
        for number, day in _days(draw)
    ]
    twins, bad = _twins(draw, rows, "justification", lambda _: _note(draw, words, ()))
    return Pair(
        objective="Check the justifications that underwriters gave when they overrode the credit model.",
        pass_criteria="Pass if the justification of every override states a specific fact about the applicant's "
        "circumstances or documents. The model's score, an opinion, a colleague's agreement or a list of what was "
        "checked is not such a fact. Otherwise fail.",
        path="underwriting/overrides.csv",
        twins=twins,
        why_good="Each states a fact about the applicant, often among opinions and remarks on the process.",
        why_bad=f"{bad} have only opinions and remarks on the process.",
    )


SCENARIOS = (root_causes, overrides)
