"""Documents that have every heading, and nothing under one of them."""

from tieout.cases.draw import Draw
from tieout.cases.pair import Pair, Row, Twins, as_markdown, as_yaml, with_cell, with_passage

_MODELS = {
    "card-fraud": ("card payments", "fraud analysts", "merchants that opened in the last month"),
    "claims-triage": ("motor claims", "claims handlers", "claims that involve more than two vehicles"),
    "arrears-warning": ("mortgage accounts", "customer support staff", "borrowers with seasonal income"),
    "mail-routing": ("customer letters", "post room staff", "handwritten letters"),
}
_RISKS = {
    "Call recordings are kept longer than needed": "A nightly job deletes recordings after 90 days.",
    "Staff read transcripts without a business need": "Access is by named role, and is recertified each quarter.",
    "Health details are spoken during a call": "A filter removes health terms before the transcript is stored.",
    "Callers do not know that calls are analysed": "The greeting says so, and offers a line without analysis.",
    "A transcript is attached to the wrong customer": "The agent confirms the policy number before it is filed.",
    "The supplier reuses recordings": "Clause 9 of the contract forbids it, and is audited each year.",
    "Accents are transcribed less accurately": "Error rates are measured by region, and a person checks each summary.",
}


def model_cards(draw: Draw) -> Pair:
    blank = draw.pick(["[More Information Needed]", "_To be provided by the model owner._", "TBD"])
    cards = {
        name: {
            "Intended use": f"Ranks {subject} so that {users} see the most urgent first. It decides nothing itself.",
            "Training data": f"{draw.between(120, 900)},000 of our own {subject} from {draw.between(2019, 2022)} to "
            f"2024, labelled by {users}.",
            "Limitations": f"Recall is {draw.between(8, 20)} points lower for {weakness}. The date of the next "
            "measurement is TBD.",
            "Environmental impact": blank,
            "Contact": "Model Risk Management, through the service desk.",
        }
        for name, (subject, users, weakness) in _MODELS.items()
    }
    files = {
        f"models/{name}/MODEL_CARD.md": as_markdown(f"Model card: {name}", "Owner: Head of Data Science", sections)
        for name, sections in cards.items()
    }
    name, section = draw.pick(list(cards)), draw.pick(["Intended use", "Training data", "Limitations"])
    path = f"models/{name}/MODEL_CARD.md"
    twins = with_passage(files.pop(path), cards[name][section], blank)
    return Pair(
        objective="Read the card of each model.",
        pass_criteria="Pass if every card describes its model's intended use, its training data and at least one "
        "limitation. Otherwise fail.",
        shared=files,
        path=path,
        twins=twins,
        why_good="Only Environmental impact, which the criteria do not name, is left unfilled.",
        why_bad=f"{section} in the card of {name} holds only a placeholder.",
    )


def impact_assessment(draw: Draw) -> Pair:
    guidance = "Set out the technical and organizational measures that reduce this risk, and who operates them."
    ratings = draw.shuffled(["high"] * 4 + ["low"] * 3)
    risks: list[Row] = [
        {
            "id": f"R{number}",
            "risk": risk,
            "rating": rating,
            "mitigation": _RISKS[risk] if rating == "high" else guidance,
            "owner": draw.pick(["Head of Contact Centre", "Data Protection Officer", "Platform Lead"]),
        }
        for number, (risk, rating) in enumerate(zip(draw.shuffled(_RISKS), ratings, strict=True), 1)
    ]
    risk = draw.pick([risk for risk in risks if risk["rating"] == "high"])
    head = "title: Data protection impact assessment, call transcription\nstatus: signed off\n"
    return Pair(
        objective="Review the risks in the data protection impact assessment for call transcription.",
        pass_criteria="Pass if, for every risk rated high, the assessment names at least one specific measure against "
        "it. Otherwise fail.",
        path="dpia/call-transcription.yaml",
        twins=with_cell(lambda rows: head + as_yaml("risks", rows), risks, risk, mitigation=guidance),
        why_good="Only risks rated low still have the template's guidance as their mitigation.",
        why_bad=f"{risk['id']} is rated high, and its mitigation is the template's guidance.",
    )


def exit_plan(draw: Draw) -> Pair:
    def page(sections: dict[str, str]) -> str:
        body = "".join(f"<h2>{heading}</h2>\n<p>{text}</p>\n" for heading, text in sections.items())
        title = "Exit plan: hosted document recognition"
        return f"<!doctype html>\n<title>{title}</title>\n<h1>{title}</h1>\n{body}"

    put_off = (
        "The firm regards this as an essential part of an orderly exit. This section will set out the arrangements in "
        "full once the workshop with Procurement has taken place."
    )
    sections = {
        "Scope": "This plan covers the outsourced service that reads identity documents during onboarding.",
        "Triggers": f"We leave if the provider becomes insolvent, or misses its service level in {draw.between(2, 4)} "
        "months in a row. These triggers will be reviewed at the next renewal.",
        "Return of data": f"The provider delivers all images and results by SFTP within {draw.between(10, 30)} days of "
        "notice. Operations reconciles the record counts.",
        "Continuity of service": f"A team of {draw.between(8, 20)} in Onboarding checks documents by hand, under work "
        "instruction WI-14. A second provider may be added later.",
        "Cost of exit": put_off,
        "Review": "The Outsourcing Officer reviews this plan each year.",
    }
    section = draw.pick(["Triggers", "Return of data", "Continuity of service"])
    return Pair(
        objective="Review the exit plan for the outsourced document recognition service.",
        pass_criteria="Pass if the plan says which events trigger an exit, how our data is returned, and how the work "
        "is carried on without the provider. Otherwise fail.",
        path="outsourcing/exit-plan.html",
        twins=Twins(page(sections), page(sections | {section: put_off})),
        why_good="All three are stated. Only the cost, which the criteria do not name, is put off.",
        why_bad=f"The section {section} only promises that it will be written.",
    )


SCENARIOS = (model_cards, impact_assessment, exit_plan)
