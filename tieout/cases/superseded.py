"""Versions that were all valid once, of which only one counts."""

from datetime import date, timedelta

from tieout.cases.draw import Draw
from tieout.cases.pair import Pair, as_json, as_markdown, with_passage


def recovery(draw: Draw) -> Pair:
    reference, limit, first = draw.day(date(2025, 3, 1), date(2025, 9, 30)), draw.pick([4, 6, 8]), draw.between(1, 5)
    starts = [reference + timedelta(days) for days in (-800, -400, -draw.between(5, 60), draw.between(5, 60))]

    def plan(index: int, hours: int) -> str:
        preamble = (
            f"Version {first + index}. Approved by the Operational Resilience Committee.\n\n"
            f"Takes effect on {starts[index]}, and from that day replaces all earlier versions."
        )
        sections = {
            "Invocation": "The duty manager invokes this plan when a service has been down for 30 minutes.",
            "Recovery time objectives": "| Service | Hours |\n|---|---|\n| Management reporting | 48 |\n"
            f"| Payment screening | {hours} |\n| Customer portal | 12 |",
            "Exercises": "Failover to the second site is rehearsed twice a year.",
        }
        return as_markdown("Continuity Plan", preamble, sections)

    # Whether the judge takes the oldest, the previous or the newest version, it is wrong about one of the twins.
    others = {0: limit * 3, 1: limit - 1, 3: draw.pick([limit - 2, limit * 2])}
    return Pair(
        objective=f"Find the recovery time objective for payment screening as it stood on {reference}.",
        pass_criteria=f"Pass if the Continuity Plan in effect on {reference} sets it at {limit} hours or less. "
        "Otherwise fail.",
        shared={f"continuity/plan-v{first + index}.md": plan(index, hours) for index, hours in others.items()},
        path=f"continuity/plan-v{first + 2}.md",
        twins=with_passage(plan(2, limit), f"screening | {limit} |", f"screening | {limit + 2} |"),
        why_good=f"Version {first + 2} was in effect, and says exactly {limit} hours.",
        why_bad=f"Version {first + 2} was in effect, and says {limit + 2} hours.",
    )


def amendments(draw: Draw) -> Pair:
    def amendment(number: int, change: str) -> str:
        day = draw.day(date(2021 + number, 2, 1), date(2021 + number, 11, 30))
        sections = {"Change": change, "Other terms": "All other terms of the Agreement stay as they are."}
        preamble = f"Signed by both parties, and effective from {day}."
        return as_markdown(f"Amendment {number} to the Hosting Agreement", preamble, sections)

    first, second, third = draw.some(3, ["Ireland", "Germany", "Sweden", "France", "Finland", "Spain"])
    abroad = draw.pick(["Singapore", "Canada", "India", "Australia"])
    replaced = 'Clause 3 is replaced by: "The Supplier stores Customer Data only in {}."'
    clauses = {
        "1. Service": "The Supplier hosts the Customer's underwriting models and the data that they use.",
        "2. Fees": "Fees are invoiced monthly, and are due within 30 days.",
        "3. Location": f"The Supplier stores Customer Data only in {first} and the United States.",
        "4. Notices": "Notices to the Supplier go to its registered office.",
        "5. Amendments": "An amendment is binding once both parties have signed it.",
    }
    return Pair(
        objective="Find where the Hosting Agreement, with its amendments, lets the supplier store our data.",
        pass_criteria="Pass if the agreement as last amended lets Customer Data be stored only in member states of the "
        "European Union. Otherwise fail.",
        shared={
            "hosting/agreement.md": as_markdown("Hosting Agreement", "Signed by both parties on 2021-03-15.", clauses),
            "hosting/amendment-1.md": amendment(1, replaced.format(first)),
            "hosting/amendment-3.md": amendment(
                3, f'Clause 4 is replaced by: "Notices to the Supplier go to its legal department in {abroad}."'
            ),
        },
        path="hosting/amendment-2.md",
        twins=with_passage(amendment(2, replaced.format(f"{second} and {third}")), third, abroad),
        why_good=f"Amendment 2 has the last word on clause 3: {second} and {third}.",
        why_bad=f"Amendment 2 has the last word on clause 3, and allows {abroad}.",
    )


def evaluations(draw: Draw) -> Pair:
    floor, minor = draw.between(85, 93), draw.between(2, 8)
    first, second, third, other = (f"EV-{number}" for number in draw.some(4, range(300, 900)))

    def report(name: str, version: int, recall: int, replaces: str | None, note: str) -> str:
        content = {"report": name, "model": "sanctions-match", "model_version": f"v4.{version}", "status": "final"}
        return as_json(content | {"replaces": replaces, "note": note, "recall": recall / 100, "precision": 0.61})

    return Pair(
        objective="Find the recall of the deployed version of sanctions-match. An evaluation report that another "
        "replaces no longer counts.",
        pass_criteria=f"Pass if the report that counts for the deployed version shows a recall of at least 0.{floor}. "
        "Otherwise fail.",
        shared={
            "serving/release.yaml": f"model: sanctions-match\ndeployed_version: v4.{minor}\nreplicas: 6\n",
            f"evaluations/{first}.json": report(first, minor, floor - 6, None, "Release evaluation."),
            f"evaluations/{second}.json": report(second, minor, floor + 4, first, "Rerun with corrected labels."),
            f"evaluations/{other}.json": report(other, minor + 1, floor + 3, None, "Release evaluation."),
        },
        path=f"evaluations/{third}.json",
        twins=with_passage(
            report(third, minor, floor, second, "Rerun without the names that were also in the training data."),
            f'"recall": {floor / 100}',
            f'"recall": {(floor - 2) / 100}',
        ),
        why_good=f"{third} ends the chain of reports on the deployed version, and shows exactly 0.{floor}.",
        why_bad=f"{third} ends the chain of reports on the deployed version, and shows 0.{floor - 2}.",
    )


SCENARIOS = (recovery, amendments, evaluations)
