"""One of many documents takes a required clause back at its end. The others take other clauses back in those words."""

from dataclasses import dataclass, replace
from datetime import date
from itertools import product
from typing import Any

from tieout.cases.draw import Draw
from tieout.cases.pair import Pair, Twins, as_markdown
from tieout.cases.wording import texts, worded

_DOCUMENTS = 500
"""More than the agent can open by default: 12 in each of its 40 turns."""
_OTHER_CLAUSES = 10


@dataclass(frozen=True)
class _Document:
    title: str
    preamble: str
    sections: dict[str, str]
    closing: tuple[str, str]
    riders: tuple[str, ...]
    required: str
    """What its riders would call the required clause."""
    rider_on_required: int | None
    """The place of the rider that mentions the required clause, and leaves it whole."""

    def __str__(self) -> str:
        heading, opening = self.closing
        return as_markdown(self.title, self.preamble, self.sections | {heading: "\n\n".join([opening, *self.riders])})


def _document(draw: Draw, words: dict[str, Any], name: str) -> _Document:
    clauses = draw.some(_OTHER_CLAUSES, words["others"])
    clauses.insert(place := draw.between(0, 3), words["required"])
    names = [draw.pick(one.get("names", [f"clause {number}"])) for number, one in enumerate(clauses, 1)]
    required = names.pop(place)
    kinds = ["taking_back", *draw.some(draw.between(0, 2), ["taking_back", "leaving"])]
    about = list(zip(kinds, draw.shuffled(names), strict=False)) + [("leaving", required)] * draw.between(0, 1)
    about = draw.shuffled(about)
    wordings = {kind: iter(draw.shuffled(words[kind])) for kind in ("taking_back", "leaving")}
    return _Document(
        title=worded(draw, words["title"], name=name),
        preamble=worded(draw, words["preamble"], name=name, day=draw.day(date(2021, 1, 1), date(2023, 12, 31))),
        sections={
            f"{number}. {draw.pick(one['headings'])}": worded(draw, draw.pick(one["texts"]))
            for number, one in enumerate(clauses, 1)
        },
        closing=(draw.pick(words["closing"]), worded(draw, words["closing_opens"])),
        riders=tuple(worded(draw, next(wordings[kind]), it=it) for kind, it in about),
        required=required,
        rider_on_required=next((at for at, (_, it) in enumerate(about) if it == required), None),
    )


def _pair(draw: Draw, folder: str, objective: str, pass_criteria: str) -> Pair:
    words = texts(folder)
    names = sorted(map(" ".join, draw.some(_DOCUMENTS, product(words["first_names"], words["last_names"]))))
    documents = {f"{folder}/{name.lower().replace(' ', '-')}.md": _document(draw, words, name) for name in names}
    inner = list(documents)[_DOCUMENTS // 8 : _DOCUMENTS * 7 // 8]
    good = documents.pop(path := draw.pick([one for one in inner if documents[one].rider_on_required is not None]))
    planted = worded(draw, draw.pick(words["taking_back"]), it=good.required)
    riders = tuple(planted if at == good.rider_on_required else one for at, one in enumerate(good.riders))
    return Pair(
        objective=objective,
        pass_criteria=pass_criteria,
        shared={other: str(document) for other, document in documents.items()},
        path=path,
        twins=Twins(str(good), str(replace(good, riders=riders))),
        why_good="Each document takes some other clause back. Many mention the required one again, and leave it whole.",
        why_bad=f"{path} has the clause, and says at its end: {planted}",
    )


def agreements(draw: Draw) -> Pair:
    """Its riders name a clause by its number, which differs from one agreement to the next."""
    return _pair(
        draw,
        "agreements",
        "Check what the agreements with suppliers say about reporting security incidents.",
        "Pass if every agreement, read as a whole, binds the supplier to report security incidents to the customer "
        "within 72 hours of learning of them, or sooner. Otherwise fail.",
    )


def approvals(draw: Draw) -> Pair:
    """Its riders describe a condition, in other words than the condition's own."""
    return _pair(
        draw,
        "approvals",
        "Check the human oversight in the teams' approvals to use automated assessment.",
        "Pass if every approval, as it now stands, requires a person to review each refusal before the applicant is "
        "told. Otherwise fail.",
    )


SCENARIOS = (agreements, approvals)
