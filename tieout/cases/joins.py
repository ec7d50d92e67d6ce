"""Facts that show only when Sources are put side by side."""

from datetime import date, timedelta

from tieout.cases.draw import Draw
from tieout.cases.pair import Pair, Row, as_csv, as_json, as_json_lines, as_yaml, with_cell


def leavers(draw: Draw) -> Pair:
    reference = draw.day(date(2025, 6, 1), date(2025, 9, 30))
    staff = [f"E{number}" for number in draw.some(300, range(10_000, 14_000))]
    last_days = {person: reference - timedelta(draw.between(2, 150)) for person in staff[:50]}
    last_days |= {person: reference + timedelta(draw.between(1, 40)) for person in staff[50:58]}
    accounts: list[Row] = [
        {
            "login": f"{prefix}-{draw.digest(8)}",
            "system": system,
            "owner": {"employee_id": person},
            "enabled": last_days.get(person, reference) >= reference,
        }
        for person in staff
        for prefix, system in [("usr", "directory"), ("dwh", "warehouse"), ("vpn", "vpn")][: draw.between(2, 3)]
    ]
    account = draw.pick([row for row in accounts if not row["enabled"] and row["system"] != "directory"])
    people = [
        {"employee_id": person, "department": draw.pick(["Risk", "Finance", "IT", "Claims"]), "last_day": day}
        for person, day in sorted(last_days.items())
    ]
    return Pair(
        objective=f"Compare the HR list of leavers with the accounts as exported on {reference}. A person may have "
        "several accounts.",
        pass_criteria=f"Pass if nobody whose last day was before {reference} has an enabled account. Otherwise fail.",
        shared={"hr/leavers.csv": as_csv(people)},
        path="iam/accounts.jsonl",
        twins=with_cell(as_json_lines, draw.shuffled(accounts), account, enabled=True),
        why_good="The only leavers with enabled accounts are eight whose last day is still to come.",
        why_bad=f"{account['owner']['employee_id']} has left, and {account['login']} is enabled.",
    )


def deployments(draw: Draw) -> Pair:
    services = ["scoring-api", "feature-store", "case-portal", "batch-ingest"]
    changes: list[Row] = [
        {
            "change": f"CHG-{number}",
            "service": draw.pick(services),
            "state": draw.pick(["rejected", "withdrawn"]) if index % 6 == 0 else "approved",
            "decided_by": "Change Advisory Board",
        }
        for index, number in enumerate(draw.some(150, range(5000, 6000)))
    ]
    runs: list[Row] = [
        {"environment": environment, "service": change["service"], "change": change["change"]}
        for change in changes
        for environment in (["staging", "production"] if change["state"] == "approved" else ["staging"])
    ]
    runs += [{"environment": "staging", "service": service, "change": None} for service in services]
    runs = [{"run": number, **run, "commit": draw.digest(10)} for number, run in enumerate(draw.shuffled(runs), 7001)]
    run = draw.pick([run for run in runs if run["environment"] == "production"])
    other = draw.pick([row for row in changes if row["state"] == "approved" and row["service"] != run["service"]])
    return Pair(
        objective="Trace the pipeline's deployments to the change records.",
        pass_criteria="Pass if every deployment to production cites a change that is approved and is for the service "
        "that was deployed. Otherwise fail.",
        shared={"itsm/changes.csv": as_csv(sorted(changes, key=lambda row: row["change"]))},
        path="pipeline/deployments.jsonl",
        twins=with_cell(as_json_lines, runs, run, change=other["change"]),
        why_good="Only deployments to staging cite no change, or one that is rejected or withdrawn.",
        why_bad=f"Run {run['run']} deployed {run['service']} under {other['change']}, which is for {other['service']}.",
    )


def suppliers(draw: Draw) -> Pair:
    vendors = [f"V-{number}" for number in draw.some(12, range(100, 400))]
    signed, unsigned = vendors[:8], vendors[8:]
    agreements = [
        {"supplier": vendor, "nda": "signed", "dpa": "signed" if vendor in signed else "in_negotiation"}
        for vendor in sorted(vendors)
    ]
    names = [f"DS-{number}" for number in draw.some(40, range(100, 999))]
    covered, impersonal, uncovered = names[:24], names[24:34], names[34:]
    datasets = [
        {
            "dataset": name,
            "supplier": draw.pick(signed if name in covered else unsigned),
            "personal_data": name not in impersonal,
        }
        for name in sorted(names)
    ]
    models: list[Row] = []
    for purpose in ("fraud", "churn", "pricing", "affordability", "collections", "triage", "claims"):
        for stage in ("production", "proposed"):
            used = [*draw.some(2, covered), draw.pick(impersonal if stage == "production" else uncovered)]
            models.append({"name": f"{purpose}-{len(models) + 2}", "stage": stage, "datasets": draw.shuffled(used)})
    model, planted = draw.pick(models[::2]), draw.pick(uncovered)
    return Pair(
        objective="Follow each model to its data sets, and each data set to its supplier's agreements.",
        pass_criteria="Pass if every data set with personal data that a model in production uses comes from a supplier "
        "whose data processing agreement (DPA) is signed. Otherwise fail.",
        shared={"catalog/datasets.csv": as_csv(datasets), "legal/agreements.json": as_json(agreements)},
        path="registry/models.yaml",
        twins=with_cell(
            lambda rows: as_yaml("models", rows), models, model, datasets=[*model["datasets"][:2], planted]
        ),
        why_good="Suppliers without a signed DPA reach production only with data that is not personal.",
        why_bad=f"{model['name']} is in production and uses {planted}: personal data, with no signed DPA.",
    )


SCENARIOS = (leavers, deployments, suppliers)
